"""Variance components of scores: how they are fitted, and the limits of their ratios."""
