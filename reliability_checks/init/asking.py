"""The words of an open question: numbered for a terminal, or as commands to run."""

import os
import shlex
from collections.abc import Iterator, Sequence
from subprocess import list2cmdline

from reliability_checks.init.choice import Option, Undecided
from reliability_checks.init.reading import Flags
from reliability_checks.init.starter_config import first_ratings, wrapped, yaml_value


def menu_text(undecided: Undecided) -> str:
    lines = wrapped(str(undecided), "", "")
    for number, option in enumerate(undecided.options, 1):
        lines += ["", *_described(option, f"{number}. ")]
    return "\n".join(lines) + "\n\n"


def commands_text(undecided: Undecided, command: Sequence[str]) -> str:
    """`command` is the words before the flags. A command is never wrapped, so it can be pasted."""
    lines = wrapped(f"{undecided} Run the command that fits:", "", "")
    for option in undecided.options:
        lines += [
            "",
            *_described(option, "- "),
            f"  {_shell([*command, *arguments(option.flags)])}",
        ]
    return "\n".join(lines) + "\n"


def _described(option: Option, bullet: str) -> list[str]:
    first, indent = option.proposals[0], " " * len(bullet)
    example = next(first_ratings(first))
    return wrapped(f"{option.summary} That is {first.size}: {example}.", bullet, indent)


def arguments(flags: Flags) -> Iterator[str]:
    panels = [(flags.rater,)] if flags.rater else flags.panels
    raters = [",".join(map(_as_csv_cell, names)) for names in panels]
    values = {
        "item": flags.item,
        "rater": raters,
        "rating": flags.rating,
        "headings": flags.headings,
    }
    for name, each in values.items():
        for value in each:
            yield from (f"--{name}", " ".join(value.split()))
    if flags.scale:
        yield from ("--scale", flags.scale)
    for key, value in flags.keys.items():
        yield from ("--set", f"{key}={yaml_value(value)}")


def _as_csv_cell(name: str) -> str:
    return '"{}"'.format(name.replace('"', '""')) if {",", '"'} & set(name) else name


def _shell(words: Sequence[str]) -> str:
    return list2cmdline(words) if os.name == "nt" else " ".join(map(_quoted_for_shell, words))


def _quoted_for_shell(word: str) -> str:
    """A control character in a heading must reach the command, but not drive the terminal."""
    if word.isprintable():
        return shlex.quote(word)
    content = word.encode(errors="surrogateescape")
    escaped = (chr(byte) if bytes([byte]).isalnum() else f"\\x{byte:02x}" for byte in content)
    return f"$'{''.join(escaped)}'"
