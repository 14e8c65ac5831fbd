"""Headings that name a summary or an agreed answer: one vocabulary for cleaning, engines and init.

The patterns are for text in lower case, and use only syntax that Python, Arrow and SQL share.
"""

import re
from typing import Literal

from reliability_checks.text import fold

Summary = Literal["total", "mean", "median", "all", "count", "sd", "variance", "extreme"]

_WORDS: dict[Summary, str] = {
    "total": "totals?|sums?|summe|gesamt|gesamtergebnis|somme|suma|totale|totaal",
    "mean": "means?|averages?|avg|mittelwert|durchschnitt|moyenne|promedio|m[eé]dia",
    "median": "median",
    "all": "overall|all",
    "count": "count|n",
    "sd": r"sd|std|stdev|std\.? dev|standard deviation",
    "variance": "var|variance",
    "extreme": "min|max|minimum|maximum|range",
}
_AGREED = "majority|consensus|adjudicated|reconciled|resolved|final|gold|truth"
_BEFORE = "((grand|overall|sub|row|col|column)[ _-]?)?"
_AFTER = "([ _-](scores?|ratings?))?[.:]?"

SUMMARY_HEADING = f"^{_BEFORE}({'|'.join(_WORDS.values())}){_AFTER}$"
"""A whole heading such as `Total`, `Grand total`, `Mean score` or `SD`."""
LONGEST_SUMMARY_HEADING = 36
"""In bytes. None holds a digit, either."""
AGREED_HEADING = f"^(ground.?)?({_AGREED})(.?(vote|label|standard))?$"
"""A whole heading such as `Majority vote` or `gold`."""
DERIVED_WORD = (
    f"(^|[^a-z0-9]){_BEFORE}"
    f"({_WORDS['total']}|{_WORDS['mean']}|median|overall|{_AGREED})($|[^a-z0-9])"
)
"""One word of a name such as `mean_of_3` or `final label`. Grounds to ask, never to drop."""

UNMISTAKABLE: frozenset[Summary] = frozenset({"total", "mean", "median"})
"""The other headings may well be a name, initials or a label, as `Max`, `SD` and `N` are."""


def summary_in(heading: str) -> Summary | None:
    """What the whole heading says that its row or column holds, if it names a summary."""
    text = fold(heading)
    whole = (s for s, words in _WORDS.items() if re.fullmatch(f"{_BEFORE}({words}){_AFTER}", text))
    return next(whole, None) if re.search(SUMMARY_HEADING, text) else None


def is_named_as_derived(name: str) -> bool:
    """Whether a rater, column or file is named as made from other raters' ratings."""
    return bool(re.search(DERIVED_WORD, fold(name)))
