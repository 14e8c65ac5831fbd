"""What lowers agreement on regions: which causes, labels, raters and items."""
