"""The flags that say how to read a file that has no config, and asking what they leave open."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from reliability_checks.entry.console import show_aside
from reliability_checks.errors import ConfigError, DataError, quoted

if TYPE_CHECKING:
    from reliability_checks.init.choice import Undecided
    from reliability_checks.init.proposal import Proposal
    from reliability_checks.init.reading import Flags

_OPTIONS = (
    click.option(
        "--item",
        multiple=True,
        metavar="COLUMN",
        help="The column that names the item. Repeat it if that takes several.",
    ),
    click.option(
        "--rater",
        multiple=True,
        metavar="COLUMN",
        help="The column that names the rater. With a column per rater, list them as A,B,C, and "
        "repeat the flag for each question.",
    ),
    click.option(
        "--rating",
        multiple=True,
        metavar="COLUMN",
        help="The column that holds the ratings. Repeat it for each question.",
    ),
    click.option(
        "--headings",
        multiple=True,
        metavar="TEMPLATE",
        help="The headings that hold ratings, such as 'Clip {item}' or '{question}_{rater}'.",
    ),
    click.option(
        "--scale",
        type=click.Choice(["labels", "grades", "scores"]),
        help="Labels have no order, grades have an order, and scores are amounts.",
    ),
    click.option(
        "--set",
        "keys",
        multiple=True,
        metavar="KEY=VALUE",
        help="Any other dataset key, such as sheet=Data or duplicates=last.",
    ),
)


def reading_flags(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds the flags. The command passes their values on to `datasets_in`."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def datasets_in(
    paths: Sequence[str], base: Path, command: Sequence[str], **flags: Any
) -> list[Proposal]:
    """A proposal for each question. `command` is what the user typed, less these flags.

    What is left open is asked on a terminal. Elsewhere, the error lists a command for each answer.
    """
    from reliability_checks.entry.progress import progress_bar
    from reliability_checks.init.asking import commands_text
    from reliability_checks.init.choice import Undecided, find_datasets

    told = _parsed(**flags)
    try:
        with progress_bar() as on_progress:
            return find_datasets(paths, base, told, lambda share: on_progress("Reading", share))
    except Undecided as undecided:
        is_attended = all(stream and stream.isatty() for stream in (sys.stdin, sys.stderr))
        if is_attended and (chosen := _ask(undecided)):
            return chosen
        raise DataError(commands_text(undecided, command)) from None


def _parsed(*, rater: Sequence[str], keys: Sequence[str], **others: Any) -> Flags:
    import csv

    from reliability_checks.init.reading import Flags

    panels = [tuple(next(csv.reader([" ".join(text.split())]), ())) for text in rater]
    if all(len(names) < 2 for names in panels):  # `--rater A --rater B` is `--rater A,B`.
        names = sum(panels, ())
        others |= {"panels": (names,)} if len(names) > 1 else {"rater": "".join(names) or None}
    else:
        others["panels"] = tuple(panels)
    return Flags(**others, keys=dict(map(_key_and_value, keys)))


def _key_and_value(text: str) -> tuple[str, Any]:
    from reliability_checks.config.yaml_text import read_yaml

    key, equals, value = text.partition("=")
    if not equals:
        raise ConfigError(f"--set takes KEY=VALUE, such as sheet=Data, and not {quoted(text)}.")
    if not value.startswith(("[", "{", '"')):
        return key, {"true": True, "false": False}.get(value, value)
    document, _, problems = read_yaml(f"value: {value}", f"--set {key}")
    if problems:
        raise ConfigError(*problems)
    return key, document["value"]


def _ask(undecided: Undecided) -> list[Proposal] | None:
    """None if the user chooses none. There is no default, since a guess is what went wrong."""
    from reliability_checks.init.asking import menu_text

    options = {str(number): each for number, each in enumerate(undecided.options, 1)}
    show_aside(menu_text(undecided))
    while True:
        show_aside(f"Which is right? Type {', '.join(options)}, or q for none: ")
        line = sys.stdin.readline()
        if not line or line.strip().lower() == "q":
            return None
        if line.strip() in options:
            return options[line.strip()].proposals
