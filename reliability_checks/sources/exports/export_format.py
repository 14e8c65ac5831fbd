"""What is known about one tool's export."""

from collections.abc import Callable, Sequence
from typing import Any

from reliability_checks.frozen import Frozen
from reliability_checks.sources.source import InputFile, Request, Source
from reliability_checks.text import fold


class ExportFormat(Frozen):
    open: Callable[[InputFile, Request], Source]
    item: str
    rater: str
    questions: Callable[[Sequence[str]], list[str]]
    """Those of a source's columns that could be the rating."""
    is_its_file: Callable[[str], bool]
    """Whether a file that starts with this text is the tool's."""
    gold: Callable[[str], str | None] = lambda rating: None
    """The column of known answers that would go with a rating column. A file may lack it."""
    zipped: tuple[str, ...] = ()
    """If the tool exports a ZIP, the extensions of the files in it that hold ratings."""
    threads: int = 0
    """How many files to open in the background. Several only pay where Arrow does the parsing."""

    def members(self, file: InputFile) -> list[InputFile]:
        if not self.zipped:
            return [file]
        from reliability_checks.sources.archives import members_of

        return members_of(file, self.zipped)


def starting_with(prefix: str) -> Callable[[Sequence[str]], list[str]]:
    return lambda columns: [column for column in columns if fold(column).startswith(prefix)]


def header_has(*names: str) -> Callable[[str], bool]:
    def is_its_file(head: str) -> bool:
        header = head.partition("\n")[0]
        return not head.startswith(("[", "{")) and all(name in header for name in names)

    return is_its_file


def is_json_with(head: str, *keys: str) -> bool:
    return head.startswith(("[", "{")) and all(f'"{key}"' in head for key in keys)


def choices_as_rating(choices: Any, multi_label: bool) -> Any:
    """A tool's list of choices as a rating: a set, or else its one member or no rating."""
    if multi_label or not isinstance(choices, list) or len(choices) > 1:
        return choices
    return choices[0] if choices else None
