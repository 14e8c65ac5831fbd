"""What could fake a pass, and how to settle it."""
