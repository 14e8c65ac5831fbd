"""The long table narrowed to the usable ratings of one check."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from reliability_checks.cleaning.faults import refuse_invalid, refuse_words, unowned_ratings
from reliability_checks.cleaning.filters import filtered, of_raters, without_marked
from reliability_checks.cleaning.names import labelled, merged
from reliability_checks.cleaning.rows import RatingRows
from reliability_checks.cleaning.spec import CleaningSpec
from reliability_checks.cleaning.summaries import refuse_verdict_as_rater
from reliability_checks.errors import DataError
from reliability_checks.findings import Finding
from reliability_checks.kinds.parsing import INVALID, MISSING, interpret
from reliability_checks.ratings import Ints, Scale, in_use
from reliability_checks.sources.column import Column
from reliability_checks.sources.column_plan import ColumnPlan
from reliability_checks.text import fold


@dataclass(frozen=True, eq=False)
class Selection:
    long: RatingRows
    """Still with the entries that hold no usable rating."""
    value: Ints
    """For each entry, a code of the scale; negative if it is not to be used."""
    gold: Ints | None
    scale: Scale
    dropped: Mapping[str, int]
    recoded: int
    cautions: tuple[Finding, ...]


def select(long: RatingRows, roles: ColumnPlan, spec: CleaningSpec, rating: str) -> Selection:
    dataset = roles.dataset
    cautions = list(long.cautions)
    control = roles.control(rating, long.table)
    long = _narrowed(long, roles, spec, cautions)
    if control and not spec.against_gold:
        known = long.column(control)
        long = long.without(known.rows_with(~known.is_blank), "control_task")
    columns = [long.rating]
    if spec.against_gold:
        if not (name := dataset.gold or control):
            raise DataError(f"{long.table.name} has no known answers. Name their column as `gold`.")
        columns.append(long.column(name))
    codes, scale, recoded = _meanings(long, columns, roles, spec)
    value = codes[0][long.rating.codes]
    if (unowned := unowned_ratings(long, codes[0], dataset)) is not None:
        value[unowned] = INVALID
    dropped = dict(long.dropped)
    if unowned is not None or codes[0].min(initial=0) < 0:
        for reason, mark in (("missing", MISSING), ("invalid", INVALID)):
            dropped |= {reason: count} if (count := long.count(value == mark)) else {}
        cautions += _losses(long, value, dropped.get("invalid", 0), roles)
    gold = codes[1][columns[1].codes] if len(columns) > 1 else None
    return Selection(long, value, gold, scale, dropped, recoded, tuple(cautions))


def _narrowed(
    long: RatingRows, roles: ColumnPlan, spec: CleaningSpec, cautions: list[Finding]
) -> RatingRows:
    dataset = roles.dataset
    long = without_marked(long)
    if long.rater and not long.anonymous:
        labels = {} if long.rater_is_heading else long.table.value_labels.get(fold(roles.rater), {})
        rater = merged(
            labelled(long.rater, labels),
            case_sensitive=dataset.case_sensitive,
            ordered=not long.rater_is_heading,
        )
        long = replace(long, rater=rater)
    for names in (dataset.raters, spec.raters):
        long = of_raters(long, names, dataset.case_sensitive)
    for where in (dataset.where, dict(spec.where)):
        long = filtered(long, where, roles, cautions)
    is_chosen = dataset.raters or spec.raters or dataset.rater_from
    if dataset.layout == "long" and spec.pools_raters and not is_chosen:
        refuse_verdict_as_rater(long, roles.rater)
    return long


def _meanings(
    long: RatingRows, columns: list[Column], roles: ColumnPlan, spec: CleaningSpec
) -> tuple[list[Ints], Scale, int]:
    """The code of each value of each column on one scale, and how many ratings were recoded."""
    split = len(columns[0].values)

    def locate(code: int) -> str:
        return long.locate_value(columns[code >= split], code - split * (code >= split))

    texts = pa.concat_arrays([column.values for column in columns])
    meanings = interpret(texts, roles.dataset, long.value_labels, locate)
    codes = np.split(meanings.code, [split])[: len(columns)]
    for column, code in zip(columns, codes, strict=True):
        refuse_invalid(long, column, code, roles.dataset)
        if spec.kind.is_ordered:
            refuse_words(long, column, code, meanings)
    scale, usable = meanings.scale, meanings.code >= 0
    # Dropping unused values here spares a pass over every rating. `codes` are views of these.
    meanings.code[usable], scale = in_use(meanings.code[usable], scale)
    if scale.scores is not None and np.isnan(scale.scores).any():
        scale = replace(scale, scores=None)
    recoded = long.rating.rows_with(meanings.recoded[:split])
    return codes, scale, 0 if recoded is None else long.count(recoded)


def _losses(long: RatingRows, value: Ints, invalid: int, roles: ColumnPlan) -> list[Finding]:
    """What a reader would want to know was left out."""
    cautions = []
    if invalid:
        texts = long.rating.take(value == INVALID).distinct().values[:1000].to_pylist()
        cautions.append(
            Finding.of("invalid_dropped", ratings=invalid, examples=texts[:5], more=len(texts[5:]))
        )
    if long.rater and not long.anonymous and value.max() >= 0:
        has_rated = np.zeros(len(long.rater.values), dtype=np.bool_)
        has_rated[long.rater.codes[value >= 0]] = True
        if idle := [long.rater.names[c] for c in np.flatnonzero(~has_rated & ~long.rater.is_blank)]:
            cautions.append(Finding.of("idle_raters", raters=idle[:5], more=len(idle[5:])))
    if (
        roles.dataset.multi_label
        and roles.dataset.layout == "long"
        and not roles.preset
        and (value[long.rating.is_blank[long.rating.codes]] == MISSING).any()
    ):
        cautions.append(Finding.of("empty_cells_are_missing"))
    return cautions
