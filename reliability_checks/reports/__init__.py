"""Reports: one function per format, from a run result to text."""
