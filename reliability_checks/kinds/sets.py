"""A rating that is a set of labels, possibly empty."""

import numpy as np

from reliability_checks.kinds.kind import RatingKind, rows_by_value
from reliability_checks.ratings import Ints, Ratings
from reliability_checks.text import natural_order


class LabelSets(RatingKind):
    name = "sets"

    def rows_by_label(self, ratings: Ratings) -> dict[str, Ints]:
        parts: dict[str, list[Ints]] = {label: [ratings.item[:0]] for label in self.categories}
        for members, rows in zip(ratings.scale.sets or (), rows_by_value(ratings), strict=False):
            for label in members:
                parts.setdefault(label, []).append(rows)
        labels = parts if self.categories else sorted(parts, key=natural_order)
        return {label: np.sort(np.concatenate(parts[label])) for label in labels}
