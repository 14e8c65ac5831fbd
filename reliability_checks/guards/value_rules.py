"""Values that are probably not real ratings, and that can fake reliability.

Two raters who both leave `999` or `#REF!` in a cell seem to agree perfectly. Each rule here returns
a mask over the scale, or None if it finds nothing. A declared scale is never doubted.
"""

import re
from collections.abc import Collection

import numpy as np

from reliability_checks.codes import Floats, Mask
from reliability_checks.grouped import tally
from reliability_checks.ratings import NO_GOLD, Ratings

_MISSING_CODES = np.array(
    [-1, -7, -8, -9, 9, 66, 77, 88, 97, 98, 99, 666, 777, 888, 997, 998, 999, 99.9, 999.9]
    + [sign * (10**digits - less) for digits in range(2, 10) for less in (1, 2) for sign in (1, -1)]
    + [-77, -88, -777, -888, 7777, 8888],
    dtype=np.float64,
)
_NO_ANSWER = re.compile(
    r"[-.?*_\u2013\u2014]+|n\.?[ad]\.?|<na>|\\n|#[a-z/0]+[!?]|-?9{2,}|-9"
    r"|\(?(missing|blank|empty|undefined|no (answer|response|rating)"
    r"|not rated|unrated|skip(ped)?)\)?",
    re.IGNORECASE,
)
_ABSTENTION = re.compile(
    r"(do not|don.?t) know|not sure|unsure|unknown|no opinion|refused|not applicable|n/a"
    r"|can(not|.?t) (say|tell|rate)",
    re.IGNORECASE,
)
_NEIGHBOURS = {"-": "+", "--": "+", "99": "100", "999": "1000", "-9": "-10", "-99": "-100"}
"""Marks that are real labels in a file that also has their neighbour."""
_NAMED_CODES_AT_EACH_END = 50
_LONGEST_RATING_SCALE = 11
"""0 to 10. A scale with more values than this is taken for a measurement."""
_TAIL_SHARE = 0.2
"""The share of the ratings, at each end, that is left out to find the bulk of the scores."""
_OUTLIER_SHARE = 0.03
_RARE_SHARE = 0.01


def far_values(ratings: Ratings, *, as_scores: bool) -> Mask | None:
    """Numbers that stand apart from the rest.

    These are customary missing-value codes such as 99, and, if the numbers are scores and not
    class codes, any beyond a gap wider than the range of the others: 55 on a scale of 1 to 5.
    """
    scores = ratings.scale.scores
    if scores is None or ratings.scale.declared or len(scores) < 2:
        return None
    scores = np.minimum(np.maximum(scores, -1e300), 1e300)  # Their differences must not overflow.
    far = _missing_codes(scores)
    if as_scores and len(scores) - (codes := np.count_nonzero(far)) > 2:
        rest = ~far if codes else slice(None)
        scores, uses = scores[rest], uses_of(ratings)[rest]
        far[rest] = _far_above(scores, uses) | _far_above(-scores[::-1], uses[::-1])[::-1]
    return far if far.any() else None


def no_answer_marks(ratings: Ratings) -> Mask | None:
    """Labels that are customary for no answer: `.`, `?`, `skip`, `#REF!`, or `999` among words.

    A set of labels is flagged if any of its members is. Among scores, so is a code that an SPSS or
    Stata file names "don't know" or "refused".
    """
    scale = ratings.scale
    if scale.declared:
        return None
    found = np.zeros(len(scale), dtype=np.bool_)
    if scale.sets is not None:
        marks = marks_among(frozenset().union(*scale.sets))
        found[:] = [not marks.isdisjoint(members) for members in scale.sets]
    elif scale.scores is None:
        labels = list(scale.labels)
        if marks := marks_among(labels):
            found[:] = [label in marks for label in labels]
    else:
        # There may be millions of scores, but named codes lie below or above the real ones.
        codes, reach = range(len(scale)), _NAMED_CODES_AT_EACH_END
        for code in {*codes[:reach], *codes[-reach:]}:
            name = scale.labels[code]
            is_word = not name[-1:].isdigit()
            found[code] = is_word and (is_abstention(name) or bool(_NO_ANSWER.fullmatch(name)))
    return found if found.any() else None


def marks_among(labels: Collection[str]) -> set[str]:
    """The labels that usually mean no answer. `-` beside `+`, and 99 beside 100, are real."""
    marks = filter(_NO_ANSWER.fullmatch, labels)
    return {mark for mark in marks if _NEIGHBOURS.get(mark) not in labels}


def is_abstention(label: str) -> bool:
    """Whether it says "I cannot tell". That can be a label, but it has no place on a scale."""
    return bool(_ABSTENTION.fullmatch(label))


def rare_labels(ratings: Ratings) -> Mask | None:
    """Labels with at most 1% of the ratings, or two, and a tenth of the commonest label's uses.

    They are often typos. Each one still lowers a chance term that depends on the number of labels.
    """
    if ratings.scale.declared or len(ratings.scale) < 3:
        return None
    uses = uses_of(ratings)
    rare: Mask = (uses <= max(2, _RARE_SHARE * uses.sum())) & (uses * 10 <= uses.max())
    return rare if rare.any() and np.count_nonzero(~rare) >= 2 else None


def uses_of(ratings: Ratings) -> Floats:
    """How many ratings, and known answers, have each value of the scale."""
    is_unweighted = (ratings.frequency == 1).all()
    weights = ratings.times if is_unweighted else ratings.counted(ratings.frequency[ratings.item])
    uses = tally(ratings.value, weights, len(ratings.scale))
    if ratings.gold is not None:
        known = ratings.gold != NO_GOLD
        uses += tally(ratings.gold[known], ratings.frequency[known], len(uses))
    return uses


def _missing_codes(scores: Floats) -> Mask:
    """Mask of the ascending scores that are customary codes, and lie well outside the others."""
    is_code = np.zeros(len(scores), dtype=np.bool_)
    places = scores.searchsorted(_MISSING_CODES)
    is_code[places[scores.take(places, mode="clip") == _MISSING_CODES]] = True
    if np.count_nonzero(is_code) in (0, len(scores)) or np.array_equal(scores, [-1, 1]):
        return np.zeros(len(scores), dtype=np.bool_)
    # A 9 after 8 is the end of the scale. Accepting one code may bring another within reach.
    while True:
        rest = scores[~is_code]
        distance_outside = np.maximum(scores - rest[-1], rest[0] - scores)
        reach = 1.5 * np.diff(rest).max(initial=1)
        if len(rest) > _LONGEST_RATING_SCALE or (rest != np.rint(rest)).any():
            reach = max(reach, (rest[-1] - rest[0]) / 2)
        far: Mask = is_code & (distance_outside > reach)
        if (far == is_code).all():
            return far
        is_code = far


def _far_above(scores: Floats, uses: Floats) -> Mask:
    """Mask of the ascending scores past the first gap that is wider than the range below it.

    If over 3% of the ratings lie past it, the gap must be three times as wide.
    """
    cumulative, far = uses.cumsum(), np.zeros(len(scores), dtype=np.bool_)
    total = float(cumulative[-1])
    low, high = cumulative.searchsorted([total * _TAIL_SHARE, total * (1 - _TAIL_SHARE - 1e-12)])
    # The range starts near the bulk, so that an outlier at the low end cannot hide one here.
    reach = 3 * (scores[high] - scores[low] or np.diff(scores).min())
    range_below = scores[high:-1] - scores[scores.searchsorted(scores[low] - reach)]
    gaps = scores[high + 1 :] - scores[high:-1]
    if np.count_nonzero(gaps > range_below):
        factor = np.where(cumulative[high:-1] >= (1 - _OUTLIER_SHARE) * total, 1, 3)
        is_wide = (gaps > factor * range_below) & (range_below > 0)
        far[high + 1 :] = np.logical_or.accumulate(is_wide)
    return far
