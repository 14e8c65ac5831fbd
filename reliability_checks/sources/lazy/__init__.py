"""Lazy frames: the engine merges items that were rated alike, and only the patterns are fetched."""
