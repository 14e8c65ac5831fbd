"""How a result compares with the baseline."""
