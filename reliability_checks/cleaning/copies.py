"""Files that were given twice. Without raters' names, a copy would pass for agreement."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from reliability_checks.cleaning.rows import RatingRows
from reliability_checks.codes import each_once
from reliability_checks.errors import DataError
from reliability_checks.frozen import Frozen
from reliability_checks.sources.column import Column
from reliability_checks.sources.source import Input
from reliability_checks.sources.table import Table


class Copy(Frozen):
    place: str
    original: str
    rows: int | None = None
    """How many rows repeat from `place` on; None if these are files with the same bytes."""


def raters_with_same_files(rows: RatingRows) -> tuple[tuple[str, str], ...]:
    """Where each file is one rater's: pairs of raters all of whose files have the same bytes."""
    digests = {each.name: each.sha256 for each in rows.ledger.inputs if each.sha256}
    if rows.rater is None or rows.anonymous or len(set(digests.values())) == len(digests):
        return ()
    parts, raters = rows.table.parts, len(rows.rater.names)
    starts = np.array([part.start for part in parts])
    part_of = starts.searchsorted(rows.table.positions()[rows.table_rows()], side="right") - 1
    part_of, rater_of = np.divmod(each_once(part_of * raters + rows.rater.codes), raters)
    if len(each_once(part_of)) < len(part_of):
        return ()
    files: dict[str, list[str]] = {}
    for part, rater in zip(part_of.tolist(), rater_of.tolist(), strict=True):
        name = parts[part].name
        files.setdefault(rows.rater.names[rater], []).append(digests.get(name, name))
    first_with: dict[tuple[str, ...], str] = {}
    pairs = ((first_with.setdefault(tuple(sorted(own)), name), name) for name, own in files.items())
    return tuple(pair for pair in pairs if pair[0] != pair[1])


def find_copy(table: Table, inputs: Sequence[Input], columns: Sequence[Column] = ()) -> Copy | None:
    """The first file that repeats an earlier one: byte for byte, or row for row in `columns`.

    Comparing rows also finds a file that was joined to itself, or saved with other line ends.
    """
    first_with: dict[str, str] = {}
    for each in inputs:
        if each.sha256 and first_with.setdefault(each.sha256, each.name) != each.name:
            return Copy(each.name, first_with[each.sha256])
    spans = pairwise(table.file_edges().tolist())
    alike = [[span for span in spans if span[1] - span[0] > 1]] if columns else []
    for column in columns:
        if alike := [group for group in alike if len(group) > 1]:
            # A large column may hold one text under several codes.
            codes = column.distinct().codes.astype(np.int32, copy=False)
            by_content: dict[tuple[int, bytes], list[tuple[int, int]]] = {}
            for at, group in enumerate(alike):
                for start, stop in group:
                    key = (at, codes[start:stop].tobytes())
                    by_content.setdefault(key, []).append((start, stop))
            alike = list(by_content.values())
    for (first, _), (start, stop), *_ in (group for group in alike if len(group) > 1):
        return Copy(table.locate(start), table.locate(first), stop - start)
    return None


def refuse_copy(copy: Copy | None) -> None:
    if copy and copy.rows:
        raise DataError(
            f"{copy.place}: the {copy.rows:,} rows from here repeat those from "
            f"{copy.original}. Remove the copy, or add a column that names the raters."
        )
    if copy:
        raise DataError(f"{copy.place} is a copy of {copy.original}. Remove one.")
