"""YAML as lists, mappings and text, with the line of every value.

Scalars stay text, so that `no`, `010` and `1.10` remain the labels that were typed.
"""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from reliability_checks.errors import ConfigError, Problem, quoted

MAX_CONFIG_BYTES = 1 << 20
MAX_NESTING = 20

Location = tuple[str | int, ...]
COMPARISON_HINT = "Write the number alone, such as `min: 0.8`; it means at least that much."
_QUOTING_HINT = "Put quotes around a value that starts with * & ! > or holds `: `."


def read_yaml(text: str, file: str) -> tuple[Any, dict[Location, int], list[Problem]]:
    """The document, its lines, and the faults that did not stop the reading."""
    # A config pasted from a web page has no-break spaces where YAML needs plain ones.
    text = re.sub(r"(?m)(?:^|(?<=[:,-]))[ \xa0]+", lambda spaces: " " * len(spaces[0]), text)
    walk = _Walk(text, file)
    try:
        return walk.document(), walk.lines, walk.problems
    except yaml.MarkedYAMLError as error:
        mark = error.context_mark or error.problem_mark
        line = error.problem_mark.line + 1 if error.problem_mark else None
        start = (
            f" (in what starts on line {mark.line + 1})" if mark and mark.line + 1 != line else ""
        )
        fault = walk.refusal(f"This is not valid YAML: {error.problem}{start}.", line)
    except (yaml.YAMLError, ValueError, OverflowError):
        fault = Problem("This is not YAML text: it holds characters that YAML forbids.", file)
    raise ConfigError(*walk.problems, fault)


class _Walk:
    def __init__(self, text: str, file: str) -> None:
        self._text, self._file = text, file
        self._events: Iterator[Any] = yaml.parse(text, Loader=yaml.BaseLoader)
        self.lines: dict[Location, int] = {}
        self.problems: list[Problem] = []

    def document(self) -> Any:
        documents: list[Any] = []
        for event in self._events:
            if isinstance(event, yaml.DocumentStartEvent):
                value = self._value(next(self._events), ())
                if value and documents:
                    self._stop("A second document starts here. Remove the `---` above.", event)
                documents += [value] if value else []
        return documents[0] if documents else {}

    def refusal(self, message: str, line: int | None) -> Problem:
        written = "".join(self._text.splitlines()[line - 1 : line]) if line else ""
        if re.search(r":\s*(>=?|!=)\s*[\d.]", written):
            return Problem(f"A threshold takes no sign. {COMPARISON_HINT}", self._file, line)
        hint = "Indent with spaces, not tabs." if "\t" in written else _QUOTING_HINT
        return Problem(f"{message} {hint}", self._file, line)

    def _stop(self, message: str, event: Any) -> None:
        raise ConfigError(*self.problems, Problem(message, self._file, event.start_mark.line + 1))

    def _value(self, event: Any, at: Location) -> Any:
        line = event.start_mark.line + 1
        self.lines.setdefault(at, line)
        if event.anchor or event.tag:
            message = "Anchors, aliases and tags are not allowed; share keys through `defaults`."
            raise ConfigError(*self.problems, self.refusal(message, line))
        if len(at) > MAX_NESTING:
            self._stop(f"The config is nested over {MAX_NESTING} levels deep. Flatten it.", event)
        if isinstance(event, yaml.SequenceStartEvent):
            return [self._value(each, (*at, n)) for n, each in enumerate(self._children())]
        if isinstance(event, yaml.MappingStartEvent):
            return self._mapping(at)
        # A "\ud800" escape is no character, and could not be printed.
        return event.value.encode(errors="replace").decode()

    def _children(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _mapping(self, at: Location) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        for event in self._children():
            if not isinstance(event, yaml.ScalarEvent):
                self._stop("A key must be a plain word.", event)
            key, line = self._value(event, at), event.start_mark.line + 1
            if key in mapping:
                message = f"{quoted(key)} is already set on line {self.lines[*at, key]}. Keep one."
                self.problems.append(Problem(message, self._file, line))
            self.lines[*at, key] = line
            mapping[key] = self._value(next(self._events), (*at, key))
        return mapping
