"""Ways to sort a file's columns into panels: for each question, the columns that answer it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import takewhile

import numpy as np

from reliability_checks.frozen import Frozen
from reliability_checks.init.hints import Hint, hint_of, rater_mark, words_in
from reliability_checks.init.profiles import ColumnProfile, Columns, cells_of

_VARYING_PARTS = (
    r"(\d*)$",  # size, size2
    r"(\d+)",  # clip 1 tone
    r"[\W_]([^\W_]+)\W*$",  # tone_of_voice_ann
    r"[^\W_][\W_]+(.*[^\W_])",  # tone_dr_lee
    r"([^\W_]+)[\W_]+[^\W_]",  # ann_tone_of_voice
    r"^(.*[^\W_])[\W_]+[^\W_]",  # dr_lee_tone
    r"^([^\W\d_]+)\d+$",  # ann1, bo1
    r"(?s)(\d+\W+\w.{20,})",  # Question 1: Is this a good answer?
    r"\[(.*)\]$",  # How good is it? [first clip]
)
"""Headings that are alike but for the pattern's group belong to one question."""
_MOST_CENTRES = 12


class Panel(Frozen):
    columns: tuple[ColumnProfile, ...]

    @cached_property
    def affixes(self) -> tuple[str, str]:
        """The whole words and marks that all the headings start with, and end with."""
        parts = [re.findall(r"[^\W\d_]+|\d+|.", each.heading, re.DOTALL) for each in self.columns]
        start = _shared_start(parts)
        end = _shared_start([each[len(start) :][::-1] for each in parts])[::-1]
        return "".join(start), "".join(end)

    @property
    def question(self) -> str:
        """The words that the headings share, less a word such as `rater`."""
        words = words_in(" ".join(self.affixes))
        return " ".join(word for word in words if not rater_mark([word, "1"]))

    @cached_property
    def members(self) -> list[str]:
        """What tells each heading from the others: a rater's name, or in a survey an item's."""
        start, end = self.affixes
        return [each.heading.removeprefix(start).removesuffix(end) for each in self.columns]

    @property
    def is_numbered(self) -> bool:
        return all(len(member) < 2 or member.isdigit() for member in self.members)

    @cached_property
    def hints(self) -> set[Hint]:
        """Those of the members. A bare number or letter takes that of the word before it."""
        if not self.is_numbered:
            return set(map(hint_of, self.members))
        before = "".join(words_in(self.affixes[0])[-1:])
        return {"one_rater" if rater_mark([before, "1"]) else hint_of(before)}

    def other_questions(self, columns: Columns) -> Iterator[Panel]:
        """Among these columns, each set whose headings differ just as this panel's do."""
        by_heading = {each.heading: each for each in columns}
        for heading in by_heading:
            split = heading.rpartition if self.affixes[0] else heading.partition
            start, _, end = split(self.members[0])
            own = [by_heading.get(start + member + end) for member in self.members]
            if all(own):
                yield Panel(tuple(filter(None, own)))


def _shared_start(lists: list[list[str]]) -> list[str]:
    return [
        same[0] for same in takewhile(lambda same: len(set(same)) == 1, zip(*lists, strict=False))
    ]


def groupings(columns: Columns, *, on_one_scale: bool) -> Iterator[list[Panel]]:
    """Each way: by a rater's mark, by some other part of the headings, and all in one.

    Raters' columns are on one scale. Items' columns need not look it, if raters agree well.
    """
    in_grids: set[ColumnProfile] = set()
    for pattern in (None, *_VARYING_PARTS):
        families: dict[tuple[str, ...], list[ColumnProfile]] = {}
        for column in columns:
            if (shared := _without_part(column.heading, pattern)) is not None:
                families.setdefault(shared, []).append(column)
        # A column that is marked as a rater's is one, whatever it holds.
        sift = _largest_on_one_scale if on_one_scale and pattern else list
        panels = [panel for family in families.values() for panel in _panel(sift(family))]
        in_grids.update(c for panel in panels if len(panels) > 1 for c in panel.columns)
        yield panels
    # Several questions by several raters are not one question by many.
    whole = _panel(_largest_on_one_scale(columns) if on_one_scale else columns)
    yield [each for each in whole if set(each.columns) - in_grids]


def _largest_on_one_scale(columns: Columns) -> list[ColumnProfile]:
    centres = columns[:: len(columns) // _MOST_CENTRES + 1]
    groups = ([c for c in columns if c.shares_scale_with(centre)] for centre in centres)
    return max(groups, key=len, default=[])


def _without_part(heading: str, pattern: str | None) -> tuple[str, ...] | None:
    if pattern is None:
        mark = rater_mark(words := words_in(heading))
        return mark and (*words[: mark.start], *words[mark.stop :])
    match = re.search(pattern, heading) if heading else None
    return match and tuple(words_in(f"{heading[: match.start(1)]} {heading[match.end(1) :]}"))


def _panel(columns: Columns) -> Iterator[Panel]:
    # A plain `label` is the first rater's beside `label2`, but else the agreed one. Mark is a name.
    own = [c for c in columns if c.hint != "rating" or words_in(c.heading)[1:] or c.name == "Mark"]
    if len(own) > 1 and Panel(tuple(own)).members[0] != "2":
        columns = own
    if len(columns) > 1 and not _holds_names(columns):
        yield Panel(tuple(columns))


def _holds_names(columns: Columns) -> bool:
    """`annotator1` and `annotator2` may say who rated. Then no row has the same word twice."""
    if any(each.is_numeric or each.holds_lists for each in columns):
        return False
    cells = np.sort(cells_of(columns), axis=1)
    return len(cells) >= 10 and not (cells[:, 1:] == cells[:, :-1]).any()
