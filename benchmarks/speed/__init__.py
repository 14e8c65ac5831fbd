"""Whole-process timings: `python -m benchmarks.speed --help`."""
