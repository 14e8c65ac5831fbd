"""What reading and cleaning left out, or could not be sure of."""


def rater_names_not_fetched() -> str:
    return (
        "The engine merged items without their raters' names, so raters were not counted, "
        "diagnosed or checked for copying. A check with `per: rater` keeps the names."
    )
