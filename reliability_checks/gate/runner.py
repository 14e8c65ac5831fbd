"""Runs checks. One check's error never stops the others, and each dataset is read once."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reliability_checks.config.load import Config
from reliability_checks.config.models import Check
from reliability_checks.errors import (
    ConfigError,
    DataError,
    Problem,
    ReliabilityError,
    did_you_mean,
    explain_failure,
    listed,
    quoted,
)
from reliability_checks.gate.baseline import Baseline, load_baseline
from reliability_checks.gate.decide import Previous, Refused, decide
from reliability_checks.gate.record import CheckRecord, CheckResult, RunResult
from reliability_checks.guards.guard import Context

if TYPE_CHECKING:
    from reliability_checks.cleaning.dataset import LoadedDataset
    from reliability_checks.gate.evidence import EvidenceBuilder


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    data: Mapping[str, Any] = field(default_factory=dict)
    """By dataset, a frame or paths to read in place of the config's."""
    only: Collection[str] = ()
    """The names of the checks to run; by default all."""
    strict: bool = False
    baseline: str | Path | None = None
    keep_evidence: bool = True
    """Whether the run holds on to its ratings, which the HTML and CSV reports need."""
    on_progress: Callable[[str, float], None] = lambda task, share: None


def run_configs(
    configs: Sequence[Config], options: RunOptions, problems: Sequence[Problem] = ()
) -> RunResult:
    """`problems` are those of configs that could not be loaded."""
    result = RunResult(errors=tuple(problems), strict=options.strict, configs=tuple(configs))
    try:
        baseline = load_baseline(options.baseline)
        if not problems:
            _refuse_unknown("check", options.only, [k.name for c in configs for k in c.checks])
            _refuse_unknown("dataset", options.data, [name for c in configs for name in c.datasets])
    except ConfigError as error:
        return replace(result, errors=(*problems, *error.problems))
    checks: list[CheckResult] = []
    evidence = _evidence_builder() if options.keep_evidence else None
    for config in configs:
        chosen = [each for each in config.checks if not options.only or each.name in options.only]
        runner = Runner(config, chosen, options, baseline, evidence)
        checks += [each for check in chosen for each in runner.run(check)]
    return replace(result, checks=tuple(checks), evidence=evidence)


def _evidence_builder() -> EvidenceBuilder:
    from reliability_checks.gate.evidence import EvidenceBuilder

    return EvidenceBuilder()


def _refuse_unknown(kind: str, names: Collection[str], known: Sequence[str]) -> None:
    for name in names:
        if name not in known:
            hint = did_you_mean(name, known) or f" There are: {listed(known)}."
            raise ConfigError(f"There is no {kind} {quoted(name)}.{hint}")


class Runner:
    """Keeps each dataset from its first use until the last of `checks` is done with it."""

    def __init__(
        self,
        config: Config,
        checks: Sequence[Check],
        options: RunOptions,
        baseline: Baseline,
        evidence: EvidenceBuilder | None = None,
    ) -> None:
        self._config, self._options = config, options
        self._baseline, self._evidence = baseline, evidence
        self._uses_left = Counter(check.dataset for check in checks)
        self._loaded: dict[str, LoadedDataset | ReliabilityError] = {}

    def run(self, check: Check) -> list[CheckResult]:
        record = CheckRecord.of(check, self._config)
        try:
            return self._evaluate(check, record)
        except Exception as error:
            refused = Refused(explain_failure(error))
            verdict = decide(refused, record.rule, Previous(), self._options.strict)
            return [CheckResult(check=record, status=verdict.status, findings=verdict.findings)]

    def _evaluate(self, check: Check, record: CheckRecord) -> list[CheckResult]:
        from reliability_checks.cleaning.spec import CleaningSpec
        from reliability_checks.gate.evaluation import Evaluation

        progress = partial(self._options.on_progress, f"Checking {check.name}")
        dataset, loaded = self._config.datasets[check.dataset], self._dataset(check.dataset)
        progress(0)
        spec = CleaningSpec.of(check, dataset)
        cleaned = loaded.clean(spec)
        del loaded  # After its last check, the table's memory is free for the statistic.
        context = Context(check, dataset, spec.kind)
        evaluation = Evaluation(context, record, cleaned, strict=self._options.strict)
        return evaluation.results(self._baseline, self._evidence, progress)

    def _dataset(self, name: str) -> LoadedDataset:
        from reliability_checks.cleaning.dataset import load_dataset

        if name not in self._loaded:
            progress = partial(self._options.on_progress, f"Reading {name}")
            try:
                self._loaded[name] = load_dataset(
                    self._config, name, self._options.data.get(name), progress
                )
            except DataError as error:
                self._loaded[name] = error
        self._uses_left[name] -= 1
        loaded = self._loaded[name] if self._uses_left[name] > 0 else self._loaded.pop(name)
        if isinstance(loaded, ReliabilityError):
            raise loaded
        return loaded
