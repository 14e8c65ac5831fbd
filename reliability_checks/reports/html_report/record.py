"""The record by which someone else can repeat a run: its data, what was left out, its config."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import yaml

from reliability_checks.cleaning.ledger import JoinCount, Ledger
from reliability_checks.config.load import Config
from reliability_checks.frozen import Frozen, replace
from reliability_checks.gate.record import CheckResult, RunResult
from reliability_checks.reports.escaping import clipped
from reliability_checks.reports.html_report.outline import Outline
from reliability_checks.reports.html_report.phrases import citation, method
from reliability_checks.sources.source import Input

_INPUTS_LISTED = 200
_CONFIG_CHARACTERS = 60_000
_CONFIGS_LISTED = 20
_REASONS = {
    "where": "filtered out",
    "other_raters": "by other raters",
    "not_comparable": "with nothing to compare",
    "control_task": "on control tasks",
}


class Usage(Frozen):
    """What one check made of its data, over all its slices."""

    check: str
    account: Ledger
    rows_dropped: str
    ratings_dropped: str
    ratings_used: int


class Record(Frozen):
    inputs: list[tuple[str, Input]]
    """Each with its dataset's name."""
    inputs_left_out: int
    joins: list[JoinCount]
    usage: list[Usage]
    methods: dict[str, list[str]]
    """Each method, and the checks that use it."""
    citations: list[str]
    configs: list[tuple[str | None, list[str]]]
    """Each config's file, and its lines."""
    configs_left_out: int


def record(run: RunResult, page: Outline) -> Record:
    read = [
        (section, account)
        for section in page.sections
        if (account := next((each.account for each in section.results if each.account), None))
    ]
    inputs = [
        *dict.fromkeys((s.worst.check.dataset, e) for s, account in read for e in account.inputs)
    ]
    configs = run.configs[:_CONFIGS_LISTED]
    methods: dict[str, list[str]] = {}
    for section in page.listed:
        if measured := next((each for each in section.results if each.measured), None):
            methods.setdefault(method(measured), []).append(measured.name)
    firsts = [section.details[0].result for section in page.in_full]
    return Record(
        inputs[:_INPUTS_LISTED],
        max(len(inputs) - _INPUTS_LISTED, 0),
        [*dict.fromkeys(each for _, account in read for each in account.joins)][:_INPUTS_LISTED],
        [_usage(section.results, account) for section, account in read[: len(page.listed)]],
        methods,
        [citation(each) for each in firsts if each.measured],
        [(each.file, _lines(each, _CONFIG_CHARACTERS // len(configs))) for each in configs],
        len(run.configs) - len(configs),
    )


def _usage(results: Sequence[CheckResult], account: Ledger) -> Usage:
    """Each question of a rubric has its own ratings, in the same rows."""
    check = results[0].check
    ledgers = {each.check.question: each.account for each in results if each.account}.values()
    dropped = sum((Counter(each.ratings_dropped) for each in ledgers), Counter[str]())
    account = replace(
        account,
        ratings_read=sum(each.ratings_read for each in ledgers),
        ratings_recoded=sum(each.ratings_recoded for each in ledgers),
    )
    if results[0].slice:
        # Pairs and labels share their ratings, so what they leave out cannot be added up.
        accounts = [] if check.per in ("pair", "category") else [each.account for each in results]
        dropped["not_comparable"] = sum(
            each.ratings_dropped.get("not_comparable", 0) for each in accounts if each
        )
    del dropped["other_slices"]
    used = account.ratings_read - dropped.total()
    return Usage(
        check.name, account, _reasons(Counter(account.rows_dropped)), _reasons(dropped), used
    )


def _reasons(dropped: Counter[str]) -> str:
    return ", ".join(
        f"{count:,} {_REASONS.get(reason, reason.replace('_', ' '))}"
        for reason, count in dropped.most_common()
        if count
    )


def _lines(config: Config, characters: int) -> list[str]:
    """The keys as they took effect, with `defaults` filled in and without database URLs."""
    keys = {
        "datasets": {name: dataset.as_written() for name, dataset in config.datasets.items()},
        "checks": [check.as_written() for check in config.checks],
    }
    text = yaml.safe_dump(keys, sort_keys=False, allow_unicode=True, default_flow_style=None)
    return clipped(text, characters).splitlines()
