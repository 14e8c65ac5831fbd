"""The Python API. It never prints or exits."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from reliability_checks.config.load import Config, load_configs, parse_config
from reliability_checks.config.models import Dataset
from reliability_checks.errors import ConfigError, DataError
from reliability_checks.gate.record import RunResult
from reliability_checks.gate.runner import RunOptions, run_configs
from reliability_checks.stats.catalog import STATISTICS

if TYPE_CHECKING:
    from reliability_checks.gate.measurement import Measurement
    from reliability_checks.reports.description import Description

_DATASET = "ratings"


def run(
    config: str | Path | Mapping[str, Any] = "reliability.yaml",
    data: Mapping[str, Any] | None = None,
    *,
    checks: str | Sequence[str] = (),
    strict: bool = False,
    baseline: str | Path | None = None,
    history: str | Path | None = None,
) -> RunResult:
    """Evaluate a config: a YAML file, or a mapping with the same keys.

    `data` gives, by dataset, a frame or a path to read in place of the config's. A fault in the
    config or the data does not raise: the result's status is "error", and it has not passed.
    `history` is a folder of earlier runs to compare with, to which this one is added.
    """
    if data is not None and not isinstance(data, Mapping):
        raise ConfigError("`data` names each dataset: data={'essays': frame}.")
    only = [checks] if isinstance(checks, str) else checks
    options = RunOptions(
        data=data or {}, only=only, strict=strict, baseline=baseline, history=history
    )
    result = _run(config, options)
    if history is None:
        return result
    from reliability_checks.entry.report_files import kept_in

    return kept_in(history, result, _files_read(result))


def _run(config: str | Path | Mapping[str, Any], options: RunOptions) -> RunResult:
    if not isinstance(config, Mapping):
        configs, problems = load_configs([config])
        return run_configs(configs, options, problems)
    try:
        return run_configs(
            [parse_config({"datasets": dict.fromkeys(options.data), **config})], options
        )
    except ConfigError as error:
        return RunResult(errors=error.problems, strict=options.strict)


def measure(frame: Any, *more: Any, statistic: str | None = None, **keys: Any) -> Measurement:
    """One statistic, with no verdict. `keys` are the YAML's, of either kind.

    `measure(data, "icc")` takes a frame, a file, or an array of items by raters, and
    `measure(first, second, "cohen_kappa")` a list for each rater.

    Raises `ConfigError`, `DataError` or `UndefinedStatistic` when there is no estimate to give.
    """
    from reliability_checks.gate.measurement import measure_check

    if statistic is None:
        if not more or not isinstance(more[-1], str):
            raise ConfigError("Name the statistic last: measure(first, second, 'cohen_kappa').")
        statistic, more = more[-1], more[:-1]
    frame, keys = _as_frame([frame, *more], keys)
    any_bar = STATISTICS.get(str(statistic).lower(), STATISTICS["icc"]).any_bar
    return measure_check(_one_check(statistic, any_bar | keys), frame)


def describe(
    frame: Any, *more: Any, scale: Literal["labels", "grades", "scores"] | None = None, **keys: Any
) -> Description:
    """Every coefficient that applies, for the data that `measure` takes.

    `keys` are a dataset's, and `by`, `reference`, `visit`, `transform`, `interval` or `confidence`.
    `scale` is needed where a few whole numbers could be codes, grades or scores.
    """
    from reliability_checks.gate.description import SHARED_KEYS, Request, described
    from reliability_checks.reports.description import Description

    if scale not in (None, "labels", "grades", "scores"):
        raise ConfigError("`scale` is 'labels', 'grades' or 'scores'.")
    frame, keys = _as_frame([frame, *more], keys)
    shared = {key: keys.pop(key) for key in SHARED_KEYS if key in keys}
    return Description(described(Request(keys, shared, scale, data=frame)))


def assert_reliable(
    frame: Any,
    statistic: str,
    *,
    min: float | None = None,
    max: float | None = None,
    strict: bool = False,
    **keys: Any,
) -> RunResult:
    """Raise `AssertionError`, with the report as its message, unless the check passes."""
    __tracebackhide__ = True
    from reliability_checks.reports.terminal import render

    frame, keys = _as_frame([frame], keys)
    options = RunOptions(data={_DATASET: frame}, strict=strict)
    result = run_configs([_one_check(statistic, keys | {"min": min, "max": max})], options)
    if not result.passed:
        raise AssertionError("\n" + render(result))
    if result.status == "warn":
        import warnings

        warnings.warn("\n" + render(result), stacklevel=2)
    return result


def write_report(result: RunResult, path: str | Path, *, reveal_gold: bool = False) -> None:
    """Write a report in the format of the file's extension, and never over an input."""
    from reliability_checks.entry.report_files import refuse_to_overwrite, write_atomically

    refuse_to_overwrite(Path(path), result.configs, _files_read(result))
    write_atomically(result, Path(path), reveal_gold=reveal_gold)


def _as_frame(given: Sequence[Any], keys: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """Lists and arrays become a wide frame, with the keys that say so."""
    from reliability_checks.sources.lists import frame_of_raters, frame_of_rows, is_sequence
    from reliability_checks.sources.reading import supplied_paths

    if len(given) == 1 and (supplied_paths(given[0]) or not is_sequence(given[0])):
        return given[0], keys
    if keys.get("layout", "wide") != "wide":
        raise ConfigError("Lists and arrays hold items by raters. For a `layout`, pass a frame.")
    frame = frame_of_raters(given) if len(given) > 1 else frame_of_rows(given[0])
    items, columns = frame.shape
    # Some packages take a row for each rater.
    if len(given) == 1 and columns - 1 > items and "layout" not in keys:
        raise DataError(
            f"This would be {columns - 1:,} raters of {items:,} items. If each row is a rater, "
            'transpose it; if each is an item, say so with layout="wide".'
        )
    raters = [name for name in frame.columns[1:] if name != keys.get("gold")]
    return frame, {"layout": "wide", "item": "item", "raters": raters} | keys


def _files_read(result: RunResult) -> set[str]:
    return {each.name for r in result.by_check() if r[0].account for each in r[0].account.inputs}


def _one_check(statistic: str, keys: Mapping[str, Any]) -> Config:
    dataset = {key: value for key, value in keys.items() if key in Dataset.__struct_fields__}
    if "questions" in keys or isinstance(keys.get("rating"), list | tuple):
        dataset.pop("rating", None)  # It chooses among the questions.
    check = {"name": statistic, "statistic": statistic}
    check |= {key: value for key, value in keys.items() if key not in dataset}
    return parse_config({"datasets": {_DATASET: dataset}, "checks": [check]})
