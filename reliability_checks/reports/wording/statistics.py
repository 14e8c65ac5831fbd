"""Cautions about an estimate, and advice when it is low."""
