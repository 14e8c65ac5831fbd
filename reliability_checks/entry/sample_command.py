"""`reliability-checks sample`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from reliability_checks.entry.console import Exit, complain, show, show_aside
from reliability_checks.entry.run_command import DEFAULT_CONFIG
from reliability_checks.errors import (
    ConfigError,
    ReliabilityError,
    counted,
    did_you_mean,
    explain_failure,
    listed,
    quoted,
)
from reliability_checks.reports.escaping import escape_ci_commands, printable, without_controls

if TYPE_CHECKING:
    from reliability_checks.config.load import Config
    from reliability_checks.planning.audit import Audit

_STRATA_SHOWN = 12


@click.command(
    short_help="Draw an audit sample of a dataset's items, as CSV.",
    epilog="""\b
Examples:
  reliability-checks sample labels --size 400 --seed 7 --output audit.csv
  reliability-checks sample labels --size 400 --seed 7 --by language""",
)
@click.argument("dataset")
@click.option(
    "--size", type=click.IntRange(min=1), required=True, metavar="N", help="How many items."
)
@click.option(
    "--seed", type=int, required=True, metavar="S", help="Any number. Choose it after delivery."
)
@click.option(
    "--by",
    multiple=True,
    metavar="COLUMN",
    help="Draw from each of its values in proportion. May be repeated.",
)
@click.option(
    "--config",
    "file",
    default=DEFAULT_CONFIG,
    metavar="FILE",
    type=click.Path(readable=False),
    help="The config that has the dataset; by default reliability.yaml.",
)
@click.option(
    "--data",
    multiple=True,
    metavar="PATH",
    type=click.Path(readable=False),
    help="Read the dataset from this file or glob.",
)
@click.option(
    "--output",
    metavar="FILE",
    type=click.Path(path_type=Path, readable=False),
    help="Write this new file, in place of printing.",
)
def sample(
    dataset: str,
    size: int,
    seed: int,
    by: Sequence[str],
    file: str,
    data: Sequence[str],
    output: Path | None,
) -> Exit:
    """Draw items of the config's DATASET to audit, each with the same chance.

    Fill in the right answers, and name the file in the dataset's `join`.
    """
    from reliability_checks.config.load import load_config
    from reliability_checks.planning.audit import draw_audit
    from reliability_checks.reports.audit_sheet import render

    try:
        config = load_config(file)
        _refuse_unknown(dataset, config)
        paths = [each.removeprefix(f"{dataset}=") for each in data]  # As `run` takes them.
        audit = draw_audit(config, dataset, paths or None, size=size, by=by, seed=seed)
        _write(render(audit), output)
    except ReliabilityError as error:
        complain(explain_failure(error))
        return Exit.NO_VERDICT
    show_aside(escape_ci_commands(_summary(audit, seed)))
    return Exit.PASSED


def _refuse_unknown(name: str, config: Config) -> None:
    if name not in config.datasets:
        known = [*config.datasets]
        hint = did_you_mean(name, known) or f" Name one of {listed(known)}, not a file."
        raise ConfigError(f"{config.file} has no dataset {quoted(name)}.{hint}")


def _write(sheet: str, output: Path | None) -> None:
    if output is None:
        lines = sheet.split("\r\n")
        if escape_ci_commands(sheet) != sheet or lines != [*map(without_controls, lines)]:
            raise ConfigError("Some ids would act on a terminal or a CI log. Use --output.")
        show(sheet, encoding="utf-8")
        return
    try:
        with output.open("xb") as stream:
            stream.write(sheet.encode())
    except FileExistsError:
        raise ConfigError(
            f"{output} exists, and may hold an auditor's answers. Remove it, or name another file."
        ) from None
    except OSError as error:
        raise ConfigError(f"{output} cannot be written ({error.strerror}).") from None


def _summary(audit: Audit, seed: int) -> str:
    total = counted(sum(each.items for each in audit.strata), "item")
    lines = [f"Drew {len(audit.ids):,} of {total}, with seed {seed}."]
    strata = sorted((each for each in audit.strata if each.key), key=lambda each: -each.items)
    for each in strata[:_STRATA_SHOWN]:
        name = ", ".join(value or "(blank)" for value in each.key.values())
        lines.append(f"  {printable(name)}: {each.drawn:,} of {each.items:,}")
    if rest := strata[_STRATA_SHOWN:]:
        lines.append(f"  {len(rest):,} more: {sum(each.drawn for each in rest):,} in all")
    answers = printable(listed(audit.answer_columns))
    lines.append(f"Fill in {answers} for every item; the dataset's `join` and `gold` then read it.")
    return "\n".join(lines) + "\n"
