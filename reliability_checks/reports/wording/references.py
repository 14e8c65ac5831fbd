"""Remarks on a check against a reference, or `versus` a rival."""

from collections.abc import Sequence

from reliability_checks.errors import counted, listed
from reliability_checks.reports.wording.figures import figure


def peers(estimate: float) -> str:
    return f"The other raters reach {figure(estimate)} against the same reference."


def try_per_rater() -> str:
    return "Add `per: rater` to see who is furthest from the reference."


def missed_and_added(recall: float, precision: float) -> str:
    return (
        f"The raters miss {1 - recall:.1%} of the reference's marks, "
        f"and the reference lacks {1 - precision:.1%} of theirs."
    )


def consensus_of(raters: Sequence[str], count: int) -> str:
    return f"The consensus is that of {listed(raters, total=count)}."


def both_sides(own: float, rival: float, name: str, items: Sequence[int], shared: int) -> str:
    ours, theirs = f"It reaches {figure(own)}", f"{name} {figure(rival)}"
    if shared == items[0] == items[1]:
        return f"{ours}, and {theirs}, on the same {counted(shared, 'item')}."
    others = f"{items[1]:,}, of which {shared:,} shared" if shared else f"{items[1]:,} others"
    return f"{ours} on {counted(items[0], 'item')}, and {theirs} on {others}."


def rival_meets_fewer_raters(name: str) -> str:
    return (
        f"This side is held against the whole consensus, but {name} against one rater fewer, "
        "since nobody is held against their own rating. That favours this side."
    )


def sides_differ_in_items(name: str, shared: int) -> str:
    return (
        f"This side and {name} share {counted(shared, 'item')}, and the other items may be "
        "easier or harder."
    )


def make_sides_even(by_items: bool) -> str:
    if by_items:
        return "Have both sides rate the same items."
    return "More raters in the consensus would shrink that, and known answers remove it."


def more_items_for_a_difference() -> str:
    return "More items may settle it, above all ones that both sides rate."
