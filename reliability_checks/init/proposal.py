"""From a reading to a dataset and a check for each question, all known to run."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np

from reliability_checks.cleaning.dataset import CleanedRatings
from reliability_checks.codes import Mask
from reliability_checks.errors import DataError, counted, listed, quoted
from reliability_checks.frozen import Frozen, replace
from reliability_checks.guards.value_rules import uses_of
from reliability_checks.init.full_data import FullData
from reliability_checks.init.orders import in_order
from reliability_checks.init.reading import Flags, Keys, Note, Question, ScaleName
from reliability_checks.init.scales import (
    MOST_LISTED,
    Rated,
    doubtful_values,
    is_number,
    labels_of,
    no_answers,
    scales_of,
)
from reliability_checks.kinds.regions.sets import RegionSets
from reliability_checks.ratings import Ratings

_SHOWN_RATINGS = 4


class Proposal(Frozen):
    """One question of the file."""

    question: str
    """What was rated, as far as the headings say."""
    dataset: Keys
    check: Keys
    scale: ScaleName | Literal["regions"]
    notes: tuple[Note, ...]
    size: str
    """Such as `180 ratings of 60 items by 3 raters`."""
    first_ratings: tuple[tuple[str, str | None, str], ...]
    """The item, the rater if there are names, and the value of each."""


def proposals_for(questions: Sequence[Question], flags: Flags, data: FullData) -> list[Proposal]:
    """Raises `OpenChoice` where the values leave the scale open, or some ratings do not fit."""
    questions = [_with_keys(each, flags) for each in questions]
    drawn = [_region_proposal(each, data) for each in questions if "regions" in each.dataset]
    read = [_without_no_answers(each, data) for each in questions if "regions" not in each.dataset]
    scales = scales_of([rated for rated, _ in read], flags.scale) if read else []
    return drawn + [
        _proposal(rated, scale, notes, data)
        for (rated, notes), scale in zip(read, scales, strict=True)
    ]


def _with_keys(question: Question, flags: Flags) -> Question:
    where = question.dataset.get("where", {}) | flags.keys.get("where", {})
    dataset = question.dataset | dict(flags.keys) | ({"where": where} if where else {})
    return replace(question, dataset=dataset)


def _without_no_answers(question: Question, data: FullData) -> tuple[Rated, list[Note]]:
    ratings = data.ratings(question.dataset, question.check)
    notes: list[Note] = []
    # A code such as 999 only stands out once the words are gone and the rest are numbers.
    while len(notes) < 2 and (marks := no_answers(ratings)) is not None:
        text = f"Taken for no answer: {_with_counts(ratings, marks)}. Correct any that is a rating."
        notes.append(Note("doubt", "missing", text))
        earlier = question.dataset.get("missing", [])
        missing = [
            *([earlier] if isinstance(earlier, str) else earlier),
            *labels_of(ratings, marks),
        ]
        question = replace(question, dataset=question.dataset | {"missing": missing})
        ratings = data.ratings(question.dataset, question.check)
    _refuse_single_ratings(question, ratings)
    return Rated(question, ratings), notes


def _refuse_single_ratings(question: Question, ratings: Ratings) -> None:
    if ratings.gold is None and ratings.n_ratings == ratings.n_items:
        where = f" in {quoted(question.name)}" if question.name else ""
        raise DataError(f"Read this way, no item is rated twice{where}.")


def _region_proposal(question: Question, data: FullData) -> Proposal:
    dataset, check = question.dataset, {"statistic": "f1", "min": 0.8} | question.check
    ratings = data.ratings(dataset, question.check)
    _refuse_single_ratings(question, ratings)
    sets = RegionSets.of(ratings.scale)
    uses = np.bincount(sets.regions.label[sets.members(ratings.value)[0]]).tolist()
    labels = Counter(dict(zip(sets.regions.labels, uses, strict=False)))
    found = f"{labels.total():,} {dataset['regions']}"
    found += f": {_counts_text(labels.most_common())}" if any(labels) else ", with no labels"
    match = "edges" if dataset["regions"] == "spans" else "area, to an overlap (`iou`) of 0.5"
    match = match.replace("area", "time") if dataset["regions"] == "segments" else match
    cleaned = data.cleaned(dataset, check)
    notes = (
        Note("fact", "found", f"Found {found}."),
        Note(
            "fact", "statistic", f"The share of regions that two raters match in label and {match}."
        ),
        Note("fact", "min", "F1 has no agreed bar. Set what your use needs."),
        *_notes_on_cleaning(cleaned),
    )
    first = tuple(_first_ratings(ratings))
    return Proposal(question.name, dataset, check, "regions", notes, _size(cleaned), first)


def _proposal(rated: Rated, scale: ScaleName, notes: list[Note], data: FullData) -> Proposal:
    question, ratings = rated.question, rated.ratings
    notes.append(Note("fact", "found", f"Found {_values(ratings)}."))
    dataset = question.dataset
    if (doubtful := doubtful_values(ratings, scale)) is not None:
        text = (
            f"Suspicious: {_with_counts(ratings, doubtful)}. They count as they are. Correct them, "
            "list them under `missing`, or, if they are real, declare `categories` or `range`."
        )
        notes.append(Note("doubt", "found", text))
    elif not {"categories", "range", "duplicates", "invalid"} & dataset.keys():
        dataset = dataset | _declared_values(ratings, scale)
    if scale == "grades" and ratings.scale.scores is None:
        order = in_order(list(ratings.scale.labels)) or []
        dataset = dataset | {"categories": order}
        notes.append(Note("guess", "categories", f"The order is taken to be {listed(order)}."))
    check, reason, convention = _statistic(ratings, scale, question.check)
    notes.append(Note("fact", "statistic", reason))
    notes.append(Note("fact", "min", f"A convention ({convention}). Set what your use needs."))
    cleaned = data.cleaned(dataset, check)
    notes += _notes_on_cleaning(cleaned)
    first = tuple(_first_ratings(ratings))
    return Proposal(question.name, dataset, check, scale, tuple(notes), _size(cleaned), first)


def _declared_values(ratings: Ratings, scale: ScaleName) -> Keys:
    """So that any other value in a later delivery is an error."""
    scores, labels = ratings.scale.scores, ratings.scale.labels
    if ratings.scale.sets is not None or not 1 < len(labels) <= MOST_LISTED:
        return {}
    if scale == "labels":
        return {"categories": list(labels)} if len(set(map(is_number, labels))) == 1 else {}
    if scores is None or scores[0] not in (0, 1) or scores[-1] not in (4, 5, 7, 10):
        return {}
    # A lone 0 below 1 to 5 may be a typo, or a code for no answer.
    is_sure = np.diff(scores).max() <= 1 and uses_of(ratings)[[0, -1]].min() > 2
    return {"range": [int(scores[0]), int(scores[-1])]} if is_sure else {}


def _statistic(ratings: Ratings, scale: ScaleName, own: Keys) -> tuple[Keys, str, str]:
    """The check's keys, why that statistic, and the convention behind its bar."""
    keys: Keys
    if scale == "scores":
        if "visit" in own:
            keys = {"statistic": "mixed_icc"}
            reason = "How repeatable one measurement is. List known effects as `fixed_effects`."
        elif ratings.rater is None:
            keys = {"statistic": "icc", "model": "oneway"}
            reason = "The reliability of one score, from raters who are not named."
        else:
            keys = {"statistic": "icc"}
            reason = "The reliability of one score. If you use the mean, add `unit: average`."
        return keys | {"min": 0.75} | own, reason, "Koo and Li call 0.75 and above good"
    own = {key: value for key, value in own.items() if key != "visit"}
    level = "masi" if ratings.scale.sets else "ordinal" if scale == "grades" else "nominal"
    if level == "nominal" and (ratings.n_raters == 2 or ratings.sizes.min() == ratings.sizes.max()):
        keys = {"statistic": "cohen_kappa" if ratings.n_raters == 2 else "fleiss_kappa", "min": 0.6}
        return keys | own, "Agreement beyond chance.", "Landis and Koch call above 0.6 substantial"
    reason = {
        "masi": "Agreement beyond chance, with part credit for sets that overlap.",
        "ordinal": "Agreement beyond chance, in which a near miss costs less than a far one.",
        "nominal": "Agreement beyond chance, with any number of ratings of an item.",
    }[level]
    keys = {"statistic": "krippendorff_alpha", "level": level, "min": 0.667, "warn_below": 0.8}
    return keys | own, reason, "Krippendorff: 0.667 for tentative conclusions, 0.8 to rely on"


def _values(ratings: Ratings) -> str:
    scale = ratings.scale
    if scale.sets is not None:
        members = Counter[str]()
        for labels, uses in zip(scale.sets, uses_of(ratings).tolist(), strict=True):
            members.update(dict.fromkeys(sorted(labels), round(uses)))
        return f"sets of {_counts_text(members.most_common())}"
    if len(scale) <= MOST_LISTED:
        return _with_counts(ratings, np.ones(len(scale), dtype=np.bool_))
    first, last = scale.labels[0], scale.labels[len(scale) - 1]
    return f"{len(scale):,} values, from {quoted(first)} to {quoted(last)}"


def _with_counts(ratings: Ratings, mask: Mask) -> str:
    uses = uses_of(ratings)[mask][: MOST_LISTED + 1].tolist()
    return _counts_text(list(zip(labels_of(ratings, mask), map(round, uses), strict=True)))


def _counts_text(counts: Sequence[tuple[str, int]]) -> str:
    shown = (f"{x if is_number(x) else quoted(x, 40)} ({n:,})" for x, n in counts[:MOST_LISTED])
    return ", ".join(shown) + (" and more" if len(counts) > MOST_LISTED else "")


def _notes_on_cleaning(cleaned: CleanedRatings) -> Iterator[Note]:
    yield from (Note("doubt", "", str(finding)) for finding in cleaned.findings)
    dropped = cleaned.ledger.ratings_dropped.items()
    told = ("missing", "where", "other_raters")
    if rest := [f"{n:,} ({why.replace('_', ' ')})" for why, n in dropped if why not in told]:
        yield Note("doubt", "", f"Not counted as ratings: {', '.join(rest)}.")


def _size(cleaned: CleanedRatings) -> str:
    groups = [group.ratings for group in cleaned.groups]
    items = sum(each.frequency.sum() for each in groups)
    raters = max(each.n_raters for each in groups)
    size = f"{counted(cleaned.ledger.ratings_used, 'rating')} of {counted(items, 'item')}"
    return f"{size} by {counted(raters, 'rater')}" if raters else size


def _first_ratings(ratings: Ratings) -> Iterator[tuple[str, str | None, str]]:
    """Two of each of the first items, which shows both what an item is and what a rater is."""
    rows = (
        s + at
        for s, size in zip(ratings.starts, ratings.lengths, strict=True)
        for at in range(min(size, 2))
    )
    for _, row in zip(range(_SHOWN_RATINGS), rows, strict=False):
        rater = None if ratings.rater is None else ratings.rater_names[ratings.rater[row]]
        yield ratings.item_names[ratings.item[row]], rater, ratings.scale.labels[ratings.value[row]]
