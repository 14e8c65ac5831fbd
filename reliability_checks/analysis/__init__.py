"""Analysis: what lowers reliability, and what it would take to raise it."""
