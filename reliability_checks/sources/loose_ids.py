"""The ways in which programs respell an item's id, as patterns that Arrow and every engine read."""

FOLDER = r"[^ ]*[^ ][/\\]"
EXTENSION = r"\.[a-zA-Z][a-zA-Z0-9]{0,4}(?:$| / )"
RESPELLINGS = (
    (FOLDER, ""),
    (r"\.[a-z][a-z0-9]{0,4}($| / )", r"\1"),
    (r"([0-9])\.0+($| / )", r"\1\2"),
    (r"(^|[^0-9.])0+([0-9])", r"\1\2"),
)
"""Each a pattern and its replacement, for an id in lower case whose parts are joined by ` / `."""
