"""Repeated measurements, which have a visit and other covariates in place of raters."""

import numpy as np

from reliability_checks.cleaning.duplicates import UsableRows
from reliability_checks.cleaning.names import labelled_column
from reliability_checks.cleaning.rows import RatingRows
from reliability_checks.cleaning.spec import CleaningSpec
from reliability_checks.codes import compact
from reliability_checks.config.models import Dataset
from reliability_checks.config.values import EffectType
from reliability_checks.errors import DataError, quoted
from reliability_checks.frozen import replace
from reliability_checks.kinds.parsing import parse_labels
from reliability_checks.kinds.repeats import Repeats
from reliability_checks.ratings import Covariate
from reliability_checks.sources.column_plan import ColumnPlan
from reliability_checks.text import fold

_STRAY_SHARE = 0.2
"""Where fewer of a covariate's values are words, they are slips in a numeric column."""


def with_covariates(
    rows: RatingRows, usable: UsableRows, plan: ColumnPlan, spec: CleaningSpec
) -> tuple[UsableRows, dict[str, Covariate], str | None]:
    """The measurements without duplicates, their covariates, and the column taken for the visit."""
    rows = rows if usable.row is None else rows.take(usable.row)
    visit, named = spec.visit or _likely_visit(rows, plan, spec), [*spec.fixed_effects, spec.visit]
    for name in spec.fixed_effects:
        if {":", "*"} & set(name) and not rows.has(name):
            raise DataError(
                f"{rows.table.name} has no column {quoted(name)}. An interaction is of two fixed "
                "effects, and both are listed too: [week, arm, 'week:arm']."
            )
    types = dict(spec.effect_types)
    covariates = {
        name: _covariate(rows, name, plan.dataset, types.get(name), guessed=name not in named)
        for name in dict.fromkeys([*named, visit])
        if name
    }
    occasion = covariates[visit].value if visit else None
    if occasion is not None and plan.dataset.replicate:
        replicate = rows.column(plan.dataset.replicate).distinct()
        occasion = occasion.astype(np.int64) * len(replicate.values) + replicate.codes
    repeats = None if occasion is None else Repeats.find(usable.item, occasion, usable.value)
    # If no visit has two different values, a repeat is a row given twice; otherwise a replicate.
    if repeats is None or repeats.conflicts.any():
        return usable, covariates, visit
    kept = {name: replace(c, value=c.value[repeats.first]) for name, c in covariates.items()}
    return usable.take(repeats.first), kept, visit


def _likely_visit(rows: RatingRows, plan: ColumnPlan, spec: CleaningSpec) -> str | None:
    """The first column that is named like a visit and has no gaps."""
    present = filter(rows.has, plan.visits)
    likely = next((name for name in present if not rows.column(name).is_blank.any()), None)
    return next((name for name in spec.fixed_effects if fold(name) == likely), likely)


def _covariate(
    rows: RatingRows, name: str, dataset: Dataset, declared: EffectType | None, *, guessed: bool
) -> Covariate:
    """Numeric if every value is a number, else a factor. A `guessed` column is never refused."""
    if declared is None and fold(name) in rows.table.categorical:
        declared = "factor"
    cells = rows.as_cells(labelled_column(rows, name))
    plain = Dataset(decimal=dataset.decimal, case_sensitive=dataset.case_sensitive)
    parsed = parse_labels(cells.texts, plain, {}, cells.locate_text)
    if not guessed:
        advice = f"Fill it in, or leave such rows out with `where: {{{name}: {{not: [...]}}}}`."
        cells.refuse_texts(parsed.code < 0, f"leaves the covariate `{name}` missing", advice)
    code, used = compact(parsed.code % len(parsed.scale), len(parsed.scale))
    scale = parsed.scale.take(used)
    is_word = np.isnan(np.asarray(scale.scores))
    looks_numeric = is_word.mean() < _STRAY_SHARE and len(scale) > 10
    if declared == "number" or (looks_numeric and not declared and not guessed):
        fault = f"is text in the numeric covariate `{name}`"
        cells.refuse_texts(is_word[code], fault, "Correct it.")
    scale = replace(scale, scores=None) if is_word.any() else scale
    return Covariate(code[cells.codes], scale, declared)
