"""Judging a commit's files without the earlier data, in which a bad batch would be lost."""

from collections.abc import Iterator, Sequence

from reliability_checks.config.load import Config
from reliability_checks.config.models import Check, Dataset
from reliability_checks.findings import Finding
from reliability_checks.frozen import asdict, replace
from reliability_checks.gate.baseline import load_baseline
from reliability_checks.gate.decide import DEFAULT_MIN_ITEMS, Rule
from reliability_checks.gate.record import CheckResult
from reliability_checks.gate.runner import Runner, RunOptions
from reliability_checks.sources.source import InputFile


class _Part(Dataset):
    is_whole = False


def faults_alone(
    config: Config, name: str, files: Sequence[InputFile], options: RunOptions
) -> Iterator[CheckResult]:
    """What does not pass in each of these files of a dataset, where it has enough shared items.

    Those that have too few are judged together: they may be small, or hold one rater each.
    """
    # The items and ratings that were ordered may well be in the other files.
    part = _Part(**asdict(replace(config.datasets[name], ratings_per_item=None)))
    checks = tuple(_for_a_part(check) for check in config.checks if check.dataset == name)
    config = replace(config, datasets={name: part}, checks=checks)
    unjudged: dict[str, list[InputFile]] = {check.name: [] for check in checks}
    for file in files:
        runner = _runner(config, checks, [file], options)
        for check in checks:
            results = _judged(runner.run(check))
            unjudged[check.name] += [] if results else [file]
            yield from _faults(results, [file])
    for check in checks:
        if len(rest := unjudged[check.name]) > 1:
            yield from _faults(_judged(_runner(config, [check], rest, options).run(check)), rest)


def _for_a_part(check: Check) -> Check:
    """The keys that ask for an amount of evidence are for the whole dataset to meet."""
    return replace(
        check,
        gate_on=check.gate_on if Rule.of(check).fails_only_if_clear else "estimate",
        skip_under=check.skip_under or DEFAULT_MIN_ITEMS,
        min_items=None,
        min_overlap=None,
        max_drop=None,
    )


def _runner(
    config: Config, checks: Sequence[Check], files: Sequence[InputFile], options: RunOptions
) -> Runner:
    options = replace(options, data={checks[0].dataset: files})
    return Runner(config, checks, options, load_baseline(None))


def _judged(results: Sequence[CheckResult]) -> list[CheckResult]:
    """A part may lack a rater or a second label through no fault. The whole shows real errors."""
    return [each for each in results if each.measured and each.reason != "too_few_items"]


def _faults(results: Sequence[CheckResult], files: Sequence[InputFile]) -> Iterator[CheckResult]:
    which = files[0].name if len(files) == 1 else f"{len(files):,} changed files"
    why = Finding.of("judged_alone", files=[each.name for each in files])
    for each in results:
        if each.status != "pass":
            check = replace(each.check, name=f"{each.name} ({which} alone)")
            yield replace(each, check=check, findings=(*each.findings, why))
