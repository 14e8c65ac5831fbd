"""Headings that name a summary or an agreed answer: one vocabulary for cleaning, engines and init.

The patterns are for text in lower case, and use only syntax that Python, Arrow and SQL share.
"""

import re
from typing import Literal

from reliability_checks.text import fold

Summary = Literal[
    "total", "mean", "median", "overall", "all", "count", "sd", "variance", "min", "max", "range"
]

_UNMISTAKABLE: dict[Summary, str] = {
    "total": "totals?|sums?|summe|gesamt|somme|suma|totale|totaal",
    "mean": "means?|averages?|avg|mittelwert|durchschnitt|moyenne|promedio|m[eé]dia",
    "median": "median",
    "overall": "overall",
}
_ALSO_NAMES: dict[Summary, str] = {
    "all": "all",
    "count": "count|n",
    "sd": r"sd|std|stdev|std\.? dev|standard deviation",
    "variance": "var|variance",
    "min": "min|minimum",
    "max": "max|maximum",
    "range": "range",
}
"""These may well be a name, initials or a label, as `Max`, `SD` and `N` are."""
_WORDS = _UNMISTAKABLE | _ALSO_NAMES
_AGREED = "majority|consensus|adjudicated|reconciled|resolved|final|gold|truth"
_BEFORE = "((grand|overall|sub|row|col|column)[ _-]?)?"
_AFTER = "([ _-](scores?|ratings?))?[.:]?"


def _as_heading(words: str) -> str:
    return f"^{_BEFORE}({words}){_AFTER}$"


def _as_word(words: str) -> str:
    return f"(^|[^a-z0-9]){_BEFORE}({words})($|[^a-z0-9])"


SUMMARY_HEADING = _as_heading("|".join(_WORDS.values()))
"""A whole heading such as `Total`, `Grand total`, `Mean score` or `SD`."""
LONGEST_SUMMARY_HEADING = 35
"""In bytes. None holds a digit, either."""
AGREED_HEADING = f"^(ground.?)?({_AGREED})(.?(vote|label|standard))?$"
"""A whole heading such as `Majority vote` or `gold`."""
DERIVED_WORD = _as_word("|".join([*_UNMISTAKABLE.values(), _AGREED]))
"""One word of a name such as `mean_of_3` or `final label`. Grounds to ask, never to drop."""


def summary_in(heading: str) -> Summary | None:
    """What the whole heading says that its row or column holds, if it names a summary."""
    text = fold(heading)
    return next((s for s, words in _WORDS.items() if re.search(_as_heading(words), text)), None)


def summary_word_in(name: str) -> Summary | None:
    """The total, mean or median that any one word of the name speaks of."""
    text = fold(name)
    return next((s for s, words in _UNMISTAKABLE.items() if re.search(_as_word(words), text)), None)


def is_named_as_derived(name: str) -> bool:
    """Whether a rater, column or file is named as made from other raters' ratings."""
    return bool(re.search(DERIVED_WORD, fold(name)))
