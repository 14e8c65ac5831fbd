"""The judges and items needed."""
