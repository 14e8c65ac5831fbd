"""A config as a pytest file, and each of its checks as a test."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest

from reliability_checks.config.load import load_config
from reliability_checks.config.models import Check
from reliability_checks.entry.data_option import named_paths
from reliability_checks.entry.report_files import kept_in
from reliability_checks.errors import ConfigError, did_you_mean, quoted
from reliability_checks.frozen import replace
from reliability_checks.gate.baseline import load_earlier
from reliability_checks.gate.record import RunResult, worst_first
from reliability_checks.gate.runner import Runner, RunOptions
from reliability_checks.reports import terminal
from reliability_checks.reports.escaping import escape_ci_commands, printable
from reliability_checks.reports.summaries import headline

_DATASETS = pytest.StashKey[set[str]]()
"""The names of the datasets in every config that was collected."""


class ConfigFile(pytest.File):
    def collect(self) -> Iterator[CheckTest]:
        try:
            config = load_config(self.path)
        except ConfigError as error:
            lines = (printable(str(problem)) for problem in error.problems)
            raise self.CollectError(escape_ci_commands("\n".join(lines))) from None
        # A baseline knows the config by the name that the command was given.
        start = self.config.invocation_params.dir
        name = self.path.relative_to(start) if self.path.is_relative_to(start) else self.path
        self._gate = replace(config, file=str(name))
        self.config.stash.setdefault(_DATASETS, set()).update(config.datasets)
        for check in config.checks:
            yield CheckTest.from_parent(
                self,
                name=escape_ci_commands(printable(check.name)),
                check=check,
                line=config.lines[check.name] or 1,
            )

    def judge(self, check: Check) -> RunResult:
        try:
            results = self._runner.run(check)
        except ConfigError as error:
            return RunResult(errors=error.problems)
        given = self.config.option
        run = RunResult(checks=(*results,), strict=given.reliability_strict, configs=(self._gate,))
        supplied = [path for paths in self._supplied().values() for path in paths]
        return kept_in(given.reliability_history, run, supplied)

    @cached_property
    def _runner(self) -> Runner:
        """Made once the tests are chosen, so that it keeps a dataset only while one needs it."""
        tests = [each for each in self.session.items if isinstance(each, CheckTest)]
        checks = [each.check for each in tests if each.parent is self]
        options = RunOptions(
            data=self._supplied(), strict=self.config.option.reliability_strict, keep_evidence=False
        )
        given = self.config.option
        baseline = load_earlier(given.reliability_baseline, given.reliability_history)
        return Runner(self._gate, checks, options, baseline)

    def _supplied(self) -> dict[str, list[str]]:
        """A mistyped name is refused, or the config's own data would pass in its place."""
        try:
            data = named_paths(self.config.option.reliability_data)
        except ConfigError as error:
            raise ConfigError(f"--reliability-data: {error}.") from None
        known = sorted(self.config.stash[_DATASETS])
        for name in data:
            if name not in known:
                hint = did_you_mean(name, known)
                raise ConfigError(f"--reliability-data: no config has {quoted(name)}.{hint}")
        return data


class CheckTest(pytest.Item):
    parent: ConfigFile

    def __init__(self, *, check: Check, line: int, **node: Any) -> None:
        super().__init__(**node)
        self.check, self._line = check, line
        self.add_marker("reliability")

    def runtest(self) -> None:
        run = self.parent.judge(self.check)
        report = escape_ci_commands(terminal.render(run))
        if run.status == "pass":
            self.add_report_section("call", "reliability", report)
            return None
        # pytest's closing summary shows only the first line.
        reason = (
            printable(str(run.errors[0])) if run.errors else headline(worst_first(run.checks)[0])
        )
        text = f"{escape_ci_commands(reason)}\n\n{report}"
        if run.passed:
            try:
                return warnings.warn_explicit(text, UserWarning, str(self.path), self._line)
            except UserWarning:
                pass  # With `-W error` it fails like any other check.
        pytest.fail(text, pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self._line - 1, self.name
