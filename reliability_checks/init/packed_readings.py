"""Readings in which one cell stands for several ratings: a count of them, or a list."""

from __future__ import annotations

import re
from collections.abc import Iterator

import numpy as np

from reliability_checks.errors import listed, quoted
from reliability_checks.init.hints import words_in
from reliability_checks.init.preview import Preview
from reliability_checks.init.profiles import ColumnProfile, Columns, cells_of, names_of
from reliability_checks.init.reading import Flags, Question, Reading
from reliability_checks.init.wide_readings import row_ids
from reliability_checks.kinds.lists import split_lists
from reliability_checks.sources.headings import summary_in
from reliability_checks.text import name_key

_MOST_TRIMMED = 6
"""Columns of other whole numbers that may stand at each end of the counts."""


def cross_table_reading(preview: Preview, flags: Flags) -> Iterator[Reading]:
    """The first column repeats the headings, and the cells are counts."""
    first, *cells = (each for each in preview.columns if not each.is_source)
    rows = {name_key(text) for text in first.commonest if not summary_in(text)}
    columns = {name_key(each.heading) for each in cells if not summary_in(each.heading)}
    is_square = len(rows & columns) >= max(2, 0.6 * len(rows | columns)) and not first.repeats
    if "layout" in flags.keys or (is_square and all(map(_could_count, cells))):
        keys = {"layout": "table"}
        yield Reading(
            "Two raters' cross-table", 9, Flags(keys=keys), [Question("", keys, [first, *cells])]
        )


def _could_count(column: ColumnProfile) -> bool:
    return column.is_whole and bool(column.known_numbers.min() >= 0)


def counts_reading(preview: Preview, flags: Flags) -> Iterator[Reading]:
    """A vote for one label is a vote that the others lack, so the rows' sums hardly vary."""
    numeric = [c for c in preview.columns if _could_count(c) and not c.is_row_id]
    possible = [c for c in numeric if c.heading and c.hint not in ("item", "one_rater", "rater")]
    possible = [c for c in possible if summary_in(c.heading) not in ("total", "count", "all")]
    possible = [c for c in possible if c.distinct > 1 or not c.known_numbers.any()]
    if "categories" in flags.keys and "layout" in flags.keys:
        labels, points = preview.named(flags.keys["categories"]), 0
    elif len(possible) > 1 and "categories" not in flags.keys:
        labels, points = _best_run(possible, numeric)
    else:
        return
    if points > 0 or "layout" in flags.keys:
        question = Question("", {"layout": "counts", "categories": [*names_of(labels)]}, labels)
        summary = f"Counts of how many raters chose each of {listed(names_of(labels), 6)}"
        item = row_ids(preview, flags, labels)
        yield Reading(summary, points, Flags(keys={"layout": "counts"}), [question], item)


def _best_run(possible: Columns, numeric: Columns) -> tuple[list[ColumnProfile], int]:
    """The neighbouring columns that look most like counts, and the points for it."""
    every = np.nan_to_num(cells_of(numeric))
    every = every[:-1] if len(every) > 3 else every  # The last row may hold totals.
    cells = every[:, [numeric.index(each) for each in possible]]
    found = [(False, 0.0, 0, 0, len(possible))]
    for start in range(min(_MOST_TRIMMED, len(possible) - 1)):
        for stop in range(len(possible), max(start + 1, len(possible) - _MOST_TRIMMED), -1):
            run = cells[:, start:stop]
            sums, apart = run.sum(axis=1), run.var(axis=0).sum()
            if len(sums) < 3 or np.median(sums) < 2 or not apart:
                continue
            # Raters' scores may add up to a total too, but they rise and fall together.
            rivalry = 1 - sums.var() / apart
            if rivalry == 1 or (rivalry > 0 and (every == sums[:, None]).all(axis=0).any()):
                points = 2 if (sums == 100).all() else 7  # Percentages also add up.
                found.append((True, stop - start, points, start, stop))
            elif rivalry > 0.3 and np.mean(run == 0) > 0.2:
                found.append((False, rivalry, 3, start, stop))
    *_, points, start, stop = max(found)
    return list(possible[start:stop]), points


def lists_reading(preview: Preview, flags: Flags) -> Iterator[Reading]:
    """A set of labels has none twice, but an item's ratings do whenever raters agree."""
    lists = [each for each in preview.columns if each.holds_lists]
    ratings = preview.named(flags.rating) or list(filter(_repeats_members, lists))
    if not ratings or not ("layout" in flags.keys or all(map(_repeats_members, ratings))):
        return
    questions = []
    for each in ratings:
        sets = {"multi_label": True} if any(text[:2] == "[[" for text in each.commonest) else {}
        questions.append(
            Question(each.name, {"layout": "lists", "rating": each.name} | sets, [each])
        )
    # Beside a list of words, a list has a tag for each word and not a rating from each rater.
    words = {word for each in lists for word in words_in(each.heading)}
    yield Reading(
        f"A list of each item's ratings in {listed(names_of(ratings), 4)}",
        1 if words & {"tokens", "words", "tags"} else 5,
        Flags(rating=names_of(ratings), keys={"layout": "lists"}),
        questions,
        row_ids(preview, flags, lists),
    )


def _repeats_members(column: ColumnProfile) -> bool:
    if not column.holds_lists or column.hint not in ("rating", "aspect", "unknown"):
        return False
    if column.hint == "rating" and re.search(r"\d\.\d", "".join(column.commonest)):
        return True  # Measurements need not repeat.
    lists = split_lists(list(column.commonest), (), lambda _: quoted(column.name), nested=True)
    return any(len(set(each)) < len(each) for each in lists)
