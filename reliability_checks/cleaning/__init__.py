"""Cleaning: the one step that every format and layout passes through."""
