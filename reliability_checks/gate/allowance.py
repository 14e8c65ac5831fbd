"""`gate_on: upper_bound`: intervals that allow for the number of a check's slices."""

from collections.abc import Sequence

from msgspec import Struct

from reliability_checks.gate.decide import Measured, Outcome, Previous, Rule, decide, is_too_low
from reliability_checks.gate.trials import Trial


class Attempt(Struct, eq=False):
    """A slice that has been measured, and awaits its verdict."""

    trial: Trial
    outcome: Outcome
    previous: Previous


def allow_for_their_number(
    attempts: Sequence[Attempt], rule: Rule, confidence: float, *, strict: bool
) -> None:
    """Holm's step-down: share the risk among the slices not yet shown to be too low."""
    own = {each: each.outcome for each in attempts if isinstance(each.outcome, Measured)}
    # A wider interval only helps, so a slice that passes with its own needs no other.
    unsure = [e for e in own if decide(e.outcome, rule, e.previous, strict).status != "pass"]
    remaining = len(own)
    while unsure and remaining > 1:
        for each in unsure:
            each.outcome = each.trial.outcome(1 - (1 - confidence) / remaining)
        low = {each for each in unsure if is_too_low(each.outcome, rule, each.previous)}
        if not low:
            return
        unsure, remaining = [each for each in unsure if each not in low], remaining - len(low)
    for each in unsure:
        each.outcome = own[each]
