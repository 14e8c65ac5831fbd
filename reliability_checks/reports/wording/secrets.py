"""What a report that may be sent to the raters says in place of what it leaves out."""


def cause_withheld(is_error: bool) -> str:
    what = "An error stopped this check" if is_error else "The data does not give a result here"
    return (
        f"{what}. The details could give away known answers, so they are only in the terminal "
        "and the JSON report."
    )
