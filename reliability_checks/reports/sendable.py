"""A run as the raters may see it: with no known answer, and no sign of which items have one.

Every report but the JSON is made from this copy, so no format has a filter of its own. Figures
stay. Text stays only where it is known to be harmless, so a new kind of finding is withheld until
someone has looked at it.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any, TypeVar

from reliability_checks.config.reference import Gold, OtherRows
from reliability_checks.findings import Finding
from reliability_checks.frozen import replace
from reliability_checks.gate.basis import Basis, Origin
from reliability_checks.gate.decide import enforced
from reliability_checks.gate.record import CheckResult, GoldCoverage, RunResult, worst_first
from reliability_checks.reports.wording import topic
from reliability_checks.text import fold

if TYPE_CHECKING:
    from reliability_checks.config.load import Config
    from reliability_checks.config.models import Check, Dataset, Question

WITHHELD = "(withheld)"
_MOSTLY = 0.8
"""To name items of which this share have known answers is to name those that have."""
_SMALLEST_NAMED_GROUP = 20
_HARMLESS_KEYS = {
    *("rater", "raters", "higher", "lower", "members", "name"),
    *("reason", "failure", "gate_on", "file", "column", "keys", "changes"),
}
"""The data of a finding that names raters or parts of the config, never items or labels."""
_FROM_RATINGS_ALONE = {
    "diagnosis",
    "guards",
    "planning",
    "regions",
    "statistics",
    "drift",
    "references",
    "studies",
}
"""The topics whose findings, in a check between raters, quote only what the raters gave."""
_Filtered = TypeVar("_Filtered", "Check", "Dataset", "Question")


def sendable(run: RunResult) -> RunResult:
    secrets = {config.file: _Secrets(config, run) for config in run.configs}
    if not any(each.datasets for each in secrets.values()):
        return run
    checks = (
        result
        for results in run.by_check()
        for result in secrets[results[0].check.config].kept_from(results)
    )
    configs = (each.censored_config() for each in secrets.values())
    return replace(run, checks=tuple(checks), configs=tuple(configs), withholds_gold=True)


class _Secrets:
    """Where one config has known answers."""

    def __init__(self, config: Config, run: RunResult) -> None:
        self._config, self._strict = config, run.strict
        self._checks = {check.name: check for check in config.checks}
        audited = {check.dataset for check in config.checks if check.held_against == Gold()}
        self.datasets = audited | {k for k, each in config.datasets.items() if _gold_columns(each)}
        own = (each for each in run.checks if each.check.config == config.file)
        self.datasets |= {each.check.dataset for each in own if _lacks_control_tasks(each)}
        self._audit_samples = {
            results[0].check.dataset
            for results in run.by_check()
            if results[0].check.config == config.file
            and _is_audit_sample(results)
            and not self._checks[results[0].name].where
        }

    def kept_from(self, results: Sequence[CheckResult]) -> Sequence[CheckResult]:
        """One check's results."""
        check = self._checks[results[0].name]
        if check.dataset not in self.datasets:
            return results
        dataset = self._config.datasets[check.dataset]
        gold, by = _gold_columns(dataset), set(map(fold, check.by))
        filters = {*map(fold, check.where), *map(fold, dataset.where)}
        if isinstance(check.rival, OtherRows):
            filters.add(fold(check.rival.column))
        is_sample = check.dataset in self._audit_samples or _is_audit_sample(results)
        # A lazy frame's items are merged by their known answers too, and named after one of each.
        are_merged = any(
            i.patterns for each in results if each.account for i in each.account.inputs
        )
        chosen_by_gold = is_sample or are_merged or bool(gold & (by | filters))
        chosen_by_gold |= any(map(_lacks_control_tasks, results))
        if check.held_against != Gold() and not chosen_by_gold:
            return [_censored(each, sealed=False) for each in results]
        names_tell = bool(by & (gold | set(map(fold, dataset.item or ["item"]))))
        named, unnamed = list[CheckResult](), list[CheckResult]()
        for result in results:
            hides_name = bool(by) and (names_tell or _stands_out(result.gold_coverage, is_sample))
            basis = self._blind(result, may_name_items=not (chosen_by_gold or hides_name))
            sealed = replace(_censored(result, sealed=True), basis=basis)
            (unnamed if hides_name else named).append(sealed)
        return [*named, *_without_names(unnamed, check.by)]

    def _blind(self, result: CheckResult, *, may_name_items: bool) -> Basis | None:
        """What the rework list is made from: the ratings alone, and who fails."""
        if (basis := result.basis) is None:
            return None
        fails = enforced(result.status, strict=self._strict) == "fail" and not result.lacks_data
        origins = [
            Origin(replace(group, ratings=replace(group.ratings, gold=None)), raters * fails)
            for group, raters in basis.origins
        ]
        return Basis(None, basis.context, basis.estimator, origins, may_name_items=may_name_items)

    def censored_config(self) -> Config:
        """A filter or a query may be just what picks out the items with known answers."""
        config, datasets = self._config, dict(self._config.datasets)
        for name in self.datasets:
            dataset = _without_filters(datasets[name])
            questions = {key: _without_filters(each) for key, each in dataset.questions.items()}
            sql = dataset.sql and replace(dataset.sql, query=WITHHELD)
            datasets[name] = replace(dataset, questions=questions, sql=sql)
        checks = (_without_filters(c) if c.dataset in self.datasets else c for c in config.checks)
        return replace(config, datasets=datasets, checks=tuple(checks))


def _lacks_control_tasks(result: CheckResult) -> bool:
    """An export's control tasks are left out between raters, so a list's gaps would show them."""
    return result.account is not None and "control_task" in result.account.ratings_dropped


def _gold_columns(dataset: Dataset) -> set[str]:
    columns = dataset.gold, *(each.gold for each in dataset.questions.values())
    return {fold(each) for each in columns if each}


def _without_filters(keys: _Filtered) -> _Filtered:
    return replace(keys, where=dict.fromkeys(keys.where, (True, (WITHHELD,))))


def _is_audit_sample(results: Sequence[CheckResult]) -> bool:
    """Whether a check saw hardly any items but those with known answers."""
    for _, own in groupby(results, lambda each: each.check.question):
        groups = {_group(each, each.check.by): each.gold_coverage for each in own}
        found = [each for each in groups.values() if each]
        if sum(each.known for each in found) > _MOSTLY * sum(each.items for each in found):
            return True
    return False


def _group(result: CheckResult, by: Sequence[str]) -> tuple[str | None, ...]:
    return tuple(map(result.slice.get, by))


def _stands_out(group: GoldCoverage | None, is_sample: bool) -> bool:
    """Whether a group's figures, with its name, would point to the items with known answers."""
    if group is None:
        return False
    is_mostly_known = group.known > _MOSTLY * group.items
    return group.items < _SMALLEST_NAMED_GROUP or (is_mostly_known and not is_sample)


def _without_names(results: Sequence[CheckResult], by: Sequence[str]) -> Iterator[CheckResult]:
    """Numbered in the order of their figures, since that of their names would tell too."""
    numbers: dict[tuple[str | None, ...], int] = {}
    for result in worst_first(sorted(results, key=lambda each: (each.messages, str(each.counts)))):
        number = numbers.setdefault(_group(result, by), len(numbers) + 1)
        key = {k: f"(withheld {number})" if k in by else v for k, v in result.slice.items()}
        yield replace(result, slice=key)


def _censored(result: CheckResult, *, sealed: bool) -> CheckResult:
    """A result that is not `sealed` owes nothing to the known answers, but shares their files."""

    def harmless(findings: Iterable[Finding]) -> tuple[Finding, ...]:
        findings = map(_without_example, findings) if sealed else findings
        return tuple(each for each in findings if _is_harmless(each, sealed=sealed))

    findings, account = harmless(result.findings), result.account
    if result.status in ("fail", "error") and findings[:1] != result.findings[:1]:
        findings = (Finding.of("cause_withheld", is_error=result.status == "error"), *findings)
    if account and any(each.query for each in account.inputs):
        inputs = (replace(each, query=each.query and WITHHELD) for each in account.inputs)
        account = replace(account, inputs=tuple(inputs))
    result = replace(result, findings=findings, account=account)
    if not sealed:
        return result
    if measured := result.measured:
        measured = replace(
            measured,
            matrices=None,
            two_labels=None,
            residuals=None,
            findings=harmless(measured.findings),
            advice=harmless(measured.advice),
        )
    return replace(result, measured=measured, diagnosis=None)


def _without_example(finding: Finding) -> Finding:
    """The raters need to know how much is unanswered."""
    is_count = finding.code == "unanswered"
    return replace(finding, data={**finding.data, "item": None}) if is_count else finding


def _is_harmless(finding: Finding, *, sealed: bool) -> bool:
    if sealed and topic(finding) == "diagnosis":
        return finding.code == "level_differs_from_reference"
    if not sealed and finding.code == "undefined":
        return True
    # An error's message may quote any cell of any file.
    if not sealed and topic(finding) in _FROM_RATINGS_ALONE and "message" not in finding.data:
        return True
    return not any(_has_text(v) for key, v in finding.data.items() if key not in _HARMLESS_KEYS)


def _has_text(value: Any) -> bool:
    if isinstance(value, Mapping):
        return bool(value)
    return any(map(_has_text, value)) if isinstance(value, list | tuple) else isinstance(value, str)
