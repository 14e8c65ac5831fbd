"""Which raters, labels and items lower reliability."""
