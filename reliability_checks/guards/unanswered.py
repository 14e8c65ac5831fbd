"""Ratings that were not given. Raters who pass over the hard items agree better on the rest."""

from collections.abc import Iterator

from reliability_checks.cleaning.groups import Group
from reliability_checks.findings import Finding
from reliability_checks.guards.guard import Context, Doubt


def unanswered(group: Group, context: Context) -> Iterator[Doubt]:
    if gaps := group.unanswered:
        yield Doubt(
            "unanswered",
            Finding.of("unanswered", count=gaps.count, asked=gaps.asked, item=gaps.first_item),
            Finding.of("answer_them"),
            gaps.as_asked,
        )
