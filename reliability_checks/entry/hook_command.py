"""`reliability-checks hook`, which pre-commit calls."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path
from typing import TYPE_CHECKING

import click

from reliability_checks.entry.console import Exit, show
from reliability_checks.entry.run_command import publish
from reliability_checks.errors import Problem, listed

if TYPE_CHECKING:
    from reliability_checks.config.load import Config
    from reliability_checks.entry.changes import Changes

_FILE = click.Path(path_type=Path, readable=False)
_NO_CONFIG = (
    "There is no reliability*.yaml in this folder or below. Write one with "
    "`reliability-checks init DATAFILE` and `git add` it, or name yours with --config."
)


@click.command(
    short_help="Run the checks whose config or data changed, for pre-commit.",
    epilog="""\b
Examples:
  reliability-checks hook data/ratings.csv
  reliability-checks hook --config gates/labels.yaml data/ratings.csv""",
)
@click.argument("files", nargs=-1, type=_FILE)
@click.option("--config", "named", multiple=True, type=_FILE, help="Use this config too.")
@click.option("--ignore", multiple=True, metavar="GLOB", help="Do not take these for configs.")
@click.option("--strict", is_flag=True, help="Fail on a warning too.")
@click.option(
    "--baseline", metavar="RESULT.json", type=_FILE, help="Enforce max_drop against this report."
)
def hook(
    files: Sequence[Path],
    named: Sequence[Path],
    ignore: Sequence[str],
    strict: bool,
    baseline: Path | None,
) -> Exit:
    """Run the checks whose config or data is among FILES, or is staged for deletion.

    Every reliability*.yaml or .yml in this folder and below is a config.
    """
    from reliability_checks.config.load import load_configs
    from reliability_checks.entry.changes import Changes, deleted_files, find_configs
    from reliability_checks.gate.runner import RunOptions, run_configs

    found = [p for p in find_configs() if not any(fnmatch(p.as_posix(), i) for i in ignore)]
    # A config that does not load cannot say what its data is, so it blocks every commit.
    configs, problems = load_configs([*found, *named])
    if not found and not named:
        problems.append(Problem(_NO_CONFIG))
    changes = Changes([*files, *deleted_files()])
    narrowed = [_narrowed(each, changes, has_baseline=baseline is not None) for each in configs]
    if not problems and not any(each.checks for each in narrowed):
        return Exit.PASSED
    options = RunOptions(strict=strict, baseline=baseline, keep_evidence=False)
    return publish(run_configs(narrowed, options, problems))


def _narrowed(config: Config, changes: Changes, *, has_baseline: bool) -> Config:
    """The affected checks, as far as a commit can decide them. Says what it leaves out."""
    from reliability_checks.entry.changes import file_patterns

    affected = changes.affected(config)
    checks = [each for each in affected if file_patterns(config.datasets[each.dataset])]
    if elsewhere := [each.name for each in affected if each not in checks]:
        show(f"Not run, since their data is not in files: {listed(elsewhere)}.\n")
    if not has_baseline and (drifting := [k.name for k in checks if k.max_drop is not None]):
        show(f"`max_drop` is not enforced without --baseline: {listed(drifting)}.\n")
        checks = [each.model_copy(update={"max_drop": None}) for each in checks]
    return replace(config, checks=tuple(checks))
