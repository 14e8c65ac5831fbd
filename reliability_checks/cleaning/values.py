"""Each row's value, as the kind of rating parses it, and the count of the rows that have none."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from reliability_checks.cleaning.disguises import refuse_row_of_sums
from reliability_checks.cleaning.rows import RatingRows, known_answer
from reliability_checks.cleaning.spec import CleaningSpec
from reliability_checks.cleaning.unanswered import with_skips_blank
from reliability_checks.codes import Ints
from reliability_checks.config.models import Dataset
from reliability_checks.errors import DataError, listed, quoted
from reliability_checks.findings import Finding
from reliability_checks.frozen import replace
from reliability_checks.kinds.cells import INVALID, MISSING, ParsedRows
from reliability_checks.kinds.log_scale import refuse_without_log
from reliability_checks.sources.column_plan import ColumnPlan
from reliability_checks.text import fold

_SHOWN = 5


def parse_values(
    rows: RatingRows, plan: ColumnPlan, spec: CleaningSpec, control: str | None
) -> tuple[RatingRows, ParsedRows]:
    """Missing and invalid ratings are entered in the ledger, but keep their rows."""
    dataset, gold = plan.dataset, None
    if spec.against_gold and not (gold := dataset.gold or control):
        raise DataError(f"{rows.table.name} has no known answers. Name their column as `gold`.")
    rows, skips = with_skips_blank(rows)
    rows, parsed = _parsed(rows, plan, spec, gold)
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


def _parsed(
    rows: RatingRows, plan: ColumnPlan, spec: CleaningSpec, gold: str | None
) -> tuple[RatingRows, ParsedRows]:
    """The known answers of undelivered items are parsed too, so that they share the scale."""
    if not (gold and rows.joined):
        return rows, spec.kind.parse(rows, plan.dataset, gold)
    joined, key = rows.joined, fold(gold)
    if key in plan.rated and (key := known_answer(key)) not in joined.columns:
        raise DataError(
            f"{quoted(gold)} is both rated and `gold`, so its known answers must be in a joined "
            f"file. The columns of {joined.files} are {listed(joined.headings, 40)}."
        )
    if key not in joined.columns or not (undelivered := joined.undelivered):
        return rows, spec.kind.parse(rows, plan.dataset, key if key in joined.columns else gold)
    with_theirs = replace(joined, codes=np.append(joined.codes, undelivered.items))
    parsed = spec.kind.parse(replace(rows, joined=with_theirs), plan.dataset, key)
    own, theirs = np.split(np.asarray(parsed.gold), [rows.size])
    return rows.with_undelivered(replace(undelivered, gold=theirs)), replace(parsed, gold=own)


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
