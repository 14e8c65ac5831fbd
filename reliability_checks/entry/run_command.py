"""`reliability-checks run`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from reliability_checks.entry.console import Exit, exit_code, show, wants_colour
from reliability_checks.errors import ConfigError, Problem

if TYPE_CHECKING:
    from reliability_checks.gate.results import RunResult

DEFAULT_CONFIG = "reliability.yaml"


def _named_paths(
    _: click.Context, __: click.Parameter, values: Sequence[str]
) -> dict[str, list[str]]:
    data: dict[str, list[str]] = {}
    for value in values:
        name, _equals, path = value.partition("=")
        if not name or not path:
            raise click.BadParameter("write it as NAME=PATH, such as essays=delivery.csv")
        data.setdefault(name, []).append(path)
    return data


@click.command(
    epilog="""\b
Examples:
  reliability-checks run
  reliability-checks run acceptance.yaml --data labels=delivery.csv
  reliability-checks run --report report.html --report redo.csv
  reliability-checks run --baseline last-night.json --report tonight.json

Exit code: 0 nothing failed, 1 a check failed, 2 no verdict."""
)
@click.argument("configs", nargs=-1, metavar="[CONFIG]...", type=click.Path(readable=False))
@click.option("--check", "only", multiple=True, metavar="NAME", help="Run only this check.")
@click.option(
    "--data",
    multiple=True,
    metavar="NAME=PATH",
    callback=_named_paths,
    help="Read a dataset from this file or glob; - is standard input.",
)
@click.option("--strict", is_flag=True, help="Fail on a warning too.")
@click.option(
    "--format",
    "output",
    type=click.Choice(["text", "json"]),
    default="text",
    help="What to print; text by default.",
)
@click.option(
    "--report",
    "reports",
    multiple=True,
    metavar="FILE",
    type=click.Path(path_type=Path, readable=False),
    help="Also write .html, .json, .md, .txt, .xml (JUnit) or .csv (items to redo).",
)
@click.option(
    "--baseline",
    metavar="RESULT.json",
    type=click.Path(readable=False),
    help="Show changes since an earlier JSON report, and enforce max_drop.",
)
def run(
    configs: Sequence[str],
    only: Sequence[str],
    data: dict[str, list[str]],
    strict: bool,
    output: str,
    reports: Sequence[Path],
    baseline: str | None,
) -> Exit:
    """Evaluate the checks of each CONFIG; by default reliability.yaml."""
    from reliability_checks.entry.progress import progress_bar
    from reliability_checks.entry.report_files import refuse_to_overwrite, write_atomically
    from reliability_checks.gate.results import RunResult
    from reliability_checks.gate.runner import RunOptions, load_configs, run_configs
    from reliability_checks.reports.formats import NEED_RATINGS, known_format

    configs = configs or [DEFAULT_CONFIG]
    loaded, problems = load_configs(configs)
    inputs = [*configs, *filter(None, [baseline]), *(p for paths in data.values() for p in paths)]
    try:
        for report in reports:
            refuse_to_overwrite(report, loaded, inputs)
    except ConfigError as error:
        return publish(RunResult(errors=(*problems, *error.problems)), output)
    with progress_bar() as on_progress:
        options = RunOptions(
            data=data,
            only=only,
            strict=strict,
            baseline=baseline,
            keep_ratings=any(known_format(report.suffix) in NEED_RATINGS for report in reports),
            on_progress=on_progress,
        )
        result = run_configs(loaded, options, problems)
        unwritten: list[Problem] = []
        for report in reports:
            on_progress(f"Writing {report}", 0)
            try:
                write_atomically(result, report)
            except ConfigError as error:
                unwritten += error.problems
    return publish(replace(result, errors=(*result.errors, *unwritten)), output)


def publish(result: RunResult, output: str = "text") -> Exit:
    """Print a run's result, and give its exit code."""
    if output == "json":
        from reliability_checks.reports import json_report

        show(json_report.render(result), encoding="utf-8")
    else:
        from reliability_checks.reports import terminal

        show(terminal.render(result, colour=wants_colour()))
    return exit_code(result)
