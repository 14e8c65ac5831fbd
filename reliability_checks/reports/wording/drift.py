"""How a result compares with the baseline."""

from collections.abc import Mapping, Sequence

from reliability_checks.reports.wording.figures import movement


def not_compared(file: str, exists: bool) -> str:
    return f"Not compared: {file} {'lacks this check' if exists else 'does not exist'}."


def new_slice() -> str:
    return "New since the baseline."


def changed(earlier: float, change: float, max_drop: float | None) -> str:
    is_same = abs(change) < 0.0005 and (max_drop is None or max_drop >= 0.0005 or change >= 0)
    return "The same as in the baseline." if is_same else f"{movement(earlier, change, max_drop)}."


def other_selection(keys: Sequence[str]) -> str:
    return f"The baseline was measured with another {' and '.join(f'`{key}`' for key in keys)}."


def slices_gone(slices: Sequence[Mapping[str, str]], count: int) -> str:
    names = (", ".join(f"{k}={v}" for k, v in each.items()) or "the whole" for each in slices)
    more = f" and {count - len(slices):,} more" if count > len(slices) else ""
    return f"Gone since the baseline: {'; '.join(names)}{more}."
