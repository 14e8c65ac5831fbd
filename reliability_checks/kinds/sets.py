"""A rating that is a set of labels, possibly empty."""

import numpy as np

from reliability_checks.grouped import Cells
from reliability_checks.kinds.kind import RatingKind, rows_by_value
from reliability_checks.ratings import Ints, Names, Ratings, Scale
from reliability_checks.text import natural_order


class LabelSets(RatingKind):
    name = "sets"

    def members(self, scale: Scale) -> tuple[Names, Cells] | None:
        if scale.sets is None:
            return None  # One label against the rest is a plain yes or no.
        names = sorted(set().union(*scale.sets))
        code = {name: place for place, name in enumerate(names)}
        sizes = np.array([len(members) for members in scale.sets])
        label = np.array([code[name] for members in scale.sets for name in members], dtype=np.intp)
        return Names.of(names), Cells(label, np.cumsum(sizes) - sizes, sizes)

    def rows_by_label(self, ratings: Ratings) -> dict[str, Ints]:
        parts: dict[str, list[Ints]] = {label: [ratings.item[:0]] for label in self.categories}
        for members, rows in zip(ratings.scale.sets or (), rows_by_value(ratings), strict=False):
            for label in members:
                parts.setdefault(label, []).append(rows)
        labels = parts if self.categories else sorted(parts, key=natural_order)
        return {label: np.sort(np.concatenate(parts[label])) for label in labels}
