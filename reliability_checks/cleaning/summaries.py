"""Rows and columns of totals or means, which would pass for agreement if read as ratings.

A summary is an item or a rater whose whole heading says so, and whose numbers bear that out.
"""

import re
from collections.abc import Collection, Iterator, Mapping

import numpy as np

from reliability_checks.arrays import byte_offsets, from_numpy, raw_bytes
from reliability_checks.cleaning.rows import RatingRows
from reliability_checks.codes import Floats, Ints, Mask, compact, each_once, each_once_but
from reliability_checks.config.models import Dataset
from reliability_checks.errors import DataError, quoted
from reliability_checks.findings import Finding
from reliability_checks.frozen import Frozen
from reliability_checks.grouped import tally
from reliability_checks.kinds.numbers import counts_in, numbers_in
from reliability_checks.sources.column import Column, combine
from reliability_checks.sources.headings import (
    LONGEST_SUMMARY_HEADING,
    SUMMARY_HEADING,
    Summary,
    summary_in,
    summary_word_in,
)
from reliability_checks.text import fold

MOST_SUMMARIES = 50
"""Where more names than this read as summaries, they are ordinary words."""
_SUMS: tuple[Summary, ...] = ("total", "overall", "all", "count")
_DEVIATIONS: tuple[Summary, ...] = ("sd", "variance")
_EXTREMES: tuple[Summary, ...] = ("min", "max", "range")
_SHOWN = 8


class Numbers(Frozen, eq=False):
    """The number in each row, or NaN, for testing whether some rows sum up others."""

    rows: RatingRows
    values: Floats
    weights: Floats | None = None

    def bear_out(self, summary: Summary, own: Mask, others: Mask, within: Ints) -> bool:
        """Whether each `own` number is that summary of the `others` with the same `within` code."""
        own = own & ~np.isnan(self.values)
        if not own.any():
            return False
        within, used = compact(within, int(within.max()) + 1)
        weights = (
            np.ones(np.count_nonzero(others)) if self.weights is None else self.weights[others]
        )
        tolerance = self.rounding(own) + 1e-9 * np.abs(self.values[own])
        for expected in _summarise(
            summary, within[others], self.values[others], weights, len(used)
        ):
            miss = np.abs(expected[within[own]] - self.values[own])
            # A miss is NaN where there was nothing to sum up.
            if (miss <= tolerance).any() and not (miss > tolerance).any():
                return True
        return False

    def rounding(self, own: Mask) -> float:
        """Half a unit in the last decimal that these cells show."""
        texts = self.rows.cells().texts_of(own)
        decimals = [re.search(r"[.,](\d+)$", text) for text in texts]
        return 0.5 * 0.1 ** max(len(match[1]) if match else 0 for match in decimals)


def without_summaries(rows: RatingRows, dataset: Dataset) -> RatingRows:
    """Drop the summaries, and name them. An item or a label that is only headed as one is doubted.

    In a table of counts, the `rater` column holds the labels.
    """
    are_counts = dataset.layout in ("counts", "table")
    items = _headed_items(rows)
    raters = _headed(rows.rater, dataset.raters) if rows.rater else {}
    if are_counts and rows.rater:
        raters = _sums_of_labels(rows.rater, raters, dataset.categories)
    if dataset.layout == "table":
        items = _sums_of_labels(rows.item, items, dataset.categories)
    if not items and not raters:
        return rows
    read = counts_in if are_counts else numbers_in
    values = read(rows.rating.values, dataset.decimal)[rows.rating.codes]
    is_filled = ~rows.rating.is_blank[rows.rating.codes]

    summary_items: list[int] = []
    usable = is_filled & ~np.isin(rows.rater_codes, [*raters])
    for within in _spans_of_a_total(rows) if items else ():
        numbers = Numbers(rows, values, rows.frequency)
        summary_items += _borne_out(numbers, rows.item.codes, items, usable, within, summary_items)
    is_summary = np.isin(rows.item.codes, summary_items)
    within = same_item(rows)
    usable = is_filled & ~is_summary
    summary_raters = _borne_out(Numbers(rows, values), rows.rater_codes, raters, usable, within, [])
    is_summary |= np.isin(rows.rater_codes, summary_raters)

    other_items = [code for code in items if code not in summary_items]
    if are_counts and rows.rater:
        _refuse_false_totals(rows, rows.rater, raters.keys() - summary_raters)
    if dataset.layout == "table":
        _refuse_false_totals(rows, rows.item, other_items)
    rows = _doubting_items(rows, other_items, np.where(is_summary, np.nan, values))
    names = [rows.item.names[code] for code in summary_items]
    names += [rows.rater.names[code] for code in summary_raters] if rows.rater else []
    if names:
        more = len(names[_SHOWN:])
        rows = rows.noting(Finding.of("summaries_dropped", names=names[:_SHOWN], more=more))
    return rows.without(is_summary, "summary")


def same_item(rows: RatingRows) -> Ints:
    """A code that is shared by the ratings which a column of means would average."""
    return rows.table_rows() if rows.rater_is_heading else rows.per_question(rows.item.codes)


def file_and_rater(rows: RatingRows) -> Ints:
    """A code for each rater's column in each file."""
    return next(_spans_of_a_total(rows))


def _spans_of_a_total(rows: RatingRows) -> Iterator[Ints]:
    """What a row of totals may add up: a rater's ratings in a file, the file's, or the rater's."""
    sizes = np.diff(rows.file_edges())
    file, rater = (
        np.arange(len(sizes), dtype=np.int32).repeat(sizes),
        rows.per_question(rows.rater_codes),
    )
    yield combine([file, rater], [len(sizes), int(rater.max()) + 1])[0]
    yield file
    if len(sizes) > 1:
        yield rater


def _headed(column: Column, vouched_for: Collection[str] = ()) -> dict[int, Summary]:
    """By code, what each name that is a summary's heading claims."""
    # Millions of ids are ruled out by their last byte or their length, far faster than by pattern.
    ends, content = byte_offsets(column.values), raw_bytes(column.values)
    if not len(content):
        return {}
    codes = np.flatnonzero(content[ends[1:] - 1] - ord("0") > 9)
    codes = codes[ends[codes + 1] - ends[codes] <= LONGEST_SUMMARY_HEADING]
    codes = codes[Column(codes, column.values.take(from_numpy(codes))).matching(SUMMARY_HEADING)]
    kept = set(map(fold, vouched_for))
    names = {code: column.names[code] for code in codes.tolist()}
    claims = {code: summary_in(name) for code, name in names.items() if fold(name) not in kept}
    return {code: summary for code, summary in claims.items() if summary}


def _headed_items(rows: RatingRows) -> dict[int, Summary]:
    items = _headed(rows.item)
    if rows.frequency is None or not items:
        return items
    stand_for_several = set(each_once(rows.item.codes[rows.frequency > 1]).tolist())
    return {code: summary for code, summary in items.items() if code not in stand_for_several}


def _sums_of_labels(
    labels: Column, headed: Mapping[int, Summary], declared: Collection[str]
) -> dict[int, Summary]:
    """Labels can only be added up, so among them "average" is a label like any other."""
    kept = set(map(fold, declared))
    return {
        code: summary
        for code, summary in headed.items()
        if summary in _SUMS and fold(labels.names[code]) not in kept
    }


def _borne_out(
    numbers: Numbers,
    owner: Ints,
    headed: Mapping[int, Summary],
    usable: Mask,
    within: Ints,
    known: list[int],
) -> list[int]:
    """Those of the `headed` items or raters, beyond the `known` ones, that sum up the others.

    `owner` is each row's item or rater.
    """
    found = list(known)
    if not 0 < len(headed) <= MOST_SUMMARIES:
        return []
    unheaded = usable & ~np.isin(owner, [*headed])
    for code in sorted(headed, key=lambda code: headed[code] in (*_DEVIATIONS, *_EXTREMES)):
        summary, own = headed[code], usable & (owner == code)
        if code in found or not own.any():
            continue
        # A rater called Max may well give the highest rating throughout.
        is_telling = summary in _DEVIATIONS and numbers.rounding(own) < 0.5
        if summary in (*_DEVIATIONS, *_EXTREMES) and not (found or is_telling):
            continue
        # The mean may also take in a real rater called Max.
        for others in (unheaded, usable & ~np.isin(owner, [code, *found])):
            if _are_several(owner, others, numbers.weights) and numbers.bear_out(
                summary, own, others, within
            ):
                found.append(code)
                break
    return found[len(known) :]


def _are_several(owner: Ints, rows: Mask, weights: Floats | None) -> bool:
    codes = owner[rows]
    return bool((codes != codes[:1]).any() or (weights is not None and (weights[rows] > 1).any()))


def _doubting_items(rows: RatingRows, codes: list[int], values: Floats) -> RatingRows:
    """An item may be called "total", but then its ratings look like those of the other items."""
    codes = [code for code in codes if summary_word_in(rows.item.names[code])]
    if not codes:
        return rows
    is_number, is_headed = ~np.isnan(values), np.isin(rows.item.codes, codes)
    usual = values[is_number & ~is_headed]
    is_odd = (values < usual.min(initial=np.inf)) | (values > usual.max(initial=-np.inf))
    if (usual == np.floor(usual)).all():
        is_odd |= values > np.floor(values)
    is_odd &= is_headed
    for code in each_once(rows.item.codes[is_odd])[:MOST_SUMMARIES]:
        own, name = is_odd & (rows.item.codes == code), quoted(rows.item.names[code])
        rows = rows.objecting(
            own,
            f"{rows.locate(int(np.argmax(own)))}: {name} is headed as a summary but is not that "
            "of the other items, and its numbers are unlike their ratings. Correct it, remove it "
            "or leave it out with `where`; if it is an item, rename it.",
        )
    kept = each_once_but(rows.item.codes[is_number & is_headed], rows.item.codes[is_odd])
    names = [rows.item.names[code] for code in kept[:_SHOWN]]
    return rows.noting(Finding.of("summary_headings_kept", names=names)) if names else rows


def _refuse_false_totals(rows: RatingRows, labels: Column, codes: Collection[int]) -> None:
    for name in (labels.names[code] for code in sorted(codes)):
        if summary_word_in(name):
            raise DataError(
                f"{rows.table.name}: {quoted(name)} is headed as a total, but does not hold the "
                "sums of the other labels. Correct it or remove it; if it is a label, list the "
                "labels as `categories`."
            )


def _summarise(
    summary: Summary, group: Ints, values: Floats, weights: Floats, size: int
) -> Iterator[Floats]:
    """Each thing that this heading may mean, for each of `size` groups; NaN for an empty one."""
    is_number = ~np.isnan(values)
    if summary == "count" or (summary in _SUMS and not is_number.any()):
        yield tally(group, weights, size)
    group, weights = group[is_number], weights[is_number]
    values = values[is_number].clip(-1e140, 1e140)
    count = tally(group, weights, size)
    before = np.cumsum(count) - count
    count[count == 0] = np.nan
    mean = tally(group, weights * values, size) / count
    if summary in _SUMS:
        yield mean * count
    if summary in ("mean", "overall", "all"):
        yield mean
    if summary in _DEVIATIONS:
        squares = tally(group, weights * (values - mean[group]) ** 2, size)
        for variance in (squares / np.maximum(count - 1, 1), squares / count):
            yield variance if summary == "variance" else np.sqrt(variance)
    if summary in ("median", *_EXTREMES):
        order = np.lexsort((values, group))
        ordered, reached = np.append(values[order], np.nan), np.cumsum(weights[order])
        low, under, over, high = (
            ordered[reached.searchsorted(before + rank, side="right")]
            for rank in (0 * count, (count - 1) // 2, count // 2, count - 1)
        )
        yield {"min": low, "max": high, "range": high - low}.get(summary, (under + over) / 2)
