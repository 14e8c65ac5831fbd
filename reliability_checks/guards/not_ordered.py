"""Rated items that the manifest does not list. Easy ones could be added to pad a delivery."""

from collections.abc import Iterator
from functools import partial

from reliability_checks.cleaning.groups import Group
from reliability_checks.findings import Finding
from reliability_checks.guards.guard import Context, Doubt


def not_ordered(group: Group, context: Context) -> Iterator[Doubt]:
    ratings, is_ordered = group.ratings, group.is_ordered
    if is_ordered is not None and not is_ordered.all():
        yield Doubt(
            "not_ordered",
            Finding.of("items_not_ordered", count=round(ratings.frequency.sum(where=~is_ordered))),
            Finding.of("order_or_remove"),
            partial(ratings.select_items, is_ordered),
        )
