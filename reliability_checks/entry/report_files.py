"""Writing reports: whole or not at all, and never over an input."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from reliability_checks.config.load import Config
from reliability_checks.errors import ConfigError, DataError, Problem, explain_failure
from reliability_checks.frozen import replace
from reliability_checks.gate.record import RunResult
from reliability_checks.reports.formats import known_format, render
from reliability_checks.sources.paths import covers, find_files, with_companions

_OWN_START = {
    "csv": "check,",
    "json": '{\n  "schema_version"',
    "txt": r"(ERROR|FAIL|WARN|PASS|SKIP) | {6,}(check )? *statistic ",
}
"""How our reports begin, in the formats that ratings come in too."""


def for_each_report(
    reports: Iterable[Path], step: Callable[[Path], None]
) -> tuple[list[Path], list[Problem]]:
    """The reports for which `step` worked, and why it did not for the others."""
    done, problems = [], list[Problem]()
    for report in dict.fromkeys(reports):
        try:
            step(report)
            done.append(report)
        except ConfigError as error:
            problems += error.problems
        except Exception as error:
            message = f"The report cannot be written. {explain_failure(error)}"
            problems.append(Problem(message, str(report)))
    return done, problems


def records_in(history: str | Path | None) -> list[str]:
    """The pattern of a history's files. A report among them would count as one more run."""
    return [] if history is None else [str(Path(history, "*.json"))]


def kept_in(history: str | Path | None, run: RunResult, inputs: Iterable[str | Path]) -> RunResult:
    """Add the run to a history. If that fails, it comes back with the reason among its errors."""
    if history is None or not run.checks:
        return run
    from reliability_checks.gate.history import new_record

    def keep(record: Path) -> None:
        refuse_to_overwrite(record, run.configs, inputs)
        write_atomically(run, record, reveal_gold=True)

    _, problems = for_each_report([new_record(history)], keep)
    return replace(run, errors=(*run.errors, *problems))


def refuse_to_overwrite(
    report: Path, configs: Sequence[Config], other_inputs: Iterable[str | Path]
) -> None:
    """`other_inputs` are paths or globs from the working directory."""
    name = known_format(report.suffix)
    inputs: list[tuple[Sequence[str], Path]] = [
        ((*with_companions(each.path, each.format), *each.joined), config.base)
        for config in configs
        for each in config.datasets.values()
    ]
    inputs.append(([*map(str, other_inputs), *(c.file for c in configs if c.file)], Path()))
    for patterns, base in inputs:
        if covers(patterns, base, report) or _is_linked(report, patterns, base):
            message = "This is an input, or would be read as one. Write the report elsewhere."
            raise ConfigError(Problem(message, str(report)))
    # A config that does not load cannot say which files are its data.
    if name in _OWN_START and report.is_file():
        with report.open(encoding="utf-8-sig", errors="replace") as stream:
            start = stream.read(200)
        if start and not re.match(_OWN_START[name], start):
            message = "This file is not an earlier report, and may be data. Choose another name."
            raise ConfigError(Problem(message, str(report)))


def _is_linked(report: Path, patterns: Iterable[str], base: Path) -> bool:
    for pattern in patterns if report.exists() else ():
        with suppress(DataError, OSError):
            if any(report.samefile(file.path) for file in find_files([pattern], base)):
                return True
    return False


def write_atomically(run: RunResult, report: Path, *, reveal_gold: bool) -> None:
    content = render(run, report.suffix, reveal_gold=reveal_gold).encode(errors="replace")
    target = report.resolve()
    draft = target.with_name(f".reliability-{os.urandom(6).hex()}.tmp")
    try:
        if target.exists() and not target.is_file():
            target.write_bytes(content)  # A pipe or a device is written to, not replaced.
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("xb") as stream:
            if target.exists():
                draft.chmod(target.stat().st_mode)
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())  # A network disk may not say that it is full until now.
        draft.replace(target)
    except OSError as error:
        message = f"The report cannot be written ({error.strerror})."
        raise ConfigError(Problem(message, str(report))) from None
    finally:
        with suppress(OSError):
            draft.unlink()
