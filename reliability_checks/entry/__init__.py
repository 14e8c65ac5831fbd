"""Entry points: the command line, the hook, the pytest plugin and the Python API."""
