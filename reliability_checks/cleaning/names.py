"""Raters and groups: one name for all the ways in which it was typed."""

from collections.abc import Mapping
from weakref import WeakKeyDictionary

import numpy as np

from reliability_checks.cleaning.rows import RatingRows
from reliability_checks.periods import in_time_order
from reliability_checks.sources.column import Column
from reliability_checks.text import fold, name_key, natural_order, tidy

_MERGED: WeakKeyDictionary[Column, dict[tuple[bool, bool], Column]] = WeakKeyDictionary()
"""Each of a rubric's questions asks for the same raters."""


def merge_spellings(column: Column, *, case_sensitive: bool, sort: bool = True) -> Column:
    """Distinct names, each as first spelled; with `sort`, in natural order or that of time."""
    known = _MERGED.setdefault(column, {})
    if (case_sensitive, sort) not in known:
        known[case_sensitive, sort] = _merged(column, case_sensitive, sort)
    return known[case_sensitive, sort]


def _merged(column: Column, case_sensitive: bool, sort: bool) -> Column:
    column = column.distinct()
    texts = column.values.to_pylist()
    keys = [name_key(text, case_sensitive=case_sensitive) for text in texts]
    spelling: dict[str, str] = {}
    for key, text in zip(keys, texts, strict=True):
        spelling.setdefault(key, text)
    order = sorted(spelling, key=lambda key: (natural_order(key), key)) if sort else [*spelling]
    if sort and (by_time := in_time_order([spelling[key] for key in order])):
        order = [order[at] for at in by_time]
    code_of = {key: code for code, key in enumerate(order)}
    codes = (
        column.codes
        if order == keys
        else np.array([*map(code_of.get, keys)], np.int32)[column.codes]
    )
    return Column.of(codes, [tidy(spelling[key]) for key in order])


def labelled(column: Column, value_labels: Mapping[str, str]) -> Column:
    """With a statistics package's labels in place of its codes."""
    if not value_labels:
        return column
    return Column.of(column.codes, [value_labels.get(text, text) for text in column.names])


def labelled_column(rows: RatingRows, name: str) -> Column:
    return labelled(rows.column(name), rows.table.value_labels.get(fold(name), {}))
