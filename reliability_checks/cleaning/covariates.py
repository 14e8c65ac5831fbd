"""The columns that a mixed model takes beside the rating."""

from dataclasses import replace

import numpy as np

from reliability_checks.cleaning.faults import refuse
from reliability_checks.cleaning.names import labelled
from reliability_checks.cleaning.rows import RatingRows
from reliability_checks.cleaning.spec import CleaningSpec
from reliability_checks.config.models import Dataset
from reliability_checks.kinds.parsing import MISSING, interpret
from reliability_checks.ratings import Covariate, compact
from reliability_checks.sources.column_plan import ColumnPlan
from reliability_checks.text import fold

_STRAY_SHARE = 0.2


def visit_column(long: RatingRows, spec: CleaningSpec, roles: ColumnPlan) -> str | None:
    """The check's `visit`, else a likely column that has no gaps."""
    if spec.visit or not spec.repeated_measures:
        return spec.visit
    present = (
        name for name in roles.visits if long.table.has(name) and fold(name) in long.table.columns
    )
    likely = next((name for name in present if not long.column(name).is_blank.any()), None)
    return next((name for name in spec.fixed_effects or () if fold(name) == likely), likely)


def covariate(long: RatingRows, name: str, dataset: Dataset, *, guessed: bool) -> Covariate:
    """Numeric if every value is a number, else a factor. A `guessed` column is never refused."""
    column = labelled(long.column(name), long.table.value_labels.get(fold(name), {}))
    plain = Dataset(decimal=dataset.decimal, case_sensitive=dataset.case_sensitive)
    meanings = interpret(column.values, plain, {}, lambda code: long.locate_value(column, code))
    if not guessed:
        advice = f"Fill it in, or leave such rows out with `where: {{{name}: {{not: [...]}}}}`."
        absent = column.rows_with(meanings.code <= MISSING)
        refuse(long, column, absent, f"leaves the covariate `{name}` missing", advice)
    code, used = compact(meanings.code % len(meanings.scale), len(meanings.scale))
    scale = meanings.scale.take(used)
    is_word = np.isnan(np.asarray(scale.scores))
    if not guessed and is_word.mean() < _STRAY_SHARE and len(scale) > 10:
        fault = f"is text in the numeric covariate `{name}`"
        refuse(long, column, column.rows_with(is_word[code]), fault, "Correct it.")
    return Covariate(code[column.codes], replace(scale, scores=None) if is_word.any() else scale)
