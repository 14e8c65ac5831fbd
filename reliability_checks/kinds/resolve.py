"""The table of kinds, and the one place where a check's kind is made."""

from reliability_checks.config.models import Check, Dataset
from reliability_checks.kinds.kind import RatingKind
from reliability_checks.kinds.labels import Grades, Labels
from reliability_checks.kinds.scores import Scores
from reliability_checks.kinds.sets import LabelSets

KINDS = {kind.name: kind for kind in (Labels, Grades, Scores, LabelSets)}


def kind_of(check: Check, dataset: Dataset) -> RatingKind:
    if (name := check.kind_in(dataset)) is None:
        raise TypeError("the config's rules refuse a statistic that does not suit the ratings")
    if name == "regions":
        from reliability_checks.kinds.regions.kind import MarkedRegions

        return MarkedRegions(check.metric, dataset.categories, check.options_in(dataset).get("iou"))
    return KINDS[name](check.metric, dataset.categories)
