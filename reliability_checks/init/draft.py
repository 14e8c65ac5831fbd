"""A proposed dataset and its check, with what the user should know about them."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

from reliability_checks.errors import DataError

Keys = dict[str, Any]


@dataclass(frozen=True)
class Note:
    kind: Literal["fact", "guess", "doubt"]
    """A doubt is about the data itself, and wants a person's eye."""
    key: str
    """The config key that it explains."""
    text: str


@dataclass
class Draft:
    dataset: Keys
    check: Keys = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)
    question: str = ""
    """What was rated, as far as a column's name says."""
    scale: str = ""
    size: str = ""

    def tell(self, key: str, text: str) -> None:
        self.notes.append(Note("fact", key, text))

    def guess(self, key: str, text: str) -> None:
        self.notes.append(Note("guess", key, text))

    def doubt(self, key: str, text: str) -> None:
        self.notes.append(Note("doubt", key, text))


class Unrecognised(DataError):
    """The file can be read, but only its owner can say how. Holds the keys to start from."""

    def __init__(self, message: str, dataset: Keys | None = None) -> None:
        super().__init__(message)
        self.dataset = dataset or {}
