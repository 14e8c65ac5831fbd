"""How often the intervals miss the true value, on simulated ratings."""
