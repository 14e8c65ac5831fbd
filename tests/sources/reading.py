"""Looking at what a reader gives."""

import pyarrow as pa

from reliability_checks.sources.source import InputFile

EXCLUSIONS = object()
"""Stands for a source's reasons why rows are no ratings, among the names of its columns."""


def saved(folder, name, content):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return InputFile(name, path)


def cells(source, *names):
    """The named columns, or all, as lists of text; a list cell stays a list."""
    every = [*source.columns, *([] if source.exclusions_at is None else [EXCLUSIONS])]
    names = names or every
    found = {name: [] for name in names}
    for batch in source.read([every.index(name) for name in names]):
        for name, array in zip(names, batch, strict=True):
            is_list = pa.types.is_large_list(array.type)
            found[name] += (array if is_list else array.cast(pa.string())).to_pylist()
    return found
