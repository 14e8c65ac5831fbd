"""The ratings that were asked for and not given: blanks, skips, invalid ones and absent rows."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from reliability_checks.arrays import from_strings
from reliability_checks.cleaning.rows import RatingRows
from reliability_checks.codes import Floats, Ints, Mask, each_once, each_once_but
from reliability_checks.errors import DataError
from reliability_checks.frozen import Frozen, replace
from reliability_checks.grouped import spans
from reliability_checks.kinds.cells import INVALID
from reliability_checks.kinds.parsing import MISSING_MARKERS
from reliability_checks.ratings import NO_GOLD, Names, Ratings, Scale
from reliability_checks.sources.column import Column
from reliability_checks.sources.table import MAX_RATINGS
from reliability_checks.text import fold

SKIP_REASONS = ("skipped", "cancelled", "ignored")
"""Of an export's reasons why a row is no rating, those that were the rater's own choice."""


class Unanswered(Frozen, eq=False):
    count: int
    asked: int
    """All the ratings of the group, given or not."""
    first_item: str
    as_asked: Callable[[], Ratings]
    """The group's ratings with these among them, as the scale's `unanswered` value."""
    unrated_items: int
    """The manifest's items that nobody rated; against gold, those with a known answer."""
    unowed_items: int
    """Of those, the ones that cannot be put down to any one rater."""
    alike: Callable[[], Mapping[str, Sequence[str]]]
    """By name, the undelivered items that one item of `as_asked` stands for."""


class Answers(Frozen, eq=False):
    """A group's rows. Items are numbered from zero, and include those that nobody rated."""

    item: Ints
    rater: Ints | None
    value: Ints
    scale: Scale
    item_names: Names
    rater_names: Names
    frequency: Floats
    """For each item; zero for the blank id of a note under the table."""
    gold: Ints | None
    is_ordered: Mask | None = None
    """For each item, whether the manifest lists it."""
    times: Ints | None = None
    alike: Callable[[], Mapping[str, Sequence[str]]] = dict

    def with_unanswered(
        self, item: Ints, rater: Ints | None, rater_names: Names, times: Ints | None = None
    ) -> Ratings:
        return Ratings.build(
            np.concatenate([self.item, item.astype(self.item.dtype)]),
            None if self.rater is None or rater is None else np.append(self.rater, rater),
            np.concatenate([self.value, np.full(len(item), len(self.scale), self.value.dtype)]),
            self.scale.with_unanswered(),
            item_names=self.item_names,
            rater_names=rater_names,
            frequency=self.frequency,
            gold=self.gold,
            times=None if self.times is None or times is None else np.append(self.times, times),
        )


def with_skips_blank(rows: RatingRows) -> tuple[RatingRows, dict[str, Mask]]:
    """Without whatever a skipped task's row holds; and by reason, a mask of those rows."""
    if (exclusions := rows.table.exclusions) is None:
        return rows, {}
    codes, reasons = exclusions.codes[rows.table_rows()], enumerate(exclusions.names)
    skips = {reason: codes == code for code, reason in reasons if reason in SKIP_REASONS}
    if not skips:
        return rows, {}
    texts = pa.concat_arrays([rows.rating.values, from_strings([""])])
    cells = np.where(np.logical_or.reduce([*skips.values()]), len(texts) - 1, rows.rating.codes)
    return replace(rows, rating=Column(cells, texts).take(np.arange(rows.size))), skips


def declined_rows(rows: RatingRows, value: Ints, *, blanks_are_gaps: bool) -> Mask:
    """Mask of the rows that name an item and a rater, but hold no usable rating.

    Where a table has a cell for every item and rater, an empty one may never have been asked for.
    """
    declined: Mask = value < 0
    if blanks_are_gaps:
        usual = set(map(fold, MISSING_MARKERS))
        is_gap = np.zeros(len(rows.rating.values), dtype=np.bool_)
        is_gap[rows.rating.codes[declined]] = True
        is_gap[is_gap] = [fold(rows.rating.names[c]) in usual for c in np.flatnonzero(is_gap)]
        declined &= ~is_gap[rows.rating.codes]
    if rows.rater and (nobody := rows.rater.rows_with(rows.rater.is_blank)) is not None:
        declined &= ~nobody | (value == INVALID)
    return declined


def unanswered_in(
    answers: Answers,
    item: Ints,
    rater: Ints | None,
    is_invalid: Mask,
    per_item: int | None,
    times: Ints | None = None,
) -> Unanswered | None:
    """`item`, `rater` and `times` are of the declined rows. Each item was to get `per_item`."""
    frequency = answers.frequency
    given = _per_item(answers.item, answers.times, len(frequency))
    is_listed = frequency > 0
    is_unrated = (given == 0) & (False if answers.is_ordered is None else answers.is_ordered)
    counts = is_listed[item]
    # Blanks that leave every item with one number of answers are a rota, not a choice of items.
    if 2 <= given.min(where=is_listed & ~is_unrated, initial=given.max()) == given.max():
        counts &= is_invalid | is_unrated[item]
    item, rater = _without_repeats(answers, given, item[counts], _some(rater, counts))
    if not len(answers.rater_names):
        answers, rater = replace(answers, rater=None), None
    if is_unrated.any() and not per_item:
        item, rater = _with_regular_raters(answers, given, is_unrated, item, rater)
    # A single rating could be compared with gold, but never with another rater.
    least = per_item or is_unrated * (2 if answers.gold is None else 1)
    asked = np.maximum(given + _per_item(item, _some(times, counts), len(given)), least) * is_listed
    if not (lacking := asked > given).any():
        return None
    if (asked.sum() if times is None else per_item or 0) > MAX_RATINGS:
        raise DataError(f"`ratings_per_item` comes to over {MAX_RATINGS:,} ratings. Check it.")
    is_known = True if answers.gold is None else answers.gold != NO_GOLD
    is_unowed = is_unrated & is_known
    is_unowed[item] = False
    if per_item and is_unowed.any() and _whole_panel(answers, rater, per_item) is not None:
        is_unowed[:] = False
    return Unanswered(
        count=round(float(frequency @ (asked - given))),
        asked=round(float(frequency @ asked)),
        first_item=answers.item_names[lacking.argmax()],
        as_asked=partial(_as_asked, answers, item, rater, asked - given, per_item),
        unrated_items=round(frequency.sum(where=is_unrated & is_known)),
        unowed_items=round(frequency.sum(where=is_unowed)),
        alike=answers.alike,
    )


def _whole_panel(answers: Answers, declined: Ints | None, per_item: int | None) -> Ints | None:
    """The raters, if every item was to go to all of them: it is then known who is absent."""
    if not per_item or declined is None or answers.rater is None:
        return None
    panel = each_once(answers.rater, declined)
    return panel if len(panel) <= per_item else None


def _with_regular_raters(
    answers: Answers, given: Ints, is_unrated: Mask, item: Ints, rater: Ints | None
) -> tuple[Ints, Ints | None]:
    """An item that nobody rated or declined is owed by those who rated most of the others."""
    if rater is None or answers.rater is None:
        return item, rater
    regulars = np.flatnonzero(np.bincount(answers.rater) > np.count_nonzero(given) / 2)
    owed = each_once_but(np.flatnonzero(is_unrated), item)
    return np.append(item, owed.repeat(len(regulars))), np.append(
        rater, np.tile(regulars, len(owed))
    )


def _per_item(item: Ints, times: Ints | None, n_items: int) -> Ints:
    return np.bincount(item, times, n_items).astype(np.int64, copy=False)


def _some(codes: Ints | None, rows: Mask | Ints) -> Ints | None:
    return None if codes is None else codes[rows]


def _without_repeats(
    answers: Answers, given: Ints, item: Ints, rater: Ints | None
) -> tuple[Ints, Ints | None]:
    """A rater who left a row blank may have answered, or left it blank again, in another."""
    if rater is None or answers.rater is None or not len(item):
        return item, rater
    size = int(max(rater.max(), answers.rater.max(initial=0))) + 1
    items = each_once(item)
    rows = spans((np.cumsum(given) - given)[items], given[items])
    answered = answers.item[rows].astype(np.int64) * size + answers.rater[rows]
    return np.divmod(each_once_but(item.astype(np.int64) * size + rater, answered), size)


def _as_asked(
    answers: Answers, item: Ints, rater: Ints | None, lacking: Ints, per_item: int | None
) -> Ratings:
    names = answers.rater_names
    if answers.times is not None:
        return answers.with_unanswered(np.flatnonzero(lacking), None, names, lacking[lacking > 0])
    if rater is None or answers.rater is None:
        return answers.with_unanswered(np.arange(len(lacking)).repeat(lacking), None, names)
    if (panel := _whole_panel(answers, rater, per_item)) is not None:
        absent = np.repeat(lacking > 0, len(panel)).reshape(-1, len(panel))
        absent[answers.item, panel.searchsorted(answers.rater)] = False
        item, place = np.nonzero(absent)
        rater = panel[place]
    rest = lacking - np.bincount(item, minlength=len(lacking))
    unknown = len(names) + spans(np.zeros_like(rest), rest)
    everyone = Names(
        len(names) + int(rest.max()),
        lambda code: names[code] if code < len(names) else f"(absent rater {code + 1})",
    )
    items = np.append(item, np.arange(len(rest)).repeat(rest))
    return answers.with_unanswered(items, np.append(rater, unknown), everyone)
