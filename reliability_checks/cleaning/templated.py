"""The layout that `headings` describes: columns whose headings say whose ratings they hold."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from reliability_checks.cleaning.columns import is_saved_index, with_contested_columns
from reliability_checks.cleaning.copies import find_copy, refuse_copy
from reliability_checks.cleaning.disguises import doubting_header_rows, doubting_last_raters
from reliability_checks.cleaning.ledger import Ledger
from reliability_checks.cleaning.melting import (
    joined,
    melt_columns,
    raters_of,
    row_numbers,
    shared_value_labels,
)
from reliability_checks.cleaning.rows import Headings, Objection, RatingRows
from reliability_checks.cleaning.summaries import without_summaries
from reliability_checks.cleaning.ticks import Option, ticked_answers
from reliability_checks.config.templates import Template
from reliability_checks.errors import DataError, listed, quoted
from reliability_checks.findings import Finding
from reliability_checks.frozen import Frozen, replace
from reliability_checks.sources.column import Column, combine
from reliability_checks.sources.column_plan import ColumnPlan
from reliability_checks.sources.table import Table
from reliability_checks.text import fold, tidy

_QUALTRICS_ROW = '{"ImportId"'


class _Answer(Frozen):
    """One rating in each table row: a column, or the columns of its options."""

    heading: str
    fields: Mapping[str, str]
    options: list[Option]


def templated_rows(
    table: Table,
    ledger: Ledger,
    plan: ColumnPlan,
    own_filters: Collection[str],
    *,
    cells_are_lists: bool,
) -> RatingRows:
    dataset, template = plan.dataset, Template.of(plan.dataset.headings or "")
    matches, findings = _matches(table, plan, template, own_filters)
    keys, answers = list(matches), _answers(table, matches)
    _refuse_qualtrics_header(table, keys[0])
    are_ticks = "rating" in template.fields
    objections: list[Objection] = []
    if are_ticks:
        options = [answer.options for answer in answers]
        columns, objections = ticked_answers(table, options, dataset, as_lists=cells_are_lists)
    else:
        columns = [table.columns[key] for key in keys]
    each = np.arange(len(answers), dtype=np.int32)
    names = _numbered([answer.heading for answer in answers])
    fields = {
        key: Column.of(each, [answer.fields[key] for answer in answers]).distinct()
        for key in answers[0].fields
    }
    down, across, rater, rater_is_across = _roles(table, plan, fields, Column.of(each, names))
    if not rater_is_across and rater is None:
        own = [table.columns[key] for key in keys]
        refuse_copy(find_copy(table, ledger.inputs, own))
    rater = rater or row_numbers(table)

    first = joined(down) if down else Column.of(np.zeros(table.size, dtype=np.int32), [""])
    rows = melt_columns(table, ledger, first, names, columns)
    rows = rows if cells_are_lists or are_ticks else doubting_header_rows(rows, dataset)
    heading = rows.rater_codes

    def spread(column: Column, *, is_across: bool) -> Column:
        codes = np.tile(column.codes, table.size) if is_across else column.codes.repeat(len(names))
        return Column(codes, column.values)

    item = [rows.item] if down else []
    item += [spread(joined(across), is_across=True)] if across else []
    others = [c for key, c in fields.items() if key not in map(fold, (*plan.item, plan.rater))]
    question = (
        combine([c.codes for c in others], [len(c.values) for c in others])[0] if others else None
    )
    rows = replace(
        rows,
        item=joined(item),
        rater=spread(rater, is_across=rater_is_across),
        anonymous=dataset.anonymous or table.raters_numbered,
        rater_is_heading=False,
        headings=Headings(heading, names, fields, question, rater_is_across or bool(across)),
        value_labels={} if are_ticks else shared_value_labels(table, keys),
        objections=(*rows.objections, *objections),
    )
    rows = without_summaries(rows.noting(*findings), dataset)
    return rows if down or rater_is_across else doubting_last_raters(rows, dataset)


def _matches(
    table: Table, plan: ColumnPlan, template: Template, own_filters: Collection[str]
) -> tuple[dict[str, dict[str, str]], list[Finding]]:
    """By key, the fields of each column of ratings."""
    found = {
        key: fields
        for key in table.columns
        if key not in table.made and not is_saved_index(key)
        if (fields := template.match(tidy(table.heading(key)))) is not None
    }
    named = plan.named
    keys, findings = with_contested_columns(
        table,
        plan,
        [key for key in found if key not in named],
        found,
        own_filters,
        "Make `headings` leave it out, or give that check a dataset of its own.",
    )
    for part in table.parts:
        if part.headings.keys().isdisjoint(keys):
            raise DataError(
                f"{part.name} has no column of ratings whose whole heading fits "
                f"{quoted(template.text)}. Its columns are "
                f"{listed(filter(None, part.headings.values()), 40)}. Check `headings`."
            )
    return {key: found[key] for key in keys}, findings


def _answers(table: Table, matches: Mapping[str, Mapping[str, str]]) -> list[_Answer]:
    """Columns that differ only in `rating` are one answer, until an option comes round again."""
    seen: Counter[tuple[str, ...]] = Counter()
    answers: dict[tuple[int | str, ...], _Answer] = {}
    for key, fields in matches.items():
        seen[whole := tuple(map(fold, fields.values()))] += 1
        others = {name: text for name, text in fields.items() if name != "rating"}
        answer = answers.setdefault(
            (seen[whole], *map(fold, others.values())), _Answer(table.heading(key), others, [])
        )
        answer.options.append(Option(key, fields.get("rating", "")))
    return list(answers.values())


def _numbered(headings: Sequence[str]) -> list[str]:
    """The headings, with a number after each one that is repeated."""
    total, seen, names = Counter(map(fold, headings)), Counter[str](), []
    for heading in headings:
        seen[key := fold(heading)] += 1
        names.append(f"{heading} #{seen[key]}" if total[key] > 1 else heading)
    return names


def _roles(
    table: Table, plan: ColumnPlan, fields: Mapping[str, Column], heading: Column
) -> tuple[list[Column], list[Column], Column | None, bool]:
    """The parts of the item that go down the rows and across the headings, then the rater and
    whether it goes across. A role that nothing names falls to the row or the column itself."""
    across = [fields[key] for key in map(fold, plan.item) if key in fields]
    down = [
        table.column(name, "Name the one with the items as `item`.")
        for name in plan.item
        if fold(name) not in fields and (plan.dataset.item or table.has(name))
    ]
    if rater := fields.get(fold(plan.rater)):
        return down if down or across else [row_numbers(table)], across, rater, True
    rater = raters_of(table, plan)
    if not (down or across):
        return [], [heading], rater, False
    if rater is None and not across:
        return down, [], heading, True
    return down, across, rater, False


def _refuse_qualtrics_header(table: Table, key: str) -> None:
    for row in range(min(2, table.size)):
        if table.columns[key].text(row).startswith(_QUALTRICS_ROW):
            raise DataError(
                f"{table.locate(row)} holds Qualtrics' import ids, which end a header of three "
                "rows. Set `header_rows: 3`."
            )
