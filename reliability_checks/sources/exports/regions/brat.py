"""brat's standoff files: one rater's annotations of one document, beside its text."""

import re
from collections import Counter
from typing import Any

import numpy as np

from reliability_checks.config.geometry import TEXT
from reliability_checks.errors import DataError, quoted
from reliability_checks.frozen import replace
from reliability_checks.sources.cells import to_array
from reliability_checks.sources.decoding import refuse_conflict_marker, utf8_blocks
from reliability_checks.sources.exports.regions import LABEL, offsets
from reliability_checks.sources.exports.regions.offsets import Quote
from reliability_checks.sources.exports.regions.rows import (
    as_one_submission,
    row_per_region,
    table_of,
)
from reliability_checks.sources.paths import companions
from reliability_checks.sources.source import InputFile, Request, Source

_SPAN = re.compile(r"T\S*\t(\S+) (\d{1,15} \d{1,15}(?:;\d{1,15} \d{1,15})*) *(?:\t(.*))?")
_OTHERS = {
    "R": "relation",
    "*": "relation",
    "E": "event",
    "A": "attribute",
    "M": "attribute",
    "N": "normalisation",
}
"""By the first character of their ids. Notes, whose ids start with #, are no one's answer."""


def open_regions(file: InputFile, request: Request) -> Source:
    if not file.name.endswith(".ann"):
        raise DataError(f'{file.name} is no .ann file. Name only those, as in "*/*.ann".')
    lines: list[int] = []
    labels: list[str] = []
    quotes: list[Quote] = []
    others: Counter[str] = Counter()
    for number, line in enumerate(re.split(r"\r\n?|\n", _text_of(file, request)), 1):
        if found := _SPAN.fullmatch(line):
            fragments = [(int(a), int(b)) for a, b in map(str.split, found[2].split(";"))]
            lines.append(number)
            labels.append(found[1])
            quotes.append((fragments, _without_remark(found[3] or "", fragments)))
        elif line[:1] in _OTHERS and "\t" in line:
            others[_OTHERS[line[0]]] += 1
        elif line.strip() and line[0] != "#":
            refuse_conflict_marker(line, f"{file.name}, line {number}")
            raise DataError(
                f"{file.name}, line {number}: {quoted(line)} is no brat annotation. A span is "
                "its id, a tab, its type and offsets, such as `PER 0 4`, a tab, and its text."
            )
    text, spans = None, [fragments for fragments, _ in quotes]
    for beside in companions([file], "brat"):
        text = _text_of(beside, request)
        recount = _counting(text, quotes, [f"{file.name}, line {n}" for n in lines], beside.name)
        spans = [[(recount(start), recount(end)) for start, end in each] for each in spans]
    regions: dict[str, list[Any]] = {
        "start": [min(start for start, _ in each) for each in spans],
        "end": [max(end for _, end in each) for each in spans],
        "fragments": [";".join(f"{a} {b}" for a, b in each) if each[1:] else "" for each in spans],
        LABEL: labels,
    }
    plain = to_array([text and offsets.with_plain_line_ends(text)])
    source = row_per_region(
        table_of(
            file.name, {"item": to_array([file.path.stem]), TEXT: plain}, lambda row: "line 1"
        ),
        np.array([len(spans)]),
        {role: to_array(cells) for role, cells in regions.items()},
        lambda at: f"line {lines[at]}",
    )
    return replace(as_one_submission(source, file), not_compared=others)


def _without_remark(tail: str, fragments: list[tuple[int, int]]) -> str:
    """brat lets anything follow a span's text, after white space."""
    length = sum(end - start + 1 for start, end in fragments) - 1
    return tail[:length] if length > 0 and tail[length : length + 1].isspace() else tail


def _text_of(file: InputFile, request: Request) -> str:
    return b"".join(utf8_blocks(file, request.encoding)).decode()


def _counting(text: str, quotes: list[Quote], places: list[str], name: str) -> offsets.Recount:
    """As in brat itself, each span's own text must be what its offsets point to."""
    given = [at for at, (_, quote) in enumerate(quotes) if quote]
    quotes = [quotes[at] for at in given]
    if recount := offsets.counting_that_fits(text, quotes):
        return recount
    plain, literal = offsets.with_plain_line_ends(text), next(offsets.countings(text))
    at = offsets.misquoted(plain, quotes, literal) or 0
    fragments, quote = quotes[at]
    start, end = literal(fragments[0][0]), literal(fragments[-1][1])
    found = f"has {quoted(plain[start:end])} there" if end <= len(plain) else "ends before that"
    raise DataError(
        f"{places[given[at]]}: the span from {fragments[0][0]} to {fragments[-1][1]} is "
        f"{quoted(quote)}, but {name} {found}. Restore the text that was annotated."
    )
