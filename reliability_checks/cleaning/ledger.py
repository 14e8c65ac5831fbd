"""The one count of what was read, used and dropped, from the table down to a result's slice."""

from __future__ import annotations

from collections.abc import Mapping

from reliability_checks.frozen import Frozen, field, replace
from reliability_checks.sources.source import Input


class JoinCount(Frozen):
    """How many different ids a joined file has, and how many of them are among the ratings."""

    file: str
    ids: int
    matched: int


class Ledger(Frozen):
    """A result's `account`. Rows are the file's own; those that remain hold one rating, or many.

    `ratings_read` is always `ratings_used` plus all of `ratings_dropped`.
    """

    inputs: tuple[Input, ...] = ()
    rows_read: int = 0
    rows_dropped: Mapping[str, int] = field(default_factory=dict)
    ratings_read: int = 0
    ratings_used: int = 0
    ratings_dropped: Mapping[str, int] = field(default_factory=dict)
    ratings_recoded: int = 0
    joins: tuple[JoinCount, ...] = ()

    def holding(self, ratings: int) -> Ledger:
        """The ledger once a layout has found this many ratings, besides any that it dropped."""
        read = ratings + sum(self.ratings_dropped.values())
        return replace(self, ratings_read=read, ratings_used=ratings)

    def without_rows(self, rows: int, reason: str) -> Ledger:
        return replace(self, rows_dropped=_added(self.rows_dropped, reason, rows))

    def without_ratings(self, ratings: int, reason: str) -> Ledger:
        dropped = _added(self.ratings_dropped, reason, ratings)
        return replace(self, ratings_used=self.ratings_used - ratings, ratings_dropped=dropped)

    def narrowed(self, used: int, reason: str) -> Ledger:
        """The ledger once only `used` ratings remain, the others being dropped for `reason`."""
        if used >= self.ratings_used:
            return self
        return self.without_ratings(self.ratings_used - used, reason)


def _added(counts: Mapping[str, int], reason: str, more: int) -> Mapping[str, int]:
    return {**counts, reason: counts.get(reason, 0) + more} if more else counts
