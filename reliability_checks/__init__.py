"""A gate for rated data."""

__version__ = "0.1.0"
