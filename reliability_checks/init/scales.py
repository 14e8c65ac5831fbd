"""Whether ratings are labels, grades or scores, and which of their values are none of those."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import takewhile

import numpy as np

from reliability_checks.codes import Floats, Mask
from reliability_checks.errors import DataError, listed, quoted
from reliability_checks.frozen import Frozen
from reliability_checks.guards.value_rules import (
    far_values,
    is_abstention,
    no_answer_marks,
    rare_labels,
    uses_of,
)
from reliability_checks.init.hints import points_for_scores
from reliability_checks.init.orders import as_known_steps, in_order
from reliability_checks.init.reading import Flags, OpenChoice, Question, ScaleName
from reliability_checks.ratings import Ratings

MOST_LISTED = 20
_SURE_CODES = 66
"""A smaller customary code, such as 9 or -1, may be a real score."""
_MOST_STRAY_SHARE = 0.15
_MOST_ITEMS = 20_000
_CLEAR = 2


class Rated(Frozen):
    question: Question
    ratings: Ratings


def is_number(label: str) -> bool:
    return bool(re.fullmatch(r"-?\d+(\.\d+)?(e[-+]\d+)?", label))


def labels_of(ratings: Ratings, mask: Mask | None) -> list[str]:
    """The first of the flagged labels."""
    codes = () if mask is None else np.flatnonzero(mask)[: MOST_LISTED + 1]
    return [ratings.scale.labels[code] for code in codes]


def no_answers(ratings: Ratings) -> Mask | None:
    """The marks and codes that surely stand for no rating, provided that two real values remain."""
    scale, found = ratings.scale, no_answer_marks(ratings)
    codes = far_values(ratings, as_scores=False)
    if codes is not None and scale.scores is not None:
        codes &= np.abs(scale.scores) >= _SURE_CODES
        found = codes if found is None else found | codes
    is_usable = found is not None and found.any() and np.count_nonzero(~found) > 1
    return found if is_usable and scale.sets is None else None


def doubtful_values(ratings: Ratings, scale: ScaleName) -> Mask | None:
    """What `run` would doubt. `categories` or `range` would vouch for it, so neither is written."""
    masks = [no_answer_marks(ratings), far_values(ratings, as_scores=scale != "labels")]
    masks += [rare_labels(ratings)] if scale == "labels" and ratings.scale.sets is None else []
    found = [mask for mask in masks if mask is not None]
    return np.logical_or.reduce(found) if found else None


def scales_of(every: Sequence[Rated], told: ScaleName | None) -> list[ScaleName]:
    """The scale of each question. One that is open follows those with the same range, or asks."""
    own = [_scale(each, told, is_alone=len(every) == 1) for each in every]
    scales = []
    for each, scale in zip(every, own, strict=True):
        alike = {
            s for other, s in zip(every, own, strict=True) if s and _ends(other) == _ends(each)
        }
        if scale is None and len(alike) != 1:
            low, high = _ends(each)
            where = f" in {quoted(each.question.name)}" if each.question.name else ""
            raise OpenChoice(
                f"The numbers{where}, from {low} to {high}, could be scores or class codes.",
                [
                    ("the numbers are scores", Flags(scale="scores")),
                    ("the numbers are codes with no order", Flags(scale="labels")),
                ],
            )
        scales.append(scale or alike.pop())
    return scales


def _ends(rated: Rated) -> tuple[str, str]:
    labels = rated.ratings.scale.labels
    return labels[0], labels[len(labels) - 1]


def _scale(rated: Rated, told: ScaleName | None, *, is_alone: bool) -> ScaleName | None:
    """Of several questions, `--scale` applies to those that can take it."""
    ratings, scale = rated.ratings, rated.ratings.scale
    if scale.sets is not None:
        return "labels"
    if rated.question.dataset.get("duplicates") == "mean":
        return "scores"
    if scale.scores is None or not any(map(is_number, scale.labels)):
        return _scale_of_words(ratings, told, is_alone=is_alone)
    is_whole = bool((scale.scores % 1 == 0).all())
    if told and (is_alone or (is_whole and len(scale) > 2)):
        return told
    if len(scale) < 3:
        return "labels"
    if not is_whole:
        return "scores"
    points = _points_from_values(ratings, scale.scores)
    points += points_for_scores(rated.question.columns[0].heading)
    points += 2 * ("visit" in rated.question.check or "range" in rated.question.dataset)
    return "scores" if points >= _CLEAR else "labels" if points <= -_CLEAR else None


def _scale_of_words(ratings: Ratings, told: ScaleName | None, *, is_alone: bool) -> ScaleName:
    """A few words among scores, or among ordered words, are for the user to drop or to keep."""
    scale, uses = ratings.scale, uses_of(ratings)
    if told == "labels" or (told and scale.scores is not None):
        return told
    # Words come after the numbers, of which there may be millions.
    last = range(len(scale) - 1, -1, -1)[: MOST_LISTED + 1]
    words = {
        scale.labels[c]: uses[c] for c in takewhile(lambda c: not is_number(scale.labels[c]), last)
    }
    has_scores = len(scale) - len(words) > 2 and len(words) <= MOST_LISTED
    if len(words) == len(scale) and (order := in_order(list(words))):
        if told or as_known_steps(order):
            return "grades"
        raise OpenChoice(
            f"The labels {listed(order)} could be the steps of a scale, or numbered classes.",
            [
                ("the labels are in that order", Flags(scale="grades")),
                ("the labels have no order", Flags(scale="labels")),
            ],
        )
    rare = labels_of(ratings, rare_labels(ratings))
    strays = [word for word in words if has_scores or is_abstention(word) or word in rare]
    count = sum(words[word] for word in strays)
    has_order = has_scores or in_order([word for word in words if word not in strays])
    if has_order and strays and (told or count <= _MOST_STRAY_SHARE * uses.sum()):
        raise OpenChoice(
            f"The ratings are in order, but for {listed(strays)}.",
            [
                (
                    f"{listed(strays)} stands for no rating, which drops {count:,.0f}",
                    Flags(keys={"missing": strays}),
                ),
                *[("every value is a label with no order", Flags(scale="labels"))] * (not told),
            ],
        )
    if told and is_alone:
        raise DataError(
            f"The order of {listed(sorted(words))} is not known. List them from lowest to highest: "
            '--set "categories=[low, mid, high]".'
        )
    return "labels"


def _points_from_values(ratings: Ratings, scores: Floats) -> int:
    """Positive for scores, negative for class codes.

    Raters confuse neighbouring scores more often than distant ones. Class codes have no neighbours.
    """
    is_usual = scores[0] in (0, 1) and scores[-1] in (4, 5, 6, 7, 9, 10, 100)
    points = 2 if scores[0] == -scores[-1] else int(is_usual)
    pairs, exact_agreement = _coincidences(ratings)
    if exact_agreement < 0.15:
        # Scores are as hard to match exactly as they are fine. Codes so poor would fail as either.
        return points + 1 + (len(scores) > MOST_LISTED)
    misses = pairs.sum() - pairs.trace()
    if len(scores) == 3 or misses < 10:
        return points
    near, fall = _near_against_far(pairs)
    if near >= 0.75:
        # Related codes are numbered side by side too, but within such a run, distance is nothing.
        return points + (0 if fall < 1.3 else 2 if near >= 0.9 else 1)
    return points if misses < 40 else points - (4 if near < 0.6 else 2)


def _coincidences(ratings: Ratings) -> tuple[Floats, float]:
    """How often each two values meet on an item, with a long scale binned; and the kappa."""
    ratings = ratings if ratings.n_items <= _MOST_ITEMS else _first_items(ratings)
    size, item = len(ratings.scale), ratings.item
    weight = np.where(ratings.sizes > 1, ratings.frequency / np.maximum(ratings.sizes - 1, 1), 0)
    bins = size if size <= MOST_LISTED else 10
    counts = np.zeros((ratings.n_items, bins))
    np.add.at(counts, (item, ratings.value.astype(np.int64) * bins // size), 1)
    pairs = (counts.T * weight) @ counts - np.diag(weight @ counts)
    cell, alike = np.unique(item.astype(np.int64) * size + ratings.value, return_counts=True)
    observed = weight[cell // size] @ (alike * (alike - 1)) / max(pairs.sum(), 1)
    shares = uses_of(ratings) / uses_of(ratings).sum()
    return pairs, float((observed - shares @ shares) / max(1 - shares @ shares, 1e-9))


def _first_items(ratings: Ratings) -> Ratings:
    return ratings.select(slice(ratings.starts[_MOST_ITEMS]))


def _near_against_far(pairs: Floats) -> tuple[float, float]:
    """How often values are confused, for their use, by their distance.

    Returns the chance that two neighbours are confused more than two other values, and how many
    times more they are than values two steps apart.
    """
    uses = pairs.sum(axis=1)
    first, second = np.triu_indices(len(pairs), 1)
    weight = np.maximum(uses[first] * uses[second], 1e-9)
    rate = pairs[first, second] / weight
    near, next_near = second - first == 1, second - first == 2
    wins = (1 + np.sign(rate[near, None] - rate[None, ~near])) / 2
    chance = weight[near] @ wins @ weight[~near] / (weight[near].sum() * weight[~near].sum())
    one, two = (np.average(rate[each], weights=weight[each]) for each in (near, next_near))
    return float(chance), float(one / max(two, 1e-300))
