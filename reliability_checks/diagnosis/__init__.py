"""What lowers an estimate: which raters, which labels and which items."""
