"""How a result compares with the baseline."""

from collections.abc import Mapping, Sequence

from reliability_checks.errors import counted, quoted
from reliability_checks.reports.wording.figures import movement


def not_compared(file: str, exists: bool) -> str:
    return f"Not compared: {file} {'lacks this check' if exists else 'does not exist'}."


def new_slice() -> str:
    return "New since the baseline."


def changed(earlier: float, change: float, max_drop: float | None, is_max: bool = False) -> str:
    is_same = abs(change) < 0.0005 and (max_drop is None or max_drop >= 0.0005 or change >= 0)
    if abs(change) <= 1e-9 * earlier if is_max else is_same:
        return "The same as in the baseline."
    return f"{movement(earlier, change, max_drop, is_max)}."


def other_selection(keys: Sequence[str]) -> str:
    return f"The baseline was measured with another {' and '.join(f'`{key}`' for key in keys)}."


def slices_gone(slices: Sequence[Mapping[str, str]], count: int) -> str:
    names = (", ".join(f"{k}={v}" for k, v in each.items()) or "the whole" for each in slices)
    more = f" and {count - len(slices):,} more" if count > len(slices) else ""
    return f"Gone since the baseline: {'; '.join(names)}{more}."


def history_begins(file: str, runs: int) -> str:
    so_far = (
        f"None of {counted(runs, 'earlier run')} in {quoted(file)} passed"
        if runs
        else f"This is the first run in {quoted(file)}"
    )
    return f"{so_far}, so there is no baseline yet. The first three that pass will make it."


def history_baseline(file: str) -> str:
    return f"The baseline is the mean of up to three runs: the first to pass in {quoted(file)}."


def history_differs(file: str, runs: int) -> str:
    return (
        f"Left out, since they measured something else: {counted(runs, 'run')} in {quoted(file)}."
    )


def history_damaged(file: str, failure: str, more: int) -> str:
    others = (
        f" So {'is' if more == 1 else 'are'} {counted(more, 'more damaged file')}." if more else ""
    )
    return f"{file} {failure}, and is left out of the history.{others}"
