"""Drawing an audit sample, in which every item of a dataset has the same chance.

Items are taken in the order of the SHA-256 of the seed and their id. So anyone can repeat the
draw, and neither the order of the rows nor a library's random numbers play a part.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from hashlib import sha256
from typing import Any

import numpy as np
import pyarrow as pa

from reliability_checks.cleaning.dataset import load_dataset
from reliability_checks.cleaning.names import labelled_column, merge_spellings
from reliability_checks.cleaning.rows import RatingRows
from reliability_checks.cleaning.spec import CleaningSpec
from reliability_checks.cleaning.text_marks import as_marked_text
from reliability_checks.codes import Ints
from reliability_checks.config.load import Config
from reliability_checks.config.models import Check
from reliability_checks.config.questions import questions_asked
from reliability_checks.errors import DataError, counted
from reliability_checks.frozen import Frozen, replace
from reliability_checks.sources.column import Column, combine
from reliability_checks.sources.column_plan import ColumnPlan
from reliability_checks.sources.paths import find_files
from reliability_checks.text import fold


class Stratum(Frozen):
    key: Mapping[str, str]
    items: int
    drawn: int


class Audit(Frozen):
    id_columns: Sequence[str]
    answer_columns: Sequence[str]
    """For the auditor to fill in."""
    ids: Sequence[Sequence[str]]
    """Of each item, in the order of the draw, and written so that a spreadsheet keeps them."""
    strata: Sequence[Stratum]


def draw_audit(
    config: Config, name: str, supplied: Any, *, size: int, by: Sequence[str], seed: int
) -> Audit:
    """Items that were left unanswered are drawn too, or leaving out hard ones would pay."""
    plan, rows = _listed_rows(config, name, supplied, by)
    item = _with_undelivered(rows.item, rows.undelivered.ids if rows.undelivered else None)
    order = _in_drawing_order(item, seed)
    if size > len(order):
        raise DataError(
            f"{rows.table.name} has {counted(len(order), 'item')}, so {size:,} cannot be drawn. "
            "Lower --size."
        )
    groups = {each: _column(rows, each, labelled_column(rows, each)) for each in by}
    stratum, keys = _strata(item, groups, plan.dataset.case_sensitive)
    sizes = np.bincount(stratum := stratum[order], minlength=len(keys))
    quotas = _in_proportion(sizes, size, seed)
    rank = np.arange(len(order)) - (np.cumsum(sizes) - sizes).repeat(sizes)
    places = np.argsort(stratum, kind="stable")[rank < quotas.repeat(sizes)]
    row_of = np.empty(len(item.values), dtype=np.int64)
    row_of[item.codes] = np.arange(len(item.codes))
    drawn = row_of[order[np.sort(places)]]
    parts = (_column(rows, each, rows.column(each)) for each in plan.item)
    return Audit(
        plan.item,
        [*dict.fromkeys(plan.golds)] or ["gold"],
        [*zip(*(as_marked_text(part, drawn) for part in parts), strict=True)],
        [Stratum(*each) for each in zip(keys, sizes.tolist(), quotas.tolist(), strict=True)],
    )


def _listed_rows(
    config: Config, name: str, supplied: Any, by: Sequence[str]
) -> tuple[ColumnPlan, RatingRows]:
    """The rows that the dataset's own filters keep. No check's filters apply."""
    dataset = config.datasets[name]
    # `join` may already name the audit that is about to be drawn.
    join = dataset.join if by or dataset.where else ()
    dataset = replace(dataset, join=tuple(j for j in join if _has_bytes(j, config)))
    own = [check for check in config.checks if check.dataset == name]
    model = own[0] if own else Check(name="audit", dataset=name, statistic="accuracy", min=0)
    checks = (*own, replace(model, by=tuple(by)))
    asked = questions_asked(checks[-1], dataset)[0]
    spec = CleaningSpec.of(asked.check, asked.dataset)
    spec = replace(spec, raters=(), where=(), against_gold=False, pools_raters=False)
    config = replace(config, datasets={name: dataset}, checks=checks)
    rows = load_dataset(config, name, supplied, lambda share: None).rows(spec)
    plan = ColumnPlan(dataset, checks)
    if rows.frequency is not None or not all(map(rows.has, plan.item)):
        raise DataError(
            f"No column of {rows.table.name} names its items, so an audit could not be joined "
            "to them. Add one, and name it as `item`."
        )
    return plan, rows


def _has_bytes(pattern: str, config: Config) -> bool:
    try:
        return any(file.path.stat().st_size for file in find_files([pattern], config.base))
    except (DataError, OSError):
        return False


def _column(rows: RatingRows, name: str, own: Column) -> Column:
    """A column of the rows, carried on over the undelivered items: blank if they lack it."""
    if (undelivered := rows.undelivered) is None:
        return own
    blank = Column.of(np.zeros_like(undelivered.ids.codes), [""])
    return _with_undelivered(own, undelivered.columns.get(fold(name), blank))


def _with_undelivered(own: Column, more: Column | None) -> Column:
    if more is None:
        return own
    codes = np.append(own.codes, more.codes + len(own.values))
    return Column(codes, pa.concat_arrays([own.values, more.values]))


def _strata(
    item: Column, by: Mapping[str, Column], case_sensitive: bool
) -> tuple[Ints, list[dict[str, str]]]:
    """Each item's stratum, and the strata in name order. An item in several is in the first."""
    if not by:
        return np.zeros(len(item.values), dtype=np.int32), [{}]
    columns = [merge_spellings(each, case_sensitive=case_sensitive) for each in by.values()]
    of_row, examples = combine([c.codes for c in columns], [len(c.values) for c in columns])
    of_item = np.full(len(item.values), len(examples), dtype=np.int32)
    np.minimum.at(of_item, item.codes, of_row)
    return of_item, [{n: c.text(row) for n, c in zip(by, columns, strict=True)} for row in examples]


def _in_drawing_order(item: Column, seed: int) -> Ints:
    """The codes of the items that have an id."""
    is_listed = np.bincount(item.codes, minlength=len(item.values)) > 0
    codes = np.flatnonzero(is_listed & ~item.is_blank)
    digests = (_digest(f"{seed}:{each}") for each in item.values.to_pylist())
    return codes[np.argsort(np.fromiter(digests, np.uint64)[codes])]


def _in_proportion(sizes: Ints, size: int, seed: int) -> Ints:
    """Each stratum's share of the sample, rounded up or down at random so that it is right on
    average. Rounding to the nearest would never draw from a very small stratum."""
    total = int(sizes.sum())
    start = _digest(str(seed)) % total
    return np.diff((np.cumsum(sizes) * size + start) // total, prepend=0)


def _digest(text: str) -> int:
    return int.from_bytes(sha256(text.encode()).digest()[:8])
