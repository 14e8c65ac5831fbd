"""Each row's value, as the kind of rating parses it, and the count of the rows that have none."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from reliability_checks.cleaning.disguises import refuse_row_of_sums
from reliability_checks.cleaning.rows import RatingRows
from reliability_checks.cleaning.spec import CleaningSpec
from reliability_checks.cleaning.unanswered import with_skips_blank
from reliability_checks.config.models import Dataset
from reliability_checks.errors import DataError
from reliability_checks.findings import Finding
from reliability_checks.kinds.cells import INVALID, MISSING, ParsedRows
from reliability_checks.kinds.log_scale import refuse_without_log
from reliability_checks.ratings import Ints
from reliability_checks.sources.column_plan import ColumnPlan

_SHOWN = 5


def parse_values(
    rows: RatingRows, plan: ColumnPlan, spec: CleaningSpec, control: str | None
) -> tuple[RatingRows, ParsedRows]:
    """Missing and invalid ratings are entered in the ledger, but keep their rows."""
    dataset, gold = plan.dataset, None
    if spec.against_gold and not (gold := dataset.gold or control):
        raise DataError(f"{rows.table.name} has no known answers. Name their column as `gold`.")
    rows, skips = with_skips_blank(rows)
    parsed = spec.kind.parse(rows, dataset, gold)
    value, ledger = parsed.value, replace(rows.ledger, ratings_recoded=parsed.recoded)
    for reason, is_skipped in skips.items():
        value[is_skipped] = MISSING
        ledger = ledger.without_ratings(rows.count(is_skipped), reason)
    _invalidate_unowned(rows, value, dataset)
    if spec.transform:
        refuse_without_log(rows, parsed, gold)
    if parsed.scale.scores is not None and not parsed.scale.declared:
        refuse_row_of_sums(rows, value, parsed.scale.scores)
    if value.min(initial=0) < 0:
        invalid = rows.count(value == INVALID)
        blank = rows.count(value == MISSING) - sum(map(rows.count, skips.values()))
        ledger = ledger.without_ratings(blank, "missing")
        ledger = ledger.without_ratings(invalid, "invalid")
        rows = rows.noting(*_losses(rows, value, invalid))
    return replace(rows, ledger=ledger).noting(*parsed.findings), parsed


def _invalidate_unowned(rows: RatingRows, value: Ints, dataset: Dataset) -> None:
    """Mark each rating with no item or no rater as INVALID, if such ratings may be dropped."""
    for role, column in (("item", rows.item), ("rater", rows.rater)):
        unowned = column.rows_with(column.is_blank) if column else None
        if unowned is None:
            continue
        unowned &= value != MISSING
        if dataset.invalid != "drop":
            advice = (
                f"Fill in the {role} everywhere, remove rows of totals, or set `invalid: drop`."
            )
            rows.cells().refuse_rows(unowned, f"is a rating with no {role}", advice)
        value[unowned] = INVALID


def _losses(rows: RatingRows, value: Ints, invalid: int) -> Iterator[Finding]:
    if invalid:
        texts = rows.cells().texts_of(value == INVALID)
        shown, more = texts[:_SHOWN], len(texts[_SHOWN:])
        yield Finding.of("invalid_dropped", ratings=invalid, examples=shown, more=more)
    if rows.rater and not rows.anonymous and value.max() >= 0:
        is_idle = ~rows.rater.is_blank
        is_idle[rows.rater.codes[value >= 0]] = False
        if idle := [rows.rater.names[code] for code in np.flatnonzero(is_idle)]:
            yield Finding.of("idle_raters", raters=idle[:_SHOWN], more=len(idle[_SHOWN:]))
