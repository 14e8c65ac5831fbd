"""The record of what was read, used and dropped, by which someone else can reproduce a result."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

from reliability_checks.sources.source import Input


@dataclass(frozen=True)
class Ledger:
    """Rows are the file's own. The rows that remain hold the ratings: one each, or many.

    `ratings_read` is always `ratings_used` plus all of `ratings_dropped`.
    """

    inputs: tuple[Input, ...]
    rows_read: int
    rows_dropped: Mapping[str, int]
    ratings_read: int
    ratings_used: int
    ratings_dropped: Mapping[str, int]
    ratings_recoded: int

    def narrowed(self, used: int, reason: str) -> Ledger:
        """The account once only `used` ratings remain, the others being dropped for `reason`."""
        if used >= self.ratings_used:
            return self
        dropped = {**self.ratings_dropped, reason: self.ratings_used - used}
        return replace(self, ratings_used=used, ratings_dropped=dropped)
