"""Words that have an order, such as the steps of a Likert scale."""

import re
from collections.abc import Sequence

from reliability_checks.text import fold

_LADDERS = (
    "none|no|zero, very low|lowest, low|lo, mid|medium|med|middle|moderate|normal|average, "
    "high|hi, very high|highest, critical|urgent|extreme",
    "strongly disagree|completely disagree|totally disagree, disagree, "
    "somewhat disagree|slightly disagree, "
    "neutral|undecided|neither|neither agree nor disagree|neither disagree nor agree, "
    "somewhat agree|slightly agree, agree, strongly agree|completely agree|totally agree",
    "terrible|awful|very poor|very bad, poor|bad, below average, "
    "fair|ok|okay|average|acceptable|adequate|neutral|satisfactory, above average, good, "
    "very good|great, excellent, outstanding|perfect",
    "never, very rarely|almost never, rarely|seldom, occasionally, sometimes, fairly often, "
    "often|frequently, very often|usually, almost always, always",
    "none|absent|normal|no, minimal|trace|slight, mild|minor, moderate, marked|major, severe, "
    "very severe|critical|extreme|profound",
    "not at all|not|fails to, slightly|a little, somewhat|partly|partially, moderately, "
    "quite a bit|mostly, very|very much|highly, extremely|completely|fully",
    "very dissatisfied|very unsatisfied, dissatisfied|unsatisfied, somewhat dissatisfied, "
    "neutral|neither satisfied nor dissatisfied, somewhat satisfied, satisfied, very satisfied",
    "very unlikely, unlikely|doubtful, possible|neutral, likely|probable, very likely, "
    "certain|definite",
    "very negative, negative, somewhat negative|slightly negative, neutral, "
    "somewhat positive|slightly positive, positive, very positive",
    "irrelevant|not relevant, slightly relevant, partially relevant|somewhat relevant, relevant, "
    "highly relevant|very relevant, perfectly relevant",
    "very easy, easy, medium|moderate, hard|difficult, very hard|very difficult",
    "much worse, worse, slightly worse, same|about the same|unchanged, slightly better, better, "
    "much better",
    "tiny, small, medium, large, huge",
    "novice|beginner, intermediate, advanced, expert",
    "i, ii, iii, iv, v",
)
_USUALLY_NOMINAL = {"negative", "neutral", "positive"}
_NUMBER_BEFORE_WORDS = re.compile(r"^(-?\d{1,9})\s*[-=:.)( ]\s*(?=\w)")


def in_order(labels: Sequence[str]) -> list[str] | None:
    """The labels from lowest to highest, if three or more are numbered or on a known scale."""
    numbered = map(_NUMBER_BEFORE_WORDS.match, labels)
    numbers = [int(match[1]) if match else None for match in numbered]
    return _sorted_by(numbers, labels) or as_known_steps(labels)


def as_known_steps(labels: Sequence[str]) -> list[str] | None:
    """Likewise, by their words alone: a codebook numbers its classes too."""
    words = (_NUMBER_BEFORE_WORDS.sub("", label).rstrip(")") for label in labels)
    keys = [fold(each.replace("_", " ").replace("-", " ")) for each in words]
    if set(keys) == _USUALLY_NOMINAL:
        return None
    for ladder in _LADDERS:
        rank = {word: at for at, step in enumerate(ladder.split(", ")) for word in step.split("|")}
        # A step may be followed by what it is about, as in `low risk`.
        ranks = [rank.get(key, rank.get(key.rpartition(" ")[0])) for key in keys]
        if order := _sorted_by(ranks, labels):
            return order
    return None


def _sorted_by(ranks: Sequence[int | None], labels: Sequence[str]) -> list[str] | None:
    if len(labels) < 3 or len(set(ranks) - {None}) < len(labels):
        return None
    return [label for _, label in sorted(zip(ranks, labels, strict=True))]
