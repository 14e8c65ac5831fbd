"""Remarks on a check against a reference."""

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
