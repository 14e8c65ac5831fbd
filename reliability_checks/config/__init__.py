"""The YAML config: its models, its loader and its schema."""
