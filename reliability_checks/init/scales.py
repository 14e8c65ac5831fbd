"""The scale that ratings are on, the values that do not belong on it, and a fitting statistic."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import islice, takewhile

import numpy as np

from reliability_checks.errors import counted, listed, quoted
from reliability_checks.guards.value_rules import (
    far_values,
    is_abstention,
    marks_among,
    no_answer_marks,
    rare_labels,
    uses_of,
)
from reliability_checks.init.draft import Draft
from reliability_checks.init.headings import names_labels
from reliability_checks.init.orders import in_order
from reliability_checks.init.strays import (
    is_number,
    suspicious,
)
from reliability_checks.init.trial import Trial
from reliability_checks.ratings import Floats, Mask, Ratings

_SHOWN = 20
_MOST_LABELS = 1000
_MOST_WORDS_AMONG_SCORES = 0.15
_SHORT_SCALE = 11
_SURE_CODES = 66
"""A smaller customary code, such as 9 or -1, may be a real score."""


def settle_scale(draft: Draft, trial: Trial) -> None:
    ratings = trial.ratings()
    _list_labels(draft, ratings)
    if ratings.scale.sets is not None:
        _flag(draft, _counts(ratings), ())
        draft.scale = "sets of labels"
        _alpha(draft, "masi", "gives part credit to sets that overlap")
        return
    if words := _no_ratings(ratings):
        _set_aside(draft, words, "not on the scale")
        ratings = trial.ratings()
    if codes := _missing_codes(ratings):
        _set_aside(draft, codes, "a customary code for no answer")
        ratings = trial.ratings()
    labels = list(islice(ratings.scale.labels, _MOST_LABELS))
    if ratings.scale.scores is not None and len(labels) > 2 and any(map(is_number, labels)):
        _settle_numbers(draft, ratings, ratings.scale.scores)
    else:
        _settle_labels(draft, ratings)


def _counts(ratings: Ratings) -> dict[str, int]:
    """The commonest labels first. For sets, their members."""
    uses, scale, counts = uses_of(ratings), ratings.scale, Counter[str]()
    for code in np.argsort(-uses, kind="stable")[: None if scale.sets else _MOST_LABELS]:
        for label in sorted(scale.sets[code]) if scale.sets else [scale.labels[code]]:
            counts[label] += round(uses[code])
    return dict(counts.most_common())


def _with_counts(counts: Mapping[str, int], labels: Sequence[str]) -> str:
    shown = (f"{x if is_number(x) else quoted(x, 40)} ({counts[x]:,})" for x in labels[:_SHOWN])
    return ", ".join(shown) + (" and more" if len(labels) > _SHOWN else "")


def _list_labels(draft: Draft, ratings: Ratings) -> None:
    scale = ratings.scale
    if scale.scores is not None and len(scale) > _SHOWN:
        ends = f"{scale.labels[0]} to {scale.labels[len(scale) - 1]}"
        draft.tell("found", f"Found {len(scale):,} different numbers, from {ends}.")
    elif counts := _counts(ratings):
        labels = list(counts if scale.scores is None else scale.labels)
        draft.tell("found", f"Found {_with_counts(counts, labels)}.")


def _no_ratings(ratings: Ratings) -> dict[str, int]:
    """Marks such as `-` or 999 among labels, and any few words among scores."""
    if ratings.scale.scores is not None:
        return {}
    labels, uses = ratings.scale.labels, uses_of(ratings)
    # Words come after the numbers, of which there may be millions.
    last = range(len(labels) - 1, -1, -1)[:_MOST_LABELS]
    words = {labels[c]: round(uses[c]) for c in takewhile(lambda c: not is_number(labels[c]), last)}
    numbers = len(labels) - len(words)
    if numbers > 2 and sum(words.values()) <= _MOST_WORDS_AMONG_SCORES * uses.sum():
        return words if len(words) <= _SHOWN else {}
    counts = _counts(ratings)
    marks = marks_among(counts)
    if len(counts) - len(marks) < 2:
        return {}
    return {label: count for label, count in counts.items() if label in marks}


def _missing_codes(ratings: Ratings) -> dict[str, int]:
    far, scale, uses = far_values(ratings, as_scores=False), ratings.scale, uses_of(ratings)
    if far is None or scale.scores is None or np.count_nonzero(~far) < 2:
        return {}
    sure = np.flatnonzero(far & (np.abs(scale.scores) >= _SURE_CODES))
    return {scale.labels[code]: round(uses[code]) for code in sure}


def _set_aside(draft: Draft, counts: Mapping[str, int], reason: str) -> None:
    draft.dataset["missing"] = [*draft.dataset.get("missing", ()), *counts]
    draft.doubt(
        "missing",
        f"Suspicious, as {reason}: {_with_counts(counts, list(counts))}. `missing` DROPS "
        f"{counted(sum(counts.values()), 'such rating')}; correct the data if that is wrong.",
    )


def _far(draft: Draft, ratings: Ratings, far: Mask | None) -> bool:
    """These stay in: dropping a real score that raters differ on would flatter them."""
    if far is None:
        return False
    uses, codes = uses_of(ratings), np.flatnonzero(far)[: _SHOWN + 1]
    counts = {ratings.scale.labels[code]: round(uses[code]) for code in codes}
    draft.doubt(
        "found",
        f"Suspicious, as far outside the rest: {_with_counts(counts, list(counts))}. They still "
        "count, but no pass may rest on them. Correct them, list them under `missing`, or if "
        "they are real declare `range`.",
    )
    return True


def _settle_numbers(draft: Draft, ratings: Ratings, scores: Floats) -> None:
    is_whole = bool((scores % 1 == 0).all())
    if is_whole and names_labels(draft.question) and "visit" not in draft.check:
        draft.guess(
            "statistic",
            "The column's name suggests that the numbers are codes with no order. "
            "If they are scores, use `statistic: icc`.",
        )
        _settle_labels(draft, ratings)
        return
    is_doubtful = _far(draft, ratings, far_values(ratings, as_scores=True))
    is_short = is_whole and len(scores) <= _SHORT_SCALE
    draft.scale = "whole-number scores" if is_whole else "continuous scores"
    if is_short:
        draft.guess(
            "statistic",
            "The numbers are taken for scores. If they are codes with no order, use "
            "`statistic: krippendorff_alpha`.",
        )
    is_usual = scores[0] in (0, 1) and scores[-1] in (4, 5, 7, 10) and np.diff(scores).max() == 1
    # A lone 0 among 1 to 5 may be a slip, or a code for no answer.
    if is_short and is_usual and not is_doubtful and uses_of(ratings)[[0, -1]].min() > 2:
        _declare(draft, "range", [int(scores[0]), int(scores[-1])])
    _icc(draft, ratings)


def _declare(draft: Draft, key: str, values: Sequence[object]) -> None:
    """Not when ratings were dropped unseen: they may hold other values."""
    if not {key, "duplicates", "invalid"} & draft.dataset.keys():
        draft.dataset[key] = values
        draft.tell(key, "Any other rating will be an error.")


def _flag(draft: Draft, counts: Mapping[str, int], rare: Sequence[str]) -> dict[str, str]:
    reasons = suspicious(counts, rare) if counts else {}
    if reasons:
        draft.doubt(
            "found",
            f"Suspicious: {_reasons(reasons, counts)}. They count as labels of their own. Correct "
            "them or `recode` them, then list the real labels as `categories`.",
        )
    return reasons


def _reasons(reasons: Mapping[str, str], counts: Mapping[str, int]) -> str:
    each = (f"{quoted(label, 40)} ({counts[label]:,}; {why})" for label, why in reasons.items())
    return ", ".join(islice(each, _SHOWN)) + (" and more" if len(reasons) > _SHOWN else "")


def _settle_labels(draft: Draft, ratings: Ratings) -> None:
    counts = _counts(ratings)
    draft.check.pop("visit", None)
    rare = _rare(ratings)
    if not _settle_order(draft, counts, rare):
        is_far = _far(draft, ratings, far_values(ratings, as_scores=False))
        is_far |= no_answer_marks(ratings) is not None
        is_mixed = len(set(map(is_number, counts))) > 1
        if not (_flag(draft, counts, rare) or is_far or is_mixed) and 1 < len(counts) <= _SHOWN:
            _declare(draft, "categories", list(ratings.scale.labels))
        draft.scale = "labels with no order"
        _kappa(draft, ratings)


def _rare(ratings: Ratings) -> list[str]:
    rare = rare_labels(ratings)
    codes = () if rare is None else np.flatnonzero(rare)[:_MOST_LABELS]
    return [ratings.scale.labels[code] for code in codes]


def _settle_order(draft: Draft, counts: Mapping[str, int], rare: Sequence[str]) -> bool:
    """Whether the labels, but for a few slips, are the steps of a scale."""
    reasons = suspicious(counts, rare)
    reasons |= {label: "no step of the scale" for label in counts if is_abstention(label)}
    if not (order := in_order([label for label in counts if label not in reasons])):
        return False
    for label in list(reasons):
        if longer := in_order([*order, label]):
            order = longer
            del reasons[label]
    if (dropped := sum(counts[label] for label in reasons)) > 0.1 * sum(counts.values()):
        return False
    draft.dataset["categories"] = order
    draft.guess("categories", f"The order, lowest first, is taken to be {listed(order)}.")
    if reasons:
        draft.dataset["invalid"] = "drop"
        draft.doubt(
            "invalid",
            f"Suspicious: {_reasons(reasons, counts)}. `invalid: drop` DROPS "
            f"{counted(dropped, 'such rating')}. Correct or `recode` them, then remove this key.",
        )
    draft.scale = "ordered labels"
    _alpha(draft, "ordinal", "counts a near miss as less than a far one")
    return True


def _choose(draft: Draft, why: str, bar: str, **keys: object) -> None:
    draft.check = keys | draft.check
    draft.tell("statistic", why)
    draft.tell("min", f"A convention ({bar}). Set what your use needs.")


def _alpha(draft: Draft, level: str, merit: str) -> None:
    _choose(
        draft,
        f"Krippendorff's alpha at this level {merit}.",
        "Krippendorff: 0.667 for tentative conclusions, 0.8 to rely on",
        statistic="krippendorff_alpha",
        level=level,
        min=0.667,
        warn_below=0.8,
    )


def _kappa(draft: Draft, ratings: Ratings) -> None:
    bar, sizes = "Landis and Koch call above 0.6 substantial", ratings.sizes
    if ratings.rater is not None and ratings.n_raters == 2:
        _choose(
            draft, "Two raters' agreement beyond chance.", bar, statistic="cohen_kappa", min=0.6
        )
    elif sizes.min() == sizes.max():
        why = "Agreement beyond chance, with as many ratings of every item."
        _choose(draft, why, bar, statistic="fleiss_kappa", min=0.6)
    else:
        _alpha(draft, "nominal", "is agreement beyond chance, with any gaps")


def _icc(draft: Draft, ratings: Ratings) -> None:
    bar = "Koo and Li call 0.75 and above good"
    if "visit" in draft.check:
        why = "How repeatable one measurement is. List known effects as `fixed_effects`."
        _choose(draft, why, bar, statistic="mixed_icc", min=0.75)
    elif ratings.rater is None:
        why = "The reliability of one score, from raters who are not named."
        _choose(draft, why, bar, statistic="icc", model="oneway", min=0.75)
    else:
        why = "The reliability of one rater's score. If you use their mean, add `unit: average`."
        _choose(draft, why, bar, statistic="icc", min=0.75)
