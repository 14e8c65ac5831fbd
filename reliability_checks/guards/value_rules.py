"""Values that may be slips and can fake reliability: a 99 on a scale of 1 to 5, a stray label."""

import re

import numpy as np

from reliability_checks.grouped import tally
from reliability_checks.ratings import Floats, Mask, Ratings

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
_NO_SCORE = re.compile(
    r"(do not|don.t) know|refused|not applicable|n/a|can(not|.t) (say|tell|rate)", re.IGNORECASE
)
_MOST_LABELS = 500
_CORE_TAIL = 0.2
_RARE = 0.03
_STRAY = 0.01
_SHORT_SCALE = 11


def far_values(ratings: Ratings, *, as_scores: bool) -> Mask | None:
    """Which values of the scale are far out. Numbers used as labels can only be missing codes."""
    scores = ratings.scale.scores
    if scores is None or ratings.scale.declared or len(scores) < 2:
        return None
    scores = scores.clip(-1e300, 1e300)
    far = _missing_codes(scores)
    if as_scores and np.count_nonzero(~far) > 2:
        rest = ~far if far.any() else slice(None)
        scores, uses = scores[rest], uses_of(ratings)[rest]
        far[rest] = _above(scores, uses) | _above(-scores[::-1], uses[::-1])[::-1]
    return far if far.any() else None


def no_answer_marks(ratings: Ratings) -> Mask | None:
    """Labels that are customary for no answer: `.`, `?`, `n.a.`, `#REF!`, or `999` among words."""
    scale = ratings.scale
    most = _MOST_LABELS if scale.scores is None else 2 * _SHORT_SCALE
    if scale.declared or not 2 < len(scale) <= most:
        return None
    labels = list(scale.labels)
    if scale.scores is None:
        signs = ("-", "--") if "+" in labels else ()
        flags = [each not in signs and _NO_ANSWER.fullmatch(each) for each in labels]
    else:
        # A statistics package's file gives its codes words.
        flags = [
            not each[-1:].isdigit() and (_NO_ANSWER.fullmatch(each) or _NO_SCORE.fullmatch(each))
            for each in labels
        ]
    found = np.array([*map(bool, flags)])
    return found if found.any() else None


def rare_labels(ratings: Ratings) -> Mask | None:
    """Labels that are hardly used. Each still lowers a chance term that counts the labels."""
    if ratings.scale.declared or len(ratings.scale) < 3:
        return None
    uses = uses_of(ratings)
    stray: Mask = (uses <= max(2, _STRAY * uses.sum())) & (uses * 10 <= uses.max())
    return stray if stray.any() and np.count_nonzero(~stray) >= 2 else None


def uses_of(ratings: Ratings) -> Floats:
    """How many ratings have each value of the scale."""
    is_plain = (ratings.frequency == 1).all()
    weights = None if is_plain else ratings.frequency[ratings.item]
    return tally(ratings.value, weights, len(ratings.scale))


def _missing_codes(scores: Floats) -> Mask:
    """Customary codes for no answer, where they stand apart from the other scores."""
    is_code = np.zeros(len(scores), dtype=np.bool_)
    places = scores.searchsorted(_MISSING_CODES).clip(max=len(scores) - 1)
    is_code[places[scores[places] == _MISSING_CODES]] = True
    if not is_code.any() or is_code.all():
        return np.zeros_like(is_code)
    # 9 and -1 may continue a scale, in which case they are its end and not a code.
    while True:
        rest = scores[~is_code]
        apart = np.maximum(scores - rest[-1], rest[0] - scores)
        is_short = len(rest) <= _SHORT_SCALE and (rest == np.rint(rest)).all()
        near = max(1.5 * np.diff(rest).max(initial=1), 0 if is_short else (rest[-1] - rest[0]) / 2)
        far: Mask = is_code & (apart > near)
        if (far == is_code).all():
            return far
        is_code = far


def _above(scores: Floats, uses: Floats) -> Mask:
    """The ascending scores past the first gap that dwarfs the range below it."""
    reached = np.cumsum(uses)
    low, high = reached.searchsorted(reached[-1] * np.array([_CORE_TAIL, 1 - _CORE_TAIL - 1e-12]))
    # Far scores at the other end must not stretch the range.
    reach = 3 * (scores[high] - scores[low] or np.diff(scores).min())
    span = scores[high:-1] - scores[scores.searchsorted(scores[low] - reach)]
    factor = np.where(reached[high:-1] >= (1 - _RARE) * reached[-1], 1, 3)
    cuts = np.flatnonzero((np.diff(scores[high:]) > factor * span) & (span > 0))
    far = np.zeros(len(scores), dtype=np.bool_)
    far[high + cuts[0] + 1 if len(cuts) else len(scores) :] = True
    return far
