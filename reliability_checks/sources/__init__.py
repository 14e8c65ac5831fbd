"""Sources: bytes, databases and frames become named columns of cells."""
