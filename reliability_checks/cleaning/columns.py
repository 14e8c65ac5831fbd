"""Columns of a wide file that may not be raters."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from reliability_checks.cleaning.rows import RatingRows
from reliability_checks.errors import DataError, listed, quoted
from reliability_checks.findings import Finding
from reliability_checks.kinds.lists import is_list
from reliability_checks.kinds.numbers import numbers_in
from reliability_checks.kinds.parsing import MISSING_MARKERS
from reliability_checks.sources.table import Table
from reliability_checks.text import fold

_MOST_COMPARED = 200


def refuse_unlike_columns(table: Table, keys: Sequence[str], missing: Sequence[str]) -> None:
    """A column of words that no other column uses is a description of the item, not a rater."""
    if len(keys) < 3:
        return
    markers = set(map(fold, (*MISSING_MARKERS, *missing)))
    used = [set(map(fold, table.columns[key].values[:200].to_pylist())) - markers for key in keys]
    columns_using = Counter(text for texts in used for text in texts)
    for key, texts in zip(keys, used, strict=True):
        is_alone = texts and all(columns_using[text] == 1 for text in texts)
        if is_alone and all(any(map(str.isalpha, t)) and not is_list(t) for t in texts):
            if not np.isnan(numbers_in(table.columns[key].values)).all():
                continue
            raise DataError(
                f"{table.name}: column {quoted(table.heading(key))} holds "
                f"{listed(sorted(texts), 3)}, which no other column does, so it may not be a "
                "rater. List the raters' columns as `raters`."
            )


def refuse_other_scales(cells: RatingRows, decimal: str | None) -> None:
    """Nor is a column of numbers on quite another scale, such as a word count or a second id."""
    width = len(cells.rater.values) if cells.rater else 0
    if not 3 <= width <= _MOST_COMPARED:
        return
    top = cells.take(np.arange(min(cells.size, _MOST_COMPARED * width)))
    numbers, headings = (
        numbers_in(top.rating.values, decimal)[top.rating.codes],
        top.rater or top.item,
    )
    used = [
        np.unique(numbers[(headings.codes == at) & (np.abs(numbers) < 1e100)])
        for at in range(len(headings.values))
    ]
    varied = sorted((each for each in used if len(each) > 1), key=lambda each: np.abs(each).max())
    if len(varied) < 3:
        return
    usual = np.concatenate(varied[: max(2, len(varied) // 2)])
    low, high = usual.min(), usual.max()
    for name, own in zip(headings.names, used, strict=True):
        if len(own) > 10 and np.mean(np.abs(own - own.clip(low, high)) > 3 * (high - low)) > 0.8:
            raise DataError(
                f"{cells.table.name}: column {quoted(name)} holds {own[0]:g} to {own[-1]:g} where "
                f"others hold {low:g} to {high:g}, so it may not be a rater. "
                "List the raters' columns as `raters`."
            )


def uneven_columns(table: Table, keys: Sequence[str]) -> list[Finding]:
    """Raters may change from file to file, but so may the spelling of a name."""
    return [
        Finding.of("column_not_in_file", file=part.name, column=table.heading(key))
        for key in keys
        if (part := next((each for each in table.parts if key not in each.headings), None))
    ][:3]
