"""What `init` writes: a commented config, and a summary for the terminal."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePath
from textwrap import wrap
from typing import Any

import yaml

from reliability_checks.errors import listed
from reliability_checks.init.draft import Draft, Keys, Note, Unrecognised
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


def config_text(drafts: Sequence[Draft], schema: str | None) -> str:
    """`schema` is the name of the schema's file, beside the config."""
    lines = [f"# yaml-language-server: $schema=./{schema}"] if schema else []
    lines += ["# Written by `reliability-checks init`. Read each Guess and CHECK below.", ""]
    names = _names(drafts)
    lines.append("datasets:")
    for name, draft in zip(names, drafts, strict=True):
        lines.append(f"  {_value(name)}:")
        lines += _keys(draft.dataset, draft.notes)
        placed = draft.dataset | draft.check
        lines += _comments([note for note in draft.notes if note.key not in placed])
    lines += ["", "checks:"]
    for name, draft in zip(names, drafts, strict=True):
        lines.append(f"  - name: {_value(name)}")
        lines += _keys(({"dataset": name} if len(drafts) > 1 else {}) | draft.check, draft.notes)
    return "\n".join(lines) + "\n"


def _names(drafts: Sequence[Draft]) -> list[str]:
    paths = drafts[0].dataset["path"]
    stem = PurePath(paths[0]).name.partition(".")[0] if len(paths) == 1 else ""
    names: list[str] = []
    for draft in drafts:
        source = draft.question.removeprefix("Answer.") if len(drafts) > 1 else stem
        name = "-".join(re.findall(r"[^\W_]+", source.lower()))[:40] or "ratings"
        names.append(f"{name}-{len(names) + 1}" if name in names else name)
    return names


def _keys(keys: Keys, notes: Sequence[Note]) -> Iterator[str]:
    for key, value in keys.items():
        yield from _comments([note for note in notes if note.key == key])
        is_single = key in ("path", "item", "by") and isinstance(value, list) and len(value) == 1
        line = f"    {key}: {_value(value[0] if is_single else value)}"
        if len(line) <= _WIDTH or is_single or not isinstance(value, list):
            yield line
        else:
            yield f"    {key}: ["
            yield from _rows([f"{_value(each)}," for each in value])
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


def _value(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_value, value))}]"
    if isinstance(value, dict):
        return f"{{{', '.join(f'{_value(k)}: {_value(each)}' for k, each in value.items())}}}"
    if not isinstance(value, str):
        return str(value).lower()
    if _PLAIN.fullmatch(value) and value.lower() not in _NOT_TEXT_IN_YAML:
        return value
    return yaml.safe_dump(
        value, default_style='"', allow_unicode=value.isprintable(), width=1 << 30
    ).rstrip("\n")


def _wrapped(text: str, first: str, later: str) -> list[str]:
    return wrap(
        printable(text),
        _WIDTH,
        initial_indent=first,
        subsequent_indent=later,
        break_on_hyphens=False,
    )


def _comments(notes: Sequence[Note]) -> Iterator[str]:
    for note in notes:
        yield from _wrapped(_PREFIXES[note.kind] + note.text, "    # ", "    # ")


def summary_text(drafts: Sequence[Draft], closing: Sequence[str]) -> str:
    lines: list[str] = []
    for name, draft in zip(_names(drafts), drafts, strict=True):
        lines += _wrapped(f"{name}: {draft.size}", "", "  ")
        for title, text in _summary_rows(draft):
            lines += _wrapped(text, f"  {title:<10}", " " * 12)
        lines.append("")
    lines += [line for text in closing for line in _wrapped(text, "", "  ")]
    return "\n".join(lines) + "\n"


def _summary_rows(draft: Draft) -> Iterator[tuple[str, str]]:
    dataset, check = draft.dataset, draft.check
    layout = dataset.get("layout", "long")
    is_export = "format" in dataset
    yield "Layout", f"{dataset['format']} export" if is_export else _LAYOUTS[layout]
    for key in ("item", "rater", "raters", "rating"):
        if names := dataset.get(key):
            yield key.title(), listed([names] if isinstance(names, str) else names, 8)
    found = " ".join(n.text for n in draft.notes if n.kind == "fact" and n.key == "found")
    yield "Scale", f"{draft.scale}. {found}"
    level = f" ({check['level']})" if "level" in check else ""
    yield "Statistic", f"{check['statistic']}{level}, at least {check['min']}"
    for kind, title in (("guess", "Guess"), ("doubt", "CHECK")):
        yield from ((title, note.text) for note in draft.notes if note.kind == kind)


def refusal_text(error: Exception) -> str:
    """What went wrong and, if a config could put it right, the keys to start from."""
    lines = _wrapped(f"No config was written. {error}", "", "")
    if isinstance(error, Unrecognised):
        lines += ["", "To write one by hand, start from this:", "", "datasets:", "  ratings:"]
        lines += _keys(error.dataset, ())
        if "layout" not in error.dataset and "format" not in error.dataset:
            lines.append("    # With a column per rater, write `layout: wide` and")
            lines.append("    # `raters: [COLUMN, COLUMN]` in place of `rater` and `rating`.")
        lines += ["checks:", "  - {name: agreement, statistic: krippendorff_alpha, min: 0.667}"]
    return "\n".join(lines) + "\n"
