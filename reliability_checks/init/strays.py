"""Labels that are probably typos."""

import re
from collections.abc import Collection, Mapping
from difflib import SequenceMatcher

from reliability_checks.errors import quoted
from reliability_checks.text import fold

_MOST_COMPARED = 200


def is_number(label: str) -> bool:
    return bool(re.fullmatch(r"-?\d+(\.\d+)?(e[-+]\d+)?", label))


def suspicious(counts: Mapping[str, int], rare: Collection[str]) -> dict[str, str]:
    """Why each doubtful label is so. `counts` descend, and `rare` labels are known to be."""
    labels, total = list(counts)[:_MOST_COMPARED], sum(counts.values())
    numbers = list(filter(is_number, labels))
    are_odd = sum(map(counts.__getitem__, numbers)) < 0.15 * total or 3 * len(numbers) <= len(
        labels
    )
    reasons = {}
    for at, label in enumerate(labels):
        meant = next((each for each in labels[:at] if _is_slip(label, each, counts)), None)
        if meant:
            reasons[label] = f"perhaps {quoted(meant, 30)}"
        elif are_odd and label in numbers:
            reasons[label] = "a number among words"
        elif label in rare:
            reasons[label] = "hardly used"
    return reasons


def _is_slip(label: str, meant: str, counts: Mapping[str, int]) -> bool:
    own, other = (re.sub(r"[\s._,;:!'\"]|\b-\b", "", fold(each))[:60] for each in (label, meant))
    if is_number(label) or not own:
        return False
    if own == other:
        return True
    if counts[label] > max(counts[meant] / 10, min(2, counts[meant] / 3)):
        return False
    if len(own) == 1:
        return len(other) > 1 and other.startswith(own)
    # `irrelevant` is no slip for `relevant`, nor `type 3` for `type 2`.
    if abs(len(own) - len(other)) > 1 or re.findall(r"\d", own) != re.findall(r"\d", other):
        return False
    if fold(label).split()[:-1] and len(fold(label).split()[-1]) == 1:
        return False
    return sorted(own) == sorted(other) or SequenceMatcher(None, own, other).ratio() >= 0.8
