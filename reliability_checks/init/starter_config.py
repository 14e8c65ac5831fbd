"""What `init` writes: a commented config, and a summary for the terminal."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePath
from textwrap import wrap
from typing import Any

import yaml

from reliability_checks.errors import listed, quoted
from reliability_checks.init.proposal import Proposal
from reliability_checks.init.reading import Keys, Note
from reliability_checks.reports.escaping import printable

_WIDTH = 79
_PLAIN = re.compile(r"[^\W\d][\w./-]*( [\w./-]+)*|(\.\./)+[\w./-]+|0|-?[1-9][0-9]{0,14}")
_NOT_TEXT_IN_YAML = {"y", "n", "yes", "no", "on", "off", "true", "false", "null"}
_PREFIXES = {"fact": "", "guess": "Guess: ", "doubt": "CHECK: "}
_LAYOUTS = {
    "long": "a row per rating",
    "wide": "a column per rater",
    "counts": "a column of counts per label",
    "table": "two raters' cross-table",
    "lists": "a list of ratings per item",
}


_MOST_SHOWN_IN_FULL = 4


def config_text(proposals: Sequence[Proposal], schema: str | None) -> str:
    """`schema` is the name of the schema's file, beside the config."""
    lines = [f"# yaml-language-server: $schema=./{schema}"] if schema else []
    lines += ["# Written by `reliability-checks init`. Read each Guess and CHECK below.", ""]
    lines.append("datasets:")
    checks = ["", "checks:"]
    # Questions that differ only in their column share a dataset, which `run` then reads once.
    shared: dict[str, str] = {}
    for name, proposal in zip(_names(proposals), proposals, strict=True):
        dataset, check = proposal.dataset, proposal.check
        unplaced = [note for note in proposal.notes if note.key not in dataset | check]
        key = repr(dataset | {"rating": None})
        if key in shared and "rating" in dataset and "regions" not in dataset:
            check = {"rating": dataset["rating"]} | check
            unplaced += [note for note in proposal.notes if note.key in dataset]
        else:
            shared[key] = name
            lines += [f"  {yaml_value(name)}:", *_keys(dataset, proposal.notes)]
            lines += _comments(unplaced)
            unplaced = []
        check = {"dataset": shared[key]} | check if len(proposals) > 1 else check
        checks += [f"  - name: {yaml_value(name)}", *_comments(unplaced)]
        checks += _keys(check, proposal.notes)
    return "\n".join(lines + checks) + "\n"


def _names(proposals: Sequence[Proposal]) -> list[str]:
    paths = proposals[0].dataset["path"]
    stem = PurePath(paths[0]).name.partition(".")[0] if len(paths) == 1 else ""
    names: list[str] = []
    for proposal in proposals:
        source = proposal.question.removeprefix("Answer.") if len(proposals) > 1 else stem
        name = "-".join(re.findall(r"[^\W_]+", source.lower()))[:40] or "ratings"
        while name in names:
            name = f"{name}-{len(names) + 1}"
        names.append(name)
    return names


def _keys(keys: Keys, notes: Sequence[Note]) -> Iterator[str]:
    for key, value in keys.items():
        yield from _comments([note for note in notes if note.key == key])
        is_single = key in ("path", "item", "by") and isinstance(value, list) and len(value) == 1
        line = f"    {key}: {yaml_value(value[0] if is_single else value)}"
        if len(line) <= _WIDTH or is_single or not isinstance(value, list):
            yield line
        else:
            yield f"    {key}: ["
            yield from _rows([f"{yaml_value(each)}," for each in value])
            yield "    ]"


def _rows(values: Sequence[str]) -> Iterator[str]:
    """Lines break between values, never inside one."""
    row = indent = " " * 5
    for value in values:
        if row != indent and len(row) + len(value) >= _WIDTH:
            yield row
            row = indent
        row += f" {value}"
    yield row


def yaml_value(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(yaml_value, value))}]"
    if isinstance(value, dict):
        return (
            f"{{{', '.join(f'{yaml_value(k)}: {yaml_value(each)}' for k, each in value.items())}}}"
        )
    if not isinstance(value, str):
        return str(value).lower()
    if _PLAIN.fullmatch(value) and value.lower() not in _NOT_TEXT_IN_YAML:
        return value
    return yaml.safe_dump(
        value, default_style='"', allow_unicode=value.isprintable(), width=1 << 30
    ).rstrip("\n")


def wrapped(text: str, first: str, later: str) -> list[str]:
    return wrap(
        printable(text),
        _WIDTH,
        initial_indent=first,
        subsequent_indent=later,
        break_on_hyphens=False,
    )


def _comments(notes: Sequence[Note]) -> Iterator[str]:
    for note in notes:
        yield from wrapped(_PREFIXES[note.kind] + note.text, "    # ", "    # ")


def summary_text(proposals: Sequence[Proposal], closing: Sequence[str]) -> str:
    lines: list[str] = []
    for at, (name, proposal) in enumerate(zip(_names(proposals), proposals, strict=True)):
        lines += wrapped(f"{name}: {proposal.size}", "", "  ")
        rows = list(_how_it_was_read(proposal)) if at < _MOST_SHOWN_IN_FULL else []
        rows += [("Guess", note.text) for note in proposal.notes if note.kind == "guess"]
        rows += [("CHECK", note.text) for note in proposal.notes if note.kind == "doubt"]
        for title, text in rows:
            lines += wrapped(text, f"  {title:<10}", " " * 12)
        lines.append("")
    lines += [line for text in closing for line in wrapped(text, "", "  ")]
    return "\n".join(lines) + "\n"


def _how_it_was_read(proposal: Proposal) -> Iterator[tuple[str, str]]:
    dataset, check = proposal.dataset, proposal.check
    if "headings" in dataset:
        yield "Headings", quoted(dataset["headings"])
    elif "regions" in dataset:
        yield "Regions", dataset["regions"]
    else:
        yield "Layout", _LAYOUTS[dataset.get("layout", "long")]
    for key in ("format", "item", "rater", "raters", "rating"):
        if names := dataset.get(key):
            yield key.title(), listed([names] if isinstance(names, str) else names, 8)
    for at, text in enumerate(first_ratings(proposal)):
        yield "" if at else "Read as", text
    found = next(n.text for n in proposal.notes if n.kind == "fact" and n.key == "found")
    yield "Scale", f"{proposal.scale.capitalize()}. {found}"
    level = f" ({check['level']})" if "level" in check else ""
    yield "Statistic", f"{check['statistic']}{level}, at least {check['min']}"


def first_ratings(proposal: Proposal) -> Iterator[str]:
    for item, rater, value in proposal.first_ratings:
        who = "someone" if rater is None else quoted(rater, 20)
        yield f"{who} gave {quoted(value, 20)} to item {quoted(item, 30)}"
