"""What the user has said about a file, and one way of reading it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

from reliability_checks.frozen import Frozen, asdict, field, replace
from reliability_checks.init.profiles import ColumnProfile, Columns

Keys = dict[str, Any]
"""Keys of a dataset or a check, as a config has them."""
ScaleName = Literal["labels", "grades", "scores"]


class Flags(Frozen):
    """The command line's flags. What they leave out is inferred."""

    item: tuple[str, ...] = ()
    rater: str | None = None
    """The column that names the rater."""
    panels: tuple[tuple[str, ...], ...] = ()
    """With a column per rater: for each question, those columns."""
    rating: tuple[str, ...] = ()
    headings: tuple[str, ...] = ()
    scale: ScaleName | None = None
    keys: Mapping[str, Any] = field(default_factory=dict)
    """Any other dataset keys, from `--set`."""

    def plus(self, more: Flags) -> Flags:
        given = {name: value for name, value in asdict(more).items() if value}
        given["keys"] = {**self.keys, **more.keys}
        return replace(self, **given)

    @property
    def name_a_reading(self) -> bool:
        """Whether they say who rated, so that a reading needs no further evidence."""
        keys = {"layout", "anonymous", "rater_from"}
        return bool(self.rater or self.panels or self.headings or keys & self.keys.keys())


class Note(Frozen):
    """A remark for the terminal, and a comment in the config."""

    kind: Literal["fact", "guess", "doubt"]
    """A doubt is about the data itself, and needs a person's attention."""
    key: str
    """The config key that it explains, if any."""
    text: str


class Question(Frozen):
    """One thing that the raters were asked. It becomes a dataset and a check."""

    name: str
    dataset: Keys
    columns: Columns
    """Those that hold its ratings."""
    check: Keys = field(default_factory=dict)
    """Only the keys that the file's shape calls for, such as `reference`."""


class Reading(Frozen):
    """An account of the whole file: what the items, the raters and the questions are."""

    summary: str
    points: float
    """The evidence for it. A telling heading is worth about 3, and a pattern of values 1 or 2."""
    flags: Flags
    """The flags that select this reading."""
    questions: Sequence[Question]
    item: Columns = ()
    unchecked: Mapping[ColumnProfile, str] = field(default_factory=dict)
    """Why a column gets no check, where its heading does not say."""
    notes: Sequence[Note] = ()


class OpenChoice(Exception):
    """The values allow several answers. Each is a phrase, with the flags that give it."""

    def __init__(self, problem: str, answers: Iterable[tuple[str, Flags]]) -> None:
        super().__init__(problem)
        self.answers = list(answers)
