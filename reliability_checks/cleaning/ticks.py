"""A column for each option, ticked or not, read as one answer."""

import json
from collections.abc import Sequence
from functools import partial

import numpy as np

from reliability_checks.cleaning.rows import Objection
from reliability_checks.codes import Ints
from reliability_checks.config.models import Dataset
from reliability_checks.errors import listed, quoted
from reliability_checks.frozen import Frozen
from reliability_checks.kinds.parsing import MISSING_MARKERS
from reliability_checks.sources.column import Column, combine
from reliability_checks.sources.table import Table
from reliability_checks.text import name_key

_TICKED = ("1", "true", "x", "yes", "on", "checked")
_UNTICKED = ("0", "false", "no", "off", "unchecked")
_BLANK, _NO, _YES, _OTHER = range(4)


class Option(Frozen):
    key: str
    """Of the table's column."""
    label: str


def ticked_answers(
    table: Table, answers: Sequence[Sequence[Option]], dataset: Dataset, *, as_lists: bool
) -> tuple[list[Column], list[Objection]]:
    """For each answer, a column of the label that was ticked, or with `as_lists` of all of them."""
    meaning = dict.fromkeys(map(name_key, (*MISSING_MARKERS, *dataset.missing)), _BLANK)
    meaning |= dict.fromkeys(map(name_key, _UNTICKED), _NO)
    meaning |= dict.fromkeys(map(name_key, _TICKED), _YES)
    marks = {
        option.key: np.array(
            [
                meaning.get(name_key(t), _OTHER)
                for t in table.columns[option.key].values.to_pylist()
            ],
            dtype=np.int8,
        )
        for options in answers
        for option in options
    }
    # Where a file writes "no" for an empty box, a row of blanks means that nobody answered.
    writes_no = any((each == _NO).any() for each in marks.values())
    columns, objections = [], []
    for options in answers:
        states = [marks[option.key][table.columns[option.key].codes] for option in options]
        pattern, examples = combine(states, [_OTHER + 1] * len(states))
        shown = np.column_stack([each[examples] for each in states])
        texts = []
        for row in shown:
            labels = [each.label for each, state in zip(options, row, strict=True) if state == _YES]
            is_list = as_lists and (row.any() or not writes_no)
            texts.append(json.dumps(labels, ensure_ascii=False) if is_list else "".join(labels[:1]))
        columns.append(Column.of(pattern, texts))
        is_wrong = (shown == _OTHER).any(axis=1)
        if not as_lists:
            is_wrong |= (shown == _YES).sum(axis=1) > 1
        if is_wrong.any():
            explain = partial(_fault, table, options, states)
            objections.append(Objection(np.flatnonzero(is_wrong[pattern]), explain))
    return columns, objections


def _fault(table: Table, options: Sequence[Option], states: Sequence[Ints], row: int) -> str:
    ticked = []
    for option, state in zip(options, states, strict=True):
        heading = table.heading(option.key)
        if state[row] == _OTHER:
            return (
                f"{table.locate(row)}, column {quoted(heading)}: "
                f"{quoted(table.columns[option.key].text(row))} is neither a tick "
                f"({', '.join(_TICKED)}) nor an empty box. Correct it, or `headings`."
            )
        ticked += [heading] if state[row] == _YES else []
    return (
        f"{table.locate(row)}: {listed(ticked, 4)} are all ticked for one answer. Keep one, or set "
        "`multi_label: true` if several may apply."
    )
