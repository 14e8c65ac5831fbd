"""Readings in which each row is an item, and each rater has a column."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean

from reliability_checks.errors import listed, quoted
from reliability_checks.init.derived import derived_column
from reliability_checks.init.hints import AGAINST_ITS_HEADING, Hint, hint_of
from reliability_checks.init.long_readings import completed, key_columns
from reliability_checks.init.panels import Panel, groupings
from reliability_checks.init.preview import Preview
from reliability_checks.init.profiles import (
    ColumnProfile,
    Columns,
    agreement_across,
    names_of,
    repeat_share,
)
from reliability_checks.init.reading import Flags, Note, Question, Reading

_AS_RATERS: Mapping[Hint, int] = {
    "one_rater": 3, "rater": 3, "rating": 2, "visit": 2, "person": 1, "unknown": 0,
}  # fmt: skip


def wide_readings(preview: Preview, flags: Flags) -> Iterator[Reading]:
    if flags.panels:
        told = [Panel(tuple(dict.fromkeys(preview.named(names)))) for names in flags.panels]
        yield _reading(preview, flags, told, {})
        return
    columns = [c for c in preview.columns if c.hint in (*_AS_RATERS, "aspect")]
    columns = [c for c in columns if not c.is_free_text and not _is_id(c, preview)]
    item = preview.named(flags.item)
    # A config cannot name the second of two columns that have one heading.
    columns = [c for c in columns if c.heading in ("", c.name) and c not in item]
    readings = [
        _reading(preview, flags, *_without_derived(_with_the_best(panels, preview)))
        for panels in dict.fromkeys(map(tuple, groupings(columns, on_one_scale=True)))
        if panels
    ]
    yield from without_partial(readings)
    yield from _against_gold(preview, flags, columns)


def _is_id(column: ColumnProfile, preview: Preview) -> bool:
    """In a short file, a rater's column may have no repeats either, but others are like it."""
    if column.hint == "one_rater" or column.repeats:
        return False
    others = (each for each in preview.columns if each is not column)
    if not column.is_numeric:
        return column.is_row_id and not any(map(column.shares_scale_with, others))
    is_first = column is preview.columns[0] and column.is_whole and column.filled > 10
    return column.is_row_id or (is_first and all(c.repeats or not c.is_whole for c in others))


def without_partial(readings: Sequence[Reading]) -> list[Reading]:
    """A reading that only leaves out some columns of an equally likely one is no rival to it."""

    def is_within(part: Reading, whole: Reading) -> bool:
        panels = [set(question.columns) for question in whole.questions]
        is_part = all(any(set(q.columns) <= panel for panel in panels) for q in part.questions)
        more = len(panels) - len(part.questions)
        return is_part and more >= 0 and whole.points + 2 * bool(more) >= part.points

    kept: list[Reading] = []
    for each in sorted(readings, key=lambda r: -sum(len(q.columns) for q in r.questions)):
        if not any(is_within(each, other) for other in kept):
            kept.append(each)
    return kept


def _heading_points(panel: Panel) -> int:
    """A panel is as likely as its least likely member."""
    if panel.is_numbered and panel.hints == {"aspect"}:
        return 1  # `fluency_1` and `fluency_2`
    points = min(_AS_RATERS.get(hint, AGAINST_ITS_HEADING) for hint in panel.hints)
    return points or hint_of(panel.question) in ("rating", "aspect")


def _with_the_best(panels: Sequence[Panel], preview: Preview) -> list[Panel]:
    """The likeliest panel, and the others that have the same raters."""
    best = max(panels, key=lambda each: _heading_points(each) + agreement_across(each.columns))
    alike = [each for each in panels if len({*each.members} & {*best.members}) > 1]
    grid = [each for each in alike if each is best or _heading_points(each) >= 0] or [best]
    if len(grid) > 1 and not best.is_numbered:
        # Beside a rater's name, `sample size` is a question, whatever it would suggest alone.
        taken = {column for each in grid for column in each.columns}
        rest = [c for c in preview.columns if c.hint in ("item", "group", "gold", "derived")]
        rest = [c for c in rest if c not in taken and not (c.is_free_text or c.is_row_id)]
        grid += best.other_questions(rest)
    return sorted(grid, key=lambda each: preview.columns.index(each.columns[0]))


def _without_derived(panels: Sequence[Panel]) -> tuple[list[Panel], dict[ColumnProfile, str]]:
    """On a few of many questions, a real rater may match the others' mean by luck."""
    rules = [_derived_members(panel) for panel in panels]
    asked = Counter(member for panel in panels for member in panel.members)
    found = Counter(member for each in rules for member in each)
    kept, reasons = [], {}
    for panel, rule in zip(panels, rules, strict=True):
        for member, column in zip(panel.members, panel.columns, strict=True):
            if member in rule and 2 * found[member] >= asked[member]:
                reasons[column] = f"always the raters' {rule[member]}"
        kept.append(Panel(tuple(each for each in panel.columns if each not in reasons)))
    return kept, reasons


def _derived_members(panel: Panel) -> dict[str, str]:
    """Each with the rule that gives it, such as `mean`."""
    members, rules = dict(zip(panel.columns, panel.members, strict=True)), {}
    while found := derived_column(list(members)):
        column, rule = found
        # A numbered rater may well side with the majority every time, but not hit every mean.
        if panel.is_numbered and (column.is_whole or not column.is_numeric):
            break
        rules[members.pop(column)] = rule
    return rules


def row_ids(preview: Preview, flags: Flags, ratings: Columns) -> Columns:
    """The columns that name each row's item; none if its position has to."""
    if flags.item:
        return preview.named(flags.item)
    keys = key_columns([each for each in preview.columns if each not in ratings])
    for first in sorted(keys, key=lambda c: (c.hint not in ("item", "person"), c.repeats)):
        item = completed([first], [], keys)
        # Rows that are there twice should count once, and for that they need their id.
        is_key = repeat_share(item) <= (repeat_share([*item, *ratings]) if first.repeats else 0)
        if is_key and (first.hint != "unknown" or _is_id(first, preview)):
            return item
    return []


def _reading(
    preview: Preview, flags: Flags, panels: Sequence[Panel], derived: Mapping[ColumnProfile, str]
) -> Reading:
    columns, first = [c for panel in panels for c in panel.columns], panels[0].columns
    item = row_ids(preview, flags, columns)
    points = fmean(_heading_points(each) + agreement_across(each.columns) for each in panels)
    points += (len(panels) > 1) + (1 if preview.rows > len(first) else -1)
    others = [c for c in preview.columns if c not in columns and c not in derived]
    if not any(each.hint == "item" for each in item):
        if preview.is_form or any(each.hint == "rater" and each.is_row_id for each in others):
            points += AGAINST_ITS_HEADING  # The rows are named as raters.
        elif not item and any(each.hint == "item" and each.repeats for each in others):
            points -= 2  # The rows of one item would pass for different items.
    notes = [] if item else [Note("guess", "layout", "No column names the item: each row is one.")]
    # What else could be a rater: a column on the same scale, or one that helps to name the row.
    alike = [c for c in others if c.hint == "unknown" and c not in item and len(panels) == 1]
    alike = [c for c in alike if not c.why_no_rating and c.shares_scale_with(first[0])]
    points -= 2 * bool(alike or any(c.hint == "unknown" and not c.is_numeric for c in item[1:]))
    unchecked = {**derived, **dict.fromkeys(alike, "on the raters' scale, so add any rater")}
    more = f", and so on for {len(panels) - 1} more" if len(panels) > 1 else ""
    return Reading(
        f"A row per item: the raters are {listed(names_of(first), 5)}{more}",
        points,
        Flags(panels=tuple(names_of(each.columns) for each in panels)),
        [
            Question(p.question, {"layout": "wide", "raters": [*names_of(p.columns)]}, p.columns)
            for p in panels
        ],
        item,
        unchecked,
        notes,
    )


def _against_gold(preview: Preview, flags: Flags, columns: Columns) -> Iterator[Reading]:
    """One rater, and the known answers."""
    gold = [each for each in preview.columns if each.hint == "gold"]
    gold = preview.named([flags.keys["gold"]]) if "gold" in flags.keys else gold
    both = [c for c in columns if gold and c not in gold and c.shares_scale_with(gold[0])] + gold
    if len(gold) == 1 and len(both) == 2:
        keys, item = {"layout": "wide", "gold": gold[0].name}, row_ids(preview, flags, both)
        yield Reading(
            f"One rater, {quoted(both[0].name)}, against the answers in {quoted(gold[0].name)}",
            1 + bool(item) + agreement_across(both),
            Flags(keys=keys),
            [Question("", keys | {"raters": [both[0].name]}, both, {"reference": "gold"})],
            item,
        )
