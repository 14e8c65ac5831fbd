"""Statistics: pure functions from `Ratings` to an `Estimate`."""
