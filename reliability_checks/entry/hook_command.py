"""`reliability-checks hook`, which pre-commit calls."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import TYPE_CHECKING

import click

from reliability_checks.entry.console import Exit, show
from reliability_checks.entry.run_command import publish
from reliability_checks.errors import ConfigError, Problem, listed, quoted
from reliability_checks.frozen import replace

if TYPE_CHECKING:
    from reliability_checks.config.load import Config
    from reliability_checks.entry.changes import Changes
    from reliability_checks.gate.record import RunResult

_FILE = click.Path(path_type=Path, readable=False)
_NO_CONFIG = (
    "There is no reliability*.yaml in this folder or below. Write one with "
    "`reliability-checks init DATAFILE` and `git add` it, or name yours with --config."
)


class _HookCommand(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """pre-commit puts no `--` before the file names, so one called `-h` would pass for help."""
        files = {each for each in args if each.startswith("-") and os.path.lexists(each)}
        options = {name for parameter in self.params for name in parameter.opts}
        for name in files:
            if name.partition("=")[0] in options:
                raise click.UsageError(f"{quoted(name)} is an option and a file. Rename the file.")
        return super().parse_args(ctx, [f"./{each}" if each in files else each for each in args])


@click.command(
    cls=_HookCommand,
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

    Every reliability*.yaml or .yml in this folder and below is a config. Where a dataset has
    several files, the changed ones are also judged alone.
    """
    from reliability_checks.config.load import load_configs
    from reliability_checks.entry import git
    from reliability_checks.entry.changes import Changes

    def is_wanted(path: Path) -> bool:
        return not any(fnmatch(path.as_posix(), pattern) for pattern in ignore)

    found = list(filter(is_wanted, git.find_configs()))
    # A config that does not load cannot say what its data is, so it blocks every commit.
    configs, problems = load_configs([*found, *named])
    if not found and not named:
        problems.append(Problem(_NO_CONFIG))
    changes = Changes([*files, *git.unlisted_changes()])
    narrowed = [_narrowed(each, changes, has_baseline=baseline is not None) for each in configs]
    if pushed := git.pushed_commit():
        _refuse_other_files(pushed, narrowed, is_wanted)
    if not problems and not any(each.checks for each in narrowed):
        return Exit.PASSED
    return publish(_run(narrowed, problems, changes, strict=strict, baseline=baseline))


def _run(
    configs: Sequence[Config],
    problems: Sequence[Problem],
    changes: Changes,
    *,
    strict: bool,
    baseline: Path | None,
) -> RunResult:
    from reliability_checks.entry.alone import faults_alone
    from reliability_checks.entry.progress import progress_bar
    from reliability_checks.gate.runner import RunOptions, run_configs

    with progress_bar() as on_progress:
        options = RunOptions(
            strict=strict, baseline=baseline, keep_evidence=False, on_progress=on_progress
        )
        result = run_configs(configs, options, problems)
        alone = [
            fault
            for config in configs
            for name in dict.fromkeys(check.dataset for check in config.checks)
            if (changed := changes.among(config.datasets[name], config.base))
            for fault in faults_alone(config, name, changed, options)
        ]
    return replace(result, checks=(*result.checks, *alone))


def _refuse_other_files(
    pushed: str, configs: Sequence[Config], is_wanted: Callable[[Path], bool]
) -> None:
    """The hook reads the working folder, which may hold another branch than the one pushed."""
    from reliability_checks.entry import git
    from reliability_checks.entry.changes import Changes

    differing = git.unlike(pushed)
    others = Changes([*differing, *git.untracked()])
    files = [path.as_posix() for path in differing if git.is_config(path) and is_wanted(path)]
    checks = [check.name for config in configs for check in others.affected(config)]
    if files or checks:
        what = listed(files) if files else f"the data or config of {listed(checks)}"
        raise ConfigError(
            f"In the working folder, {what} is not as in {quoted(pushed)}, so that commit cannot "
            "be judged. Check it out, and commit or remove any other data files."
        )


def _narrowed(config: Config, changes: Changes, *, has_baseline: bool) -> Config:
    """The affected checks, as far as a commit can decide them. Says what it leaves out."""
    from reliability_checks.entry.changes import file_patterns

    affected = changes.affected(config)
    checks = [each for each in affected if file_patterns(config.datasets[each.dataset])]
    if elsewhere := [each.name for each in affected if each not in checks]:
        show(f"Not run, since their data is not in files: {listed(elsewhere)}.\n")
    if not has_baseline and (drifting := [k.name for k in checks if k.max_drop is not None]):
        show(f"`max_drop` is not enforced without --baseline: {listed(drifting)}.\n")
        checks = [replace(each, max_drop=None) for each in checks]
    return replace(config, checks=tuple(checks))
