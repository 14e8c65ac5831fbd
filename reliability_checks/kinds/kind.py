"""What every kind of rating can do. Code outside this package asks the kind, and never tests it."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import pairwise
from typing import ClassVar

import numpy as np
import pyarrow as pa

from reliability_checks.arrays import from_strings
from reliability_checks.codes import Ints, Mask, stable_order
from reliability_checks.config.models import Dataset
from reliability_checks.errors import DataError
from reliability_checks.frozen import Frozen, replace
from reliability_checks.grouped import Cells
from reliability_checks.kinds.cells import ParsedRows, Rows
from reliability_checks.kinds.consensus import Matches, against_majority
from reliability_checks.kinds.distances import Distance
from reliability_checks.kinds.metrics import distance_for
from reliability_checks.kinds.numbers import numbers_in
from reliability_checks.kinds.overlap import Overlap, one_label, shared_members, whole_ratings
from reliability_checks.kinds.parsing import (
    Locate,
    ParsedTexts,
    parse_labels,
    refuse_invalid,
    refuse_words,
)
from reliability_checks.kinds.repeats import Merged, Repeats
from reliability_checks.ratings import Names, Ratings, Scale, in_use
from reliability_checks.stats.catalog import KindName, Metric
from reliability_checks.text import in_name_order


class RatingKind(Frozen):
    """The defaults suit a rating that is one value of a scale."""

    metric: Metric
    categories: tuple[str, ...] = ()

    name: ClassVar[KindName]
    is_ordered: ClassVar[bool] = False
    """Whether every value has a score, so that a rater can be harsh or lenient."""
    are_amounts: ClassVar[bool] = False
    """Whether the difference of two ratings is a quantity in its own right."""
    for_any_raters: ClassVar[str] = "fleiss_kappa or krippendorff_alpha"
    for_anonymous_raters: ClassVar[str] = "fleiss_kappa or krippendorff_alpha"
    """The statistics to suggest when a check's own does not suit the panel."""
    cells_are_lists: ClassVar[bool] = False
    """Whether one rating is itself written as a list."""
    has_vocabulary: ClassVar[bool] = True
    """Whether each value is known by its label. If not, there may be as many as ratings."""
    are_placed: ClassVar[bool] = False
    """Whether labels lie at places in an item, so that they can be missed, moved and drawn."""
    duplicates_advice: ClassVar[str] = "Set `duplicates` to first, last or mean"
    """What to do about rows that `merge` does not settle."""

    def parse(self, rows: Rows, dataset: Dataset, gold: str | None) -> ParsedRows:
        """Each row's value, and on the same scale its known answer in the column `gold`."""
        columns = [rows.cells(), *([rows.cells(gold)] if gold else [])]
        n_texts = len(columns[0].texts)

        def locate(code: int) -> str:
            is_gold = code >= n_texts
            return columns[is_gold].locate_text(code - n_texts * is_gold)

        texts = pa.concat_arrays([cells.texts for cells in columns])
        parsed = self.parse_texts(texts, dataset, rows.value_labels, locate)
        for cells, code in zip(columns, np.split(parsed.code, [n_texts]), strict=False):
            refuse_invalid(cells, code, dataset)
            if self.is_ordered:
                refuse_words(cells, code, parsed.scale, dataset)
        # Dropping unused values among the texts spares a pass over every rating.
        code, is_usable = parsed.code, parsed.code >= 0
        code[is_usable], scale = in_use(code[is_usable], parsed.scale)
        if scale.scores is not None and np.isnan(scale.scores).any():
            scale = replace(scale, scores=None)
        ratings, is_recoded = columns[0], parsed.recoded[:n_texts]
        return ParsedRows(
            code[ratings.codes],
            code[n_texts:][columns[1].codes] if gold else None,
            scale,
            ratings.count(is_recoded[ratings.codes]) if is_recoded.any() else 0,
        )

    def parse_texts(
        self, texts: pa.Array, dataset: Dataset, value_labels: Mapping[str, str], locate: Locate
    ) -> ParsedTexts:
        return parse_labels(texts, dataset, value_labels, locate)

    def merge(self, repeats: Repeats, scale: Scale, policy: str) -> Merged | None:
        """One rating from each run of a rater's rows; None if they differ and `policy` is error."""
        if policy in ("first", "last") or not repeats.conflicts.any():
            return repeats.keeping(repeats.ends - 1 if policy == "last" else repeats.starts, scale)
        if policy != "mean":
            return None
        if scale.scores is None or (
            scale.declared and np.isnan(numbers_in(from_strings([*scale.labels]))).any()
        ):
            raise DataError("`duplicates: mean` needs numbers. For labels, use first or last.")
        scores, value = np.unique(repeats.means(scale.scores), return_inverse=True)
        return Merged(repeats.first, value, Scale.of_numbers(scores))

    def distance(self, ratings: Ratings) -> Distance:
        return distance_for(ratings, self.metric)

    def consensus(self, ratings: Ratings, judged: Mask, votes: Mask) -> Matches:
        """Each `judged` rating beside what the item's other voting ratings come to."""
        return against_majority(ratings, judged, votes)

    def wrong_answers(self, scale: Scale, expected: Ints) -> Ints:
        """For each expected value, the one of this scale that is as wrong as any can be."""
        if isinstance(self.metric, tuple):
            furthest: Ints = np.argmax(self.metric, axis=1)[expected]
            return furthest
        if self.is_ordered and (scores := scale.scores) is not None:
            is_high = scores[expected] > scores.min() / 2 + scores.max() / 2
            return np.where(is_high, scores.argmin(), scores.argmax())
        return np.where(expected == 0, 1, 0)

    def members(self, scale: Scale) -> tuple[Names, Cells] | None:
        """If a value holds several labels: all those labels, and the ones in each value."""
        return None

    def labels(self, scale: Scale) -> list[str]:
        """Every label that is declared or in use."""
        members = self.members(scale)
        return [*self.categories, *members[0]] if members else [*scale.labels]

    def overlap(self, ratings: Ratings) -> Overlap:
        """The counts behind recall, precision and F1."""
        if ratings.scale.is_yes_or_no:
            return one_label(ratings)
        if members := self.members(ratings.scale):
            return shared_members(ratings, members[1], len(members[0]))
        return whole_ratings(ratings)

    def has_fractions(self, ratings: Ratings) -> bool:
        """For ratings that are made of numbers: whether any of those is not whole."""
        return bool((ratings.scores % 1).any())

    def answers_per_rating(self, scale: Scale, values: Ints) -> float:
        """How many things two raters must each get alike, on average, to give such a rating."""
        return 1.0

    def unrelated(self, ratings: Ratings) -> float | None:
        """Where chance has no model: the F1 of ratings that are of different items."""
        return None

    def rows_by_label(self, ratings: Ratings) -> dict[str, Ints]:
        """For one label against the rest: the ascending rows that have each label."""
        scale, rows = ratings.scale, rows_by_value(ratings)
        codes = range(len(scale)) if scale.scores is not None else in_name_order(scale.labels)
        return {scale.labels[code]: rows[code] for code in codes}

    def one_label(self, ratings: Ratings, label: str, rows: Ints) -> Ratings:
        """The same ratings, as far as they are about this label, which these `rows` have."""
        value = np.ones_like(ratings.value)
        value[rows] = 0
        return ratings.with_values(value, Scale.yes_or_no(label))


def rows_by_value(ratings: Ratings) -> list[Ints]:
    ends = np.bincount(ratings.value, minlength=len(ratings.scale)).cumsum().tolist()
    rows = stable_order(ratings.value)
    return [rows[start:end] for start, end in pairwise([0, *ends])]
