"""The rules of `versus`, and of a `reference` that lists its raters."""

from collections.abc import Iterator

from reliability_checks.config.models import Check
from reliability_checks.config.reference import OtherRows, PeerRaters, rater_names
from reliability_checks.errors import quoted
from reliability_checks.text import fold


def versus_faults(check: Check) -> Iterator[tuple[str, str]]:
    rival, reference = check.rival, check.held_against
    candidates = {*map(fold, check.candidates)}
    if isinstance(check.reference, tuple):
        for name in check.reference:
            if fold(name) in candidates:
                yield (
                    "reference",
                    f"{quoted(name)} is a candidate, so it cannot be in the consensus too.",
                )
    if isinstance(rival, OtherRows):
        for column, (keep, values) in check.where.items():
            is_rivals = {*map(fold, values)} <= {*map(fold, rival.values)}
            if fold(column) == fold(rival.column) and keep and is_rivals:
                yield "versus", "`where` chooses the same rows as `versus`. Give it this side's."
    elif rival and not reference:
        yield (
            "versus",
            f"To compare with {rival}, both sides need a `reference`: gold, consensus, a rater "
            "or a list of raters. To compare groups of rows, write `versus: {column: value}`.",
        )
    elif isinstance(rival, PeerRaters) and not (candidates or check.members):
        yield "versus", "Name the raters to compare with their peers, as `candidates`."
    for name in map(fold, rater_names(rival)):
        if name in candidates:
            yield "versus", f"{rival} would be compared with itself. Remove it from `candidates`."
        elif not check.members and name in map(fold, rater_names(reference)):
            yield "versus", f"{rival} is the `reference`, which always matches itself."
