"""`reliability-checks describe`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from reliability_checks.entry.console import Exit, show, show_aside
from reliability_checks.entry.reading_flags import datasets_in, reading_flags
from reliability_checks.errors import DataError, ReliabilityError
from reliability_checks.reports.escaping import escape_ci_commands, printable

if TYPE_CHECKING:
    from reliability_checks.init.proposal import Proposal

_OWN_FLAGS = ("format", "replicate", "reference", "transform", "interval", "confidence")
_FROM_THE_FILE = ("by", "reference", "visit")
"""The keys of a proposed check that come from the file's shape, and not from the statistic."""


@click.command(
    epilog="""\b
Examples:
  reliability-checks describe ratings.csv
  reliability-checks describe study.xlsx --replicate trial --format markdown
  reliability-checks describe screening.csv --reference biopsy

Exit code: 0 the data was described, 2 it was not. There is no verdict."""
)
@click.argument(
    "datafiles", nargs=-1, required=True, metavar="DATAFILE...", type=click.Path(readable=False)
)
@click.option("--format", type=click.Choice(["text", "markdown", "json"]), help="[default: text]")
@click.option(
    "--replicate", metavar="COLUMN", help="The column that numbers a rater's repeated ratings."
)
@click.option("--reference", metavar="RATER", help="The rater whom the others are held against.")
@click.option("--transform", type=click.Choice(["log"]), help="Measure scores by their logarithm.")
@click.option(
    "--interval",
    type=click.Choice(["classic", "calibrated"]),
    help="The textbook intervals, or the wider ones that a gate uses.  [default: classic]",
)
@click.option("--confidence", type=float, metavar="LEVEL", help="[default: 0.95]")
@reading_flags
def describe(datafiles: Sequence[str], **flags: Any) -> Exit:
    """Print every coefficient that applies, as tables for a paper. It needs no config.

    Where the data can be read in several ways, it asks which is right.
    """
    from reliability_checks.gate.description import Request, described
    from reliability_checks.reports.description import Description

    own = {name: value for name in _OWN_FLAGS if (value := flags.pop(name)) is not None}
    command = ["reliability-checks", "describe"]
    command += [f"./{name}" if name[:1] == "-" else name for name in datafiles]
    if replicate := own.pop("replicate", None):
        flags["keys"] = (*flags["keys"], f"replicate={replicate}")
    command += [word for name, value in own.items() for word in (f"--{name}", str(value))]
    form = own.pop("format", "text")
    if "transform" in own:
        flags["scale"] = flags["scale"] or "scores"
    try:
        _refuse_streams(datafiles)
        proposals = datasets_in(datafiles, Path(), command, **flags)
        sections = []
        for each in proposals:
            shared = {key: each.check[key] for key in _FROM_THE_FILE if key in each.check} | own
            if each.scale == "regions":
                raise DataError(
                    "`describe` is for labels and scores, and this holds regions. Use `init` and "
                    "`run`, or name a question about whole items with --rating."
                )
            title = each.question if len(proposals) > 1 else ""
            sections += described(Request(each.dataset, shared, each.scale, title))
    except ReliabilityError as error:
        lines = map(printable, str(error).splitlines())
        show_aside(escape_ci_commands("\n".join(lines) + "\n"))
        return Exit.NO_VERDICT
    found = Description(sections, [*dict.fromkeys(_readings(proposals))])
    if form == "text":
        show(escape_ci_commands(found.to_text()))
    else:
        show(found.to_json() if form == "json" else found.to_markdown(), encoding="utf-8")
    return Exit.PASSED


def _refuse_streams(datafiles: Sequence[str]) -> None:
    from reliability_checks.sources.paths import find_files

    if "-" in datafiles or not all(f.path.is_file() for f in find_files(datafiles, Path())):
        raise DataError("`describe` reads its data twice, so it needs a file. Save it as one.")


def _readings(proposals: Sequence[Proposal]) -> Iterator[str]:
    """Nothing was declared, so the reader must be able to see what was taken for what."""
    for each in proposals:
        keys = {key: value for key, value in each.dataset.items() if key not in ("path", "range")}
        spelled = (f"{key}: {_spelled(value)}" for key, value in keys.items())
        yield f"Read as {'; '.join(spelled) or 'the columns item, rater and rating'}."
        yield from (note.text for note in each.notes if note.kind != "fact" and note.key)


def _spelled(value: Any) -> str:
    return ", ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
