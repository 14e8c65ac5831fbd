"""The gate: runs checks on slices of datasets and reaches verdicts."""
