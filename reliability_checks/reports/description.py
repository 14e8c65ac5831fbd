"""What `describe` returns, and its formats."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from textwrap import wrap
from typing import TYPE_CHECKING, Any

from reliability_checks import __version__
from reliability_checks.errors import counted
from reliability_checks.frozen import Frozen
from reliability_checks.gate.description import Coefficient, Section
from reliability_checks.gate.tables import estimate_row
from reliability_checks.reports.description_tables import Table, name_of, notes_on, tables_of
from reliability_checks.reports.escaping import printable
from reliability_checks.reports.json_report import as_json, estimate_details
from reliability_checks.reports.terminal import WIDTH

if TYPE_CHECKING:
    import pandas as pd

_MARKUP = re.compile(r"[\\`*_\[\]<>|~&#@$!]|(?<=\w)[:.](?=/|[A-Za-z]{2})")


class Description(Frozen):
    """Every coefficient that applies. Printed, it is the tables of the command."""

    sections: Sequence[Section]
    reading: Sequence[str] = ()
    """How the file was read, where that was inferred."""

    def __repr__(self) -> str:
        return self.to_text()

    def to_text(self) -> str:
        blocks = [_wrapped(self.reading)]
        for section in self.sections:
            blocks.append(_wrapped([_opening(section)]))
            blocks += ["\n".join(_aligned(table)) for table in tables_of(section)]
            blocks.append(_wrapped(notes_on(section)))
        return "\n\n".join(filter(None, blocks)) + "\n"

    def to_markdown(self) -> str:
        blocks = [*map(_escaped, self.reading)]
        for section in self.sections:
            blocks.append(f"## {_escaped(_opening(section))}")
            for table in tables_of(section):
                blocks += [f"### {table.title}", "\n".join(_piped(table)), table.note]
            blocks += map(_escaped, notes_on(section))
        return "\n\n".join(filter(None, blocks)) + "\n"

    def to_json(self) -> str:
        sections = [
            {
                "title": each.title,
                "scale": each.kind,
                "counts": each.counts,
                "anova": each.anova,
                "coefficients": [*map(_as_record, each.coefficients)],
                "messages": notes_on(each),
            }
            for each in self.sections
        ]
        return as_json({"version": __version__, "reading": self.reading, "sections": sections})

    def to_frame(self) -> pd.DataFrame:
        """A row for each coefficient."""
        import pandas as pd

        return pd.DataFrame(
            {"section": section.title, "between": each.topic, "of": each.of}
            | estimate_row(name_of(each), each.estimate, each.estimate.counts)
            | {"p_value": each.estimate.test and each.estimate.test.p_value}
            for section in self.sections
            for each in section.coefficients
        )

    def _repr_markdown_(self) -> str:
        return self.to_markdown()


def _opening(section: Section) -> str:
    counts, title = section.counts, f"{section.title}: " if section.title else ""
    raters = f" by {counted(counts.raters, 'rater')}" if counts.raters else ""
    size = f"{counted(counts.ratings, 'rating')} of {counted(counts.items, 'item')}{raters}"
    return f"{title}{size}, as {section.kind}"


def _as_record(each: Coefficient) -> dict[str, Any]:
    found = each.estimate
    return {
        "name": name_of(each),
        "topic": each.topic,
        "of": each.of,
        "check": each.check,
        "estimate": found.value,
        "interval": found.interval,
        "counts": found.counts,
        **{key: value for key, value in estimate_details(found).items() if value is not None},
    }


def _wrapped(sentences: Sequence[str]) -> str:
    return "\n".join(
        line for each in sentences for line in wrap(printable(each), WIDTH, break_on_hyphens=False)
    )


def _aligned(table: Table) -> Iterator[str]:
    rows = [[*map(printable, row)] for row in (table.heading, *table.rows)]
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    yield table.title
    for name, *cells in rows:
        yield "  ".join(["", name.ljust(first), *map(str.rjust, cells, widths)]).rstrip()
    yield from (f"  {line}" for line in wrap(table.note, WIDTH - 2, break_on_hyphens=False))


def _piped(table: Table) -> Iterator[str]:
    rule = ["---", *["---:"] * (len(table.heading) - 1)]
    yield from (f"| {' | '.join(row)} |" for row in (table.heading, rule))
    yield from (f"| {' | '.join(map(_escaped, row))} |" for row in table.rows)


def _escaped(text: str) -> str:
    """A label or a rater's name must not become markup, a link or a mention."""
    return _MARKUP.sub(lambda mark: f"\\{mark[0]}", printable(text)).replace("@", "@&#8203;")
