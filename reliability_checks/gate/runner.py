"""Runs checks. One check's error never stops the others, and each dataset is read once."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reliability_checks.config.load import Config
from reliability_checks.config.models import Check
from reliability_checks.config.questions import QUESTION, Asked, questions_asked
from reliability_checks.config.reference import OtherRows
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
from reliability_checks.findings import Finding
from reliability_checks.frozen import Frozen, field, replace
from reliability_checks.gate.baseline import Earlier, load_earlier
from reliability_checks.gate.decide import Outcome, Previous, Refused, Vanished, decide
from reliability_checks.gate.record import CheckRecord, CheckResult, RunResult
from reliability_checks.guards.guard import Context

if TYPE_CHECKING:
    from reliability_checks.cleaning.dataset import LoadedDataset
    from reliability_checks.gate.evaluation import Evaluation


class RunOptions(Frozen, kw_only=True):
    data: Mapping[str, Any] = field(default_factory=dict)
    """By dataset, a frame or paths to read in place of the config's."""
    only: Collection[str] = ()
    """The names of the checks to run; by default all."""
    strict: bool = False
    baseline: str | Path | None = None
    history: str | Path | None = None
    keep_evidence: bool = True
    """Whether results hold on to their ratings, for the HTML and CSV reports and for Python."""
    on_progress: Callable[[str, float], None] = lambda task, share: None


def run_configs(
    configs: Sequence[Config], options: RunOptions, problems: Sequence[Problem] = ()
) -> RunResult:
    """`problems` are those of configs that could not be loaded."""
    result = RunResult(errors=tuple(problems), strict=options.strict, configs=tuple(configs))
    try:
        baseline = load_earlier(options.baseline, options.history)
        if not problems:
            _refuse_unknown("check", options.only, [k.name for c in configs for k in c.checks])
            _refuse_unknown("dataset", options.data, [name for c in configs for name in c.datasets])
    except ConfigError as error:
        return replace(result, errors=(*problems, *error.problems))
    checks: list[CheckResult] = []
    for config in configs:
        chosen = [each for each in config.checks if not options.only or each.name in options.only]
        runner = Runner(config, chosen, options, baseline)
        checks += [each for check in chosen for each in runner.run(check)]
    return replace(result, checks=tuple(checks))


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
        baseline: Earlier,
    ) -> None:
        self._config, self._options, self._baseline = config, options, baseline
        self._uses_left = Counter(check.dataset for check in checks)
        self._loaded: dict[str, LoadedDataset | ReliabilityError] = {}

    def run(self, check: Check) -> list[CheckResult]:
        questions = questions_asked(check, self._config.datasets[check.dataset])
        records = [CheckRecord.of(each, self._config) for each in questions]
        try:
            return self._without_needless_advice(check, self._evaluate(questions, records))
        except Exception as error:
            return [self._unmeasured(records[0], {}, Refused(explain_failure(error)), Previous())]

    def _without_needless_advice(
        self, check: Check, results: list[CheckResult]
    ) -> list[CheckResult]:
        """Nobody need add `per: rater` if another check has it."""
        own, needless = (check.dataset, check.held_against, "rater"), Finding.of("try_per_rater")
        if all((each.dataset, each.held_against, each.per) != own for each in self._config.checks):
            return results
        return [
            replace(each, findings=tuple(f for f in each.findings if f != needless))
            if needless in each.findings
            else each
            for each in results
        ]

    def _evaluate(
        self, questions: Sequence[Asked], records: Sequence[CheckRecord]
    ) -> list[CheckResult]:
        """One question's error does not stop the others."""
        from reliability_checks.gate.allowance import allow_for_their_number

        check, strict = questions[0].check, self._options.strict
        results: dict[int, list[CheckResult]] = {}

        @contextmanager
        def apart(at: int) -> Iterator[None]:
            try:
                yield
            except Exception as error:
                record, refused = records[at], Refused(explain_failure(error))
                results[at] = [self._unmeasured(record, record.question_slice, refused, Previous())]

        def progress(at: int, share: float) -> None:
            self._options.on_progress(f"Checking {check.name}", (at + share) / len(questions))

        loaded, evaluations = self._dataset(check.dataset), {}
        progress(0, 0)
        for at, asked in enumerate(questions):
            with apart(at):
                evaluations[at] = self._evaluation(loaded, asked, records[at])
        del loaded  # After its last check, the table's memory is free for the statistic.
        for at, evaluation in evaluations.items():
            with apart(at):
                evaluation.measure(self._baseline, partial(progress, at))
        evaluations = {at: each for at, each in evaluations.items() if at not in results}
        if records[0].rule.fails_only_if_clear:
            attempts = [attempt for each in evaluations.values() for attempt in each.attempts]
            allow_for_their_number(attempts, records[0].rule, check.confidence, strict=strict)
        shows_some = not all(each.skips_all for each in evaluations.values())
        for at, evaluation in evaluations.items():
            with apart(at):
                results[at] = evaluation.results(
                    keeps_basis=self._options.keep_evidence, may_skip_all=shows_some
                )
        return self._with_gone_questions(
            [r for at in sorted(results) for r in results[at]], records
        )

    def _evaluation(self, loaded: LoadedDataset, asked: Asked, record: CheckRecord) -> Evaluation:
        from reliability_checks.cleaning.spec import CleaningSpec
        from reliability_checks.gate.evaluation import Evaluation

        spec = CleaningSpec.of(asked.check, asked.dataset)
        context = Context(asked.check, asked.dataset, spec.kind)
        # Only a diagnosis reads the known answers, so a fault in them cannot touch the verdict.
        wants_gold = asked.dataset.gold and not asked.check.held_against
        with_gold = partial(loaded.clean, replace(spec, against_gold=True)) if wants_gold else None
        cleaned, strict = loaded.clean(spec), self._options.strict
        rival_rows = None
        if isinstance(rival := asked.check.rival, OtherRows):
            try:
                rival_rows = loaded.clean(spec.of_other_rows(asked.check, rival))
            except DataError as error:
                raise DataError(f"In the rows of `versus`: {error}") from None
        return Evaluation(
            context, record, cleaned, strict=strict, with_gold=with_gold, rival_rows=rival_rows
        )

    def _with_gone_questions(
        self, results: list[CheckResult], records: Sequence[CheckRecord]
    ) -> list[CheckResult]:
        drift = self._baseline.gone_questions(records)
        if drift.gone:
            results[0] = replace(results[0], findings=(*results[0].findings, drift.gone))
        return results + [
            self._unmeasured(replace(records[0], question=key[QUESTION]), key, Vanished(), before)
            for key, before in drift.vanished
        ]

    def _unmeasured(
        self, record: CheckRecord, key: Mapping[str, str], outcome: Outcome, previous: Previous
    ) -> CheckResult:
        verdict = decide(outcome, record.rule, previous, self._options.strict)
        return CheckResult(
            check=record,
            status=verdict.status,
            reason=verdict.reason,
            findings=verdict.findings,
            slice=key,
        )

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
