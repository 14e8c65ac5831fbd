"""Rows and columns of totals or means. Read as ratings, they would pass for agreement."""

import re
from collections.abc import Collection, Iterator

import numpy as np

from reliability_checks.arrays import byte_offsets, raw_bytes
from reliability_checks.cleaning.rows import RatingRows
from reliability_checks.config.models import Dataset
from reliability_checks.errors import DataError, quoted
from reliability_checks.findings import Finding
from reliability_checks.grouped import tally
from reliability_checks.kinds.numbers import counts_in, numbers_in
from reliability_checks.ratings import Floats, Ints, Mask, compact, run_starts
from reliability_checks.sources.column import Column, combine
from reliability_checks.text import fold

_TOTAL = "(grand|sub|row|col)?(totals?|sums?)|summe|gesamt|somme|suma|totale|totaal|overall"
_CENTRE = "(row|col)?means?|averages?|avg|median|mittelwert|durchschnitt|moyenne|promedio|m[eé]dia"
_SURE_HEADING = f"(^|[^a-z0-9])({_TOTAL}|{_CENTRE})($|[^a-z0-9])"
_BARE_HEADING = f"((grand|overall) )?({_TOTAL}|{_CENTRE})(.(scores?|ratings?))?[.:]?"
_SPREAD = r"^(sd|std|stdev|std\. dev|var|variance|min|max|minimum|maximum|range)[.:]?$"
"""These may be a person's name or initials, so they count only beside a total or a mean."""
SUMMARY_HEADING = f"{_SURE_HEADING}|{_SPREAD}|^(all|count|n)[.:]?$"
_NUMBERED = r"[-_#][a-z]?\d+$"
"""Such a name is an id, as `mean-17` is, whatever word it holds."""
_VERDICT = "majority|consensus|adjudicated|reconciled|resolved|final|gold|truth"
_VERDICT_HEADING = f"(^|[^a-z0-9])({_VERDICT})($|[^a-z0-9])"
VERDICT_NAME = f"^(ground.?)?({_VERDICT})(.?(vote|label|standard))?$"
_STALE = 0.25
"""How far off, as a share, a total or mean may be after ratings were added or corrected."""
_ALL_ITEMS_SEARCHED = 50_000
_FOOTER = 1000
MOST_CANDIDATES = 50


def without_summaries(long: RatingRows, dataset: Dataset) -> RatingRows:
    """Drop each item and rater that is headed as a summary of the others, and is one."""
    are_counts = dataset.layout in ("counts", "table")
    keep = dataset.categories if are_counts else dataset.raters
    items = _headed_items(long)
    if long.frequency is not None:
        # An item that stands for several is no total.
        several = np.isin(items, long.item.codes[long.frequency > 1])
        items = [code for code, is_many in zip(items, several, strict=True) if not is_many]
    raters = _headed(long.rater, keep) if long.rater else []
    # Nobody averages over labels, so there "average" is a label.
    if are_counts and long.rater:
        raters = _totals(long.rater, raters, keep)
        items = _totals(long.item, items, keep) if dataset.layout == "table" else items
    if not items and not raters:
        return long
    read = counts_in if are_counts else numbers_in
    numbers = read(long.rating.values, dataset.decimal)[long.rating.codes]
    rater = long.rater.codes if long.rater else np.zeros(long.size, dtype=np.int32)
    summary = np.zeros(long.size, dtype=np.bool_)
    if items:
        block = _blocks(long)
        within = combine([block, rater], [int(block.max()) + 1, int(rater.max()) + 1])[0]
        for cross in (within, block, rater):
            summary |= _summaries(long, long.item, items, cross, numbers, np.isin(rater, raters))
    if long.rater and raters:
        cross = long.table_rows() if long.rater_is_heading else long.item.codes
        summary |= _summaries(long, long.rater, raters, cross, numbers, summary)
    lines = [(long.item, items, rater)]
    # A wide file's doubtful column is refused instead, since listing the raters settles it.
    if long.rater and dataset.layout != "wide":
        lines.append((long.rater, raters, long.item.codes))
    for line, codes, cross in lines:
        for code in _stale(line, codes, cross, np.where(summary, np.nan, numbers)):
            summary |= line.codes == code
            long = long.noting(Finding.of("summaries_dropped", names=[line.names[code]], more=0))
    return long.without(summary, "summary")


def _totals(line: Column, codes: list[int], labels: Collection[str]) -> list[int]:
    names = {code: fold(line.names[code]) for code in codes}
    return [
        code
        for code, name in names.items()
        if name not in map(fold, labels) and not re.search(f"{_CENTRE}|{_SPREAD}", name)
    ]


def _stale(line: Column, candidates: list[int], cross: Ints, numbers: Floats) -> Iterator[int]:
    """Lines headed as a total or mean that are near to one throughout, and unlike any other."""
    known, size = ~np.isnan(numbers), int(cross.max()) + 1
    candidates = [c for c in candidates if re.search(_SURE_HEADING, fold(line.names[c]))]
    others = known & ~np.isin(line.codes, candidates)
    count, total = np.bincount(cross, others, size), tally(cross[others], numbers[others], size)
    for code in candidates:
        name = fold(line.names[code])
        own = known & (line.codes == code) & (count >= 2)[cross]
        if not re.fullmatch(_BARE_HEADING, name) or own.sum() < 2:
            continue
        expected = total[cross[own]] / (count[cross[own]] if re.search(_CENTRE, name) else 1)
        is_near = np.abs(numbers[own] - expected) <= _STALE * np.abs(expected)
        if is_near.mean() >= 0.9 and not np.isin(numbers[own], numbers[others]).all():
            yield code


def refuse_derived_raters(long: RatingRows) -> None:
    """A column that is headed as made from the others is not safe to take for a rater."""
    names = list(long.rater.names) if long.rater else []
    headed = [n for n in names if re.search(f"{_SURE_HEADING}|{_VERDICT_HEADING}", fold(n))]
    # Where every column is so headed, the word describes the score.
    if len(names) > max(2, len(headed)) and headed:
        raise DataError(
            f"{long.table.name}: column {quoted(headed[0])} is headed as if it came from the other "
            "columns, but is not their total or mean. List the raters' columns as `raters`."
        )


def refuse_verdict_as_rater(long: RatingRows, column: str) -> None:
    """The agreed answer, filed among the ratings, agrees with those that it was made from."""
    if long.rater is None or len(long.rater.values) <= 2:
        return
    for code in np.flatnonzero(long.rater.matching(VERDICT_NAME)):
        name = quoted(long.rater.names[code])
        raise DataError(
            f"{long.locate_value(long.rater, int(code))}: the rater {name} is named like an agreed "
            f"answer, which would inflate agreement. Leave it out with `where: {{{column}: "
            f"{{not: [{name}]}}}}`, make it the `reference`, or list the real `raters`."
        )


def _headed(column: Column, keep: Collection[str] = ()) -> list[int]:
    kept = set(map(fold, keep))
    codes = np.flatnonzero(column.matching(SUMMARY_HEADING)).tolist()
    # Sentences may be items, and may hold such a word. The shortest names are the likeliest.
    codes.sort(key=lambda code: len(column.names[code]))
    names = {code: fold(column.names[code]) for code in codes[:MOST_CANDIDATES]}
    is_series = sum(bool(re.search(_NUMBERED, name)) for name in names.values()) > 2
    return [
        code
        for code, name in names.items()
        if name not in kept and not (is_series and re.search(_NUMBERED, name))
    ]


def _headed_items(long: RatingRows) -> list[int]:
    if _are_numbered(long.item):
        return []
    if len(long.item.values) <= _ALL_ITEMS_SEARCHED:
        return _headed(long.item)
    # Searching millions of ids would slow every clean file, and totals come first or last.
    edges = (
        np.array([0, long.size])
        if len(long.table.parts) + len(long.table.breaks) == 1
        else np.append(run_starts(_blocks(long)), long.size)
    )
    near = np.unique((edges[:, None] + np.arange(-_FOOTER, _FOOTER)).clip(0, long.size - 1))
    codes = np.unique(long.item.codes[near])
    return [int(codes[at]) for at in _headed(long.item.take(near))]


def _are_numbered(items: Column) -> bool:
    """Ids of one length that all end in a digit are a series, with no heading among them."""
    ends = byte_offsets(items.values)
    width = int(ends[1] - ends[0]) if len(ends) > 1 else 0
    if not width or not np.array_equal(ends[1:] - width, ends[:-1]):
        return False
    last = raw_bytes(items.values)[ends[1] - 1 : ends[-1] : width]
    return bool((last - ord("0") <= 9).all())


def _blocks(long: RatingRows) -> Ints:
    """For each entry, which of the files it came from; each may have totals of its own."""
    table = long.table
    starts = sorted([*(part.start for part in table.parts), *table.breaks])
    return np.searchsorted(starts, table.positions()[long.table_rows()], side="right")


def _summaries(
    long: RatingRows,
    line: Column,
    candidates: list[int],
    cross: Ints,
    numbers: Floats,
    ignored: Mask,
) -> Mask:
    """The entries of those `candidates` that, in each `cross`, sum up the other lines' entries."""
    usable = ~long.rating.is_blank[long.rating.codes] & ~ignored
    headed = np.isin(line.codes, candidates)
    cross, crosses = compact(cross, int(cross.max()) + 1)
    weight = np.ones(long.size) if long.frequency is None or line is long.rater else long.frequency
    found: list[int] = []
    sure = [c for c in candidates if re.search(_SURE_HEADING, line.names[c], re.IGNORECASE)]
    for code in [*sure, *(code for code in candidates if code not in sure)]:
        own = usable & (line.codes == code) & ~np.isnan(numbers)
        name = fold(line.names[code])
        if not own.any():
            continue
        rounding = _rounding(long.rating.take(own))
        # A row that equals the standard deviations to a decimal place is no coincidence.
        is_telling = line is long.item and rounding < 0.5 and name.startswith(("s", "v"))
        if re.search(_SPREAD, name) and not (found or is_telling):
            continue
        tolerance = rounding + 1e-9 * np.abs(numbers[own])
        # "Average" may be a category that the total includes.
        for others in (usable & ~headed, usable & ~np.isin(line.codes, [code, *found])):
            lines = len(compact(line.codes[others], len(line.values))[1])
            if max(lines, weight[others].max(initial=0)) < 2:
                continue
            aggregates = _aggregates(
                name, cross[others], numbers[others], weight[others], len(crosses)
            )
            misses = (np.abs(each[cross[own]] - numbers[own]) for each in aggregates)
            if any(not (miss > tolerance).any() and (miss <= tolerance).any() for miss in misses):
                found.append(code)
                break
    return np.isin(line.codes, found)


def _rounding(cells: Column) -> float:
    """Half a unit in the last decimal that these cells show."""
    decimals = [re.search(r"[.,](\d+)$", text) for text in cells.values[:1000].to_pylist()]
    return 0.5 * 0.1 ** max(len(match[1]) if match else 0 for match in decimals)


def _aggregates(
    name: str, cross: Ints, numbers: Floats, weight: Floats, size: int
) -> Iterator[Floats]:
    """What a line of this name might hold for each cross; NaN where there is nothing to sum up."""
    is_spread, is_centre = re.search(_SPREAD, name), re.search(_CENTRE, name)
    is_total = not (is_spread or is_centre)
    known = ~np.isnan(numbers)
    if is_total and (name.startswith(("n", "count")) or not known.any()):
        yield tally(cross, weight, size)
    cross, numbers, weight = cross[known], numbers[known].clip(-1e140, 1e140), weight[known]
    count = tally(cross, weight, size)
    before = np.cumsum(count) - count
    count[count == 0] = np.nan
    mean = tally(cross, weight * numbers, size) / count
    if is_total:
        yield mean * count
    if is_centre or "all" in name:
        yield mean
    if is_total:
        return
    order = np.lexsort((numbers, cross))
    ordered, reached = np.append(numbers[order], np.nan), np.cumsum(weight[order])
    low, under, over, high = (
        ordered[reached.searchsorted(before + place, side="right")]
        for place in (0 * count, (count - 1) // 2, count // 2, count - 1)
    )
    if is_centre:
        yield (under + over) / 2
        return
    yield from (low, high, high - low)
    squares = tally(cross, weight * (numbers - mean[cross]) ** 2, size)
    for variance in (squares / np.maximum(count - 1, 1), squares / count):
        yield from (variance, np.sqrt(variance))
