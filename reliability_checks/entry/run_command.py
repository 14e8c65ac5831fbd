"""`reliability-checks run`."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from reliability_checks.entry.console import Exit, complain, exit_code, show, wants_colour
from reliability_checks.entry.data_option import named_paths
from reliability_checks.errors import ConfigError
from reliability_checks.frozen import replace
from reliability_checks.reports.escaping import escape_ci_commands_in_json

if TYPE_CHECKING:
    from reliability_checks.gate.record import RunResult

DEFAULT_CONFIG = "reliability.yaml"


def _named_paths(
    _: click.Context, __: click.Parameter, values: Sequence[str]
) -> dict[str, list[str]]:
    try:
        return named_paths(values)
    except ConfigError as error:
        raise click.BadParameter(str(error)) from None


def _check_names(context: click.Context, _: click.Parameter, typed: str) -> list[str]:
    from reliability_checks.config.load import load_configs

    configs, _problems = load_configs(
        context.params.get("configs") or context.args or [DEFAULT_CONFIG]
    )
    names = (check.name for config in configs for check in config.checks)
    # Each line is a suggestion to the shell.
    return [name for name in names if name.startswith(typed) and name.isprintable()]


@click.command(
    epilog="""\b
Examples:
  reliability-checks run
  reliability-checks run acceptance.yaml --data labels=delivery.csv
  reliability-checks run --report report.html --report redo.csv
  reliability-checks run --history runs --report tonight.html

Exit code: 0 nothing failed, 1 a check failed, 2 no verdict."""
)
@click.argument("configs", nargs=-1, metavar="[CONFIG]...", type=click.Path(readable=False))
@click.option(
    "--check",
    "only",
    multiple=True,
    metavar="NAME",
    shell_complete=_check_names,
    help="Run only this check. May be repeated.",
)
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
    "--reveal-gold",
    is_flag=True,
    help="Let reports show known answers. Otherwise only the terminal and JSON do.",
)
@click.option(
    "--baseline",
    metavar="RESULT.json",
    type=click.Path(readable=False),
    help="Show changes since an earlier JSON report, and enforce max_drop.",
)
@click.option(
    "--history",
    metavar="FOLDER",
    type=click.Path(readable=False),
    help="Keep each run here, chart the trend, and hold max_drop against the first passes.",
)
def run(
    configs: Sequence[str],
    only: Sequence[str],
    data: dict[str, list[str]],
    strict: bool,
    output: str,
    reports: Sequence[Path],
    reveal_gold: bool,
    baseline: str | None,
    history: str | None,
) -> Exit:
    """Evaluate the checks of each CONFIG; by default reliability.yaml."""
    import logging

    from reliability_checks.config.load import load_configs
    from reliability_checks.entry.progress import progress_bar
    from reliability_checks.entry.report_files import (
        for_each_report,
        kept_in,
        records_in,
        refuse_to_overwrite,
        write_atomically,
    )
    from reliability_checks.gate.record import RunResult
    from reliability_checks.gate.runner import RunOptions, run_configs
    from reliability_checks.reports.formats import NEED_EVIDENCE, known_format

    # It remarks on its font cache wherever the home folder is read-only, as under a scheduler.
    logging.getLogger("matplotlib").setLevel(logging.ERROR)
    configs = configs or [DEFAULT_CONFIG]
    loaded, problems = load_configs(configs)
    inputs = [*configs, *filter(None, [baseline]), *(p for paths in data.values() for p in paths)]
    reports, refusals = for_each_report(
        reports, lambda r: refuse_to_overwrite(r, loaded, [*inputs, *records_in(history)])
    )
    with progress_bar() as on_progress:
        options = RunOptions(
            data=data,
            only=only,
            strict=strict,
            baseline=baseline,
            history=history,
            keep_evidence=any(known_format(report.suffix) in NEED_EVIDENCE for report in reports),
            on_progress=on_progress,
        )
        # The other reports are written even so, or an earlier run's would pass for this one's.
        refused = RunResult(errors=(*problems, *refusals))
        result = refused if refusals else run_configs(loaded, options, problems)
        on_progress("Writing reports", 0)
        result = kept_in(history, result, inputs)
        write = partial(write_atomically, result, reveal_gold=reveal_gold)
        _, unwritten = for_each_report(reports, write)
    return publish(
        replace(result, errors=(*result.errors, *unwritten)), output, reveal_gold=reveal_gold
    )


def publish(result: RunResult, output: str = "text", *, reveal_gold: bool = False) -> Exit:
    """Print a run's result, and give its exit code."""
    from reliability_checks.reports.summaries import summary

    if os.environ.get("GITHUB_ACTIONS") == "true":
        from reliability_checks.entry.github_actions import announce
        from reliability_checks.reports.sendable import sendable

        announce(result if reveal_gold else sendable(result))
    try:
        _print(result, output)
    except OSError as error:
        complain(f"The output cannot be written ({error.strerror}). {summary(result)}")
        return Exit.NO_VERDICT
    return exit_code(result)


def _print(result: RunResult, output: str) -> None:
    if output == "json":
        from reliability_checks.reports import json_report

        show(escape_ci_commands_in_json(json_report.render(result)), encoding="utf-8")
    else:
        from reliability_checks.reports import terminal

        show(terminal.render(result, colour=wants_colour()))
