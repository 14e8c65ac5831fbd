"""A rating that is one label."""

from reliability_checks.kinds.kind import RatingKind


class Labels(RatingKind):
    """Labels with no order."""

    name = "labels"


class Grades(RatingKind):
    """Labels in an order, such as the steps of a Likert scale. A consensus is still a vote."""

    name = "grades"
    is_ordered = True
