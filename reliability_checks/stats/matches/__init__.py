"""Shares of what ratings have in common: accuracy, recall, precision and F1."""
