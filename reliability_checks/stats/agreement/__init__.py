"""Kappa-like coefficients: a distance and a chance model give a disagreement."""
