"""Files with a row for each rating: which columns are the item, the rater and the ratings."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations

from reliability_checks.errors import listed, quoted
from reliability_checks.init.draft import Draft
from reliability_checks.init.fields import (
    Field,
    crossing,
    determines,
    names_of,
    repeat_share,
)
from reliability_checks.init.sample import Sample
from reliability_checks.sources.headings import is_named_as_derived

_MOST_TRIED = 12
_MOST_QUESTIONS_IN_A_COLUMN = 30
_KEY_ROLES = ("item", "question", "visit", "text", "unknown", "group")
"""What may help to name an item, likeliest first."""


def with_named_rater(sample: Sample) -> list[Draft]:
    fields = sample.fields
    raters = [f for f in fields if f.role == "rater" and f.is_complete]
    raters = [f for f in raters[:_MOST_TRIED] if not _holds_answers(f, fields)]
    drafts: list[Draft] = []
    for rater in sorted(raters, key=lambda f: f.distinct == 1):
        if drafts := _around_rater(sample, rater):
            break
    if drafts and len(raters) > 1:
        drafts[0].guess("rater", f"Any of {listed(names_of(raters), 4)} could name the rater.")
    return drafts


def _holds_answers(rater: Field, fields: Sequence[Field]) -> bool:
    """`annotator` and `reviewer` may each head a column of labels, and not of names."""
    others = [f for f in fields if f is not rater]
    if not any(f.role in ("rater", "unknown", "one_rater") and f.is_like(rater) for f in others):
        return False
    keys = [f for f in key_candidates(others) if f.repeats]
    if any(f.role == "item" for f in keys) and any(f.role == "rating" for f in others):
        return False
    return not any(crossing([f], rater) for f in keys)


def _around_rater(sample: Sample, rater: Field) -> list[Draft]:
    others = [f for f in sample.fields if f is not rater]
    keys = [f for f in key_candidates(others) if not determines([rater], f)]
    named = [f for f in keys if f.role == "item"]
    rest = [f for f in keys if f.role != "item" and crossing([f], rater)]
    # Rows in the order of raters show no item twice at first.
    repeated = [f for f in named if f.repeats or not sample.is_whole]
    repeated.sort(key=lambda f: (not f.repeats, round(repeat_share([f, rater]), 1)))
    rest = [f for f in rest if repeat_share([f, rater]) < 0.1] or rest
    choices = repeated or rest or named
    if not choices:
        return []
    item = completed([choices[0]], [rater], keys)
    drafts = _drafts(others, item, [rater], {"rater": rater.name})
    if drafts and choices[0].role != "item":
        drafts[0].guess("item", f"{quoted(choices[0].name)} is taken to name the item.")
    return drafts


def key_candidates(fields: Sequence[Field]) -> list[Field]:
    keys = [f for f in fields if f.role in _KEY_ROLES and f.is_complete and f.distinct > 1]
    keys = [f for f in keys if f.role == "visit" or f.is_whole or not f.is_numeric]
    return sorted(keys, key=lambda f: _KEY_ROLES.index(f.role))[:_MOST_TRIED]


def completed(item: list[Field], rater: list[Field], keys: Sequence[Field]) -> list[Field]:
    """The item's columns, with any others that it takes to tell one rater's rows apart."""
    if not (before := repeat_share([*item, *rater])):
        return item
    spare = [f for f in keys if f not in item and f not in rater and f.repeats]
    spare = [f for f in spare if f.role != "unknown" or crossing([*item, *rater], f) > 3]
    for more in (*combinations(spare, 1), *combinations(spare, 2)):
        is_solved = repeat_share([*item, *more, *rater]) <= before / 10
        is_needed = before > 0.1 or all(f.role in ("item", "question", "visit") for f in more)
        if is_solved and is_needed and (not rater or repeat_share([*item, *more]) > 0):
            return [*item, *more]
    return item


def keyed(item: Sequence[Field], dataset: dict[str, object]) -> Draft:
    """Different questions or rounds are checked apart: pooling them would flatter the raters."""
    by = [
        f
        for f in item[1:]
        if f.role in ("question", "visit", "group", "unknown")
        and f.distinct <= _MOST_QUESTIONS_IN_A_COLUMN
        and not (f.role == "unknown" and f.is_numeric)
    ]
    names = names_of(f for f in item if f not in by)
    draft = Draft({"item": names} | dataset if names else dataset)
    if len(names) > 1:
        draft.guess("item", f"It takes {listed(names)} together to tell the items apart.")
    if by:
        draft.check["by"] = names_of(by)
        draft.guess("by", f"Items recur for each {listed(names_of(by))}, so each is checked apart.")
    return draft


def _drafts(
    fields: Sequence[Field], item: list[Field], rater: list[Field], keys: dict[str, object]
) -> list[Draft]:
    """One for each question."""
    spare = [f for f in fields if f not in item and f not in rater and not f.is_prose]
    named = [f for f in spare if f.role in ("rating", "aspect")]
    # What is the same for all of an item's ratings, or a rater's, describes it.
    varying = [f for f in spare if not any(k and determines(k, f) for k in (item, rater))]
    unnamed = [f for f in spare if f.role == "unknown" and not f.is_serial]
    unnamed = [f for f in unnamed if f.is_numeric or f.repeats or f.holds_lists]
    ratings = (
        [f for f in named if f in varying]
        or [f for f in unnamed if f in varying]
        or [f for f in varying if rater and f.role in ("derived", "gold") and f.is_complete]
        or (named if len(named) == 1 else [])
    )
    drafts = []
    for rating in ratings:
        draft = keyed(item, keys | {"rating": rating.name})
        draft.question = rating.heading
        if rating.holds_lists:
            draft.dataset["multi_label"] = True
        if rating not in named:
            draft.guess("rating", f"{quoted(rating.name)} is taken to hold ratings.")
        if rating not in varying:
            draft.doubt(
                "rating",
                f"{quoted(rating.name)} never differs within an item or a rater. Make sure that "
                "it holds each rater's own answer, and not one that was copied in.",
            )
        if "rater" in keys:
            _leave_out_made_raters(draft, rater[0])
        drafts.append(draft)
    return drafts


def _leave_out_made_raters(draft: Draft, rater: Field) -> None:
    names = rater.column.values[:10_000].to_pylist()
    if made := [name for name in names if is_named_as_derived(name)]:
        draft.dataset["where"] = {rater.name: {"not": made}}
        draft.guess("where", f"Left out, as known or combined answers: {listed(made, 5)}.")


def with_rater_by_shape(sample: Sample) -> list[Draft]:
    """No name says who rated, but two columns cross as items and raters do."""
    keys = [f for f in key_candidates(sample.fields) if f.repeats]
    strength = {pair: crossing(pair[:1], pair[1]) for pair in combinations(keys, 2)}
    for pair in sorted(filter(strength.get, strength), key=lambda pair: -strength[pair]):
        item, rater = sorted(pair, key=lambda f: (f.role not in ("item", "text"), -f.distinct))
        if rater.role == "visit":
            return _repeated_measurements(sample, item, rater)
        if rater.role != "unknown":
            continue
        drafts = _drafts(sample.fields, [item], [rater], {"rater": rater.name})
        if drafts:
            drafts[0].guess(
                "rater",
                f"{quoted(rater.name)} ({rater.distinct:,} different) is taken for the rater and "
                f"{quoted(item.name)} ({item.distinct:,}) for the item. Swap them if need be.",
            )
            return drafts
    return []


def _repeated_measurements(sample: Sample, item: Field, visit: Field) -> list[Draft]:
    drafts = _drafts(sample.fields, [item], [visit], {"rater": visit.name})
    numeric = names_of(f for f in sample.fields if f.is_numeric and f.distinct > 2)
    for draft in drafts:
        if draft.dataset["rating"] in numeric:
            draft.check["visit"] = visit.name
        draft.guess(
            "rater",
            f"Taken as repeated measurements: each {quoted(visit.name)} stands for a rater.",
        )
    return drafts


def with_a_file_per_rater(sample: Sample) -> list[Draft]:
    keys = key_candidates(sample.fields)
    keys = [f for f in keys if f.role in ("item", "text") or f.distinct * sample.files >= f.filled]
    if sample.files < 2 or not keys:
        return []
    item = [keys[0]]
    if keys[0].distinct * sample.files * 1.2 < keys[0].filled:
        item += [f for f in keys[1:] if f.role in ("item", "question") and f.repeats]
    if sample.is_whole and not repeat_share(item):
        return []
    drafts = _drafts(sample.fields, item, [], {"rater_from": "file"})
    for draft in drafts[:1]:
        draft.guess("rater_from", "No column names the rater, so each file is taken for one.")
    return drafts


def with_no_rater(sample: Sample) -> list[Draft]:
    items = [f for f in key_candidates(sample.fields) if f.repeats]
    items = [f for f in items if f.role == "item" or len(sample.fields) == 2]
    if len(items) != 1 or any(f.role == "question" for f in sample.fields):
        return []
    # Rows that were only repeated would agree perfectly.
    varying = [f for f in sample.fields if not determines(items, f)]
    drafts = _drafts(varying, items, [], {"anonymous": True})
    for draft in drafts:
        draft.doubt(
            "anonymous",
            "No column seems to name the rater, so a row that is there twice counts as agreement. "
            "If one does, name it as `rater` in place of `anonymous`.",
        )
    return drafts
