"""Readings in which each row is one rater's answers about one item."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import combinations

from reliability_checks.errors import listed, quoted
from reliability_checks.init.hints import AGAINST_ITS_HEADING, Hint
from reliability_checks.init.preview import Preview
from reliability_checks.init.profiles import (
    ColumnProfile,
    Columns,
    agreement_within,
    avoided_repeats,
    determines,
    group_sizes,
    names_of,
    repeat_share,
)
from reliability_checks.init.reading import Flags, Note, Question, Reading
from reliability_checks.sources.exports import EXPORT_FORMATS
from reliability_checks.sources.headings import is_named_as_derived
from reliability_checks.text import fold

_AS_RATER: Mapping[Hint, int] = {
    "rater": 4, "person": 2, "source": 2, "visit": 1, "unknown": 0, "rating": 0,
}  # fmt: skip
_AS_ITEM: Mapping[Hint, int] = {
    "item": 1, "text": 1, "person": 1, "question": 0, "unknown": 0,
    "source": -1, "aside": -1, "visit": -2, "group": -2, "rating": -1,
}  # fmt: skip
_MOST_KEYS = 10
"""Columns that are tried as the item or the rater."""
_UNSURE = ("unknown", "rating")
_SAME_FOR_A_RATER = "the same on all of a rater's rows"


def long_readings(preview: Preview, flags: Flags) -> Iterator[Reading]:
    """The best reading for each column that could name the rater; failing any, with no rater."""
    told, ratings = preview.named(flags.item), preview.named(flags.rating)
    keys = key_columns([each for each in preview.columns if each not in ratings])
    has_rater = False
    for rater in possible_raters(preview, flags, keys, [*told, *ratings]):
        items = [told] if told else [completed([k], [rater], keys) for k in keys if k is not rater]
        if not (told and flags.name_a_reading):
            items = [item for item in items if _can_cross(item, rater, preview)]
        has_rater |= bool(items)
        readings = [each for item in items for each in _reading(preview, flags, item, rater)]
        yield from sorted(readings, key=lambda each: (-each.points, len(each.item)))[:1]
    if not (has_rater or flags.rater or "rater_from" in (*flags.keys, *preview.keys)):
        named = [key for key in keys if key.repeats and _AS_ITEM[key.hint] > 0]
        if item := told or (named or keys * (len(preview.columns) == 2))[:1]:
            yield from _reading(preview, flags, item, None)


def key_columns(columns: Columns) -> list[ColumnProfile]:
    """Those that could name an item, or help to, likeliest first."""
    keys = [c for c in columns if c.hint in _AS_ITEM and c.is_complete and c.distinct > 1]
    keys = [c for c in keys if c.is_whole or not c.is_numeric or c.hint in ("item", "visit")]
    # A `measure` or `category` of words may say what was asked.
    keys = [c for c in keys if c.hint != "rating" or not c.is_numeric]
    return sorted(keys, key=lambda c: (-_AS_ITEM[c.hint], c.is_free_text))[:_MOST_KEYS]


def possible_raters(preview: Preview, flags: Flags, keys: Columns, taken: Columns) -> Columns:
    if source := (preview.keys | dict(flags.keys)).get("rater_from"):
        return [c for c in preview.columns if c.is_source and c.name == source and not flags.rater]
    if flags.rater or flags.keys.get("anonymous"):
        return preview.named([flags.rater] if flags.rater else [])
    columns = [c for c in preview.columns if c.is_complete and c.repeats and c not in taken]
    columns = [c for c in columns if c.hint != "aside" and (c in keys or _AS_RATER.get(c.hint))]
    columns = [c for c in columns if not c.is_free_text and (c.is_whole or not c.is_numeric)]
    raters: list[ColumnProfile] = []
    for column in sorted(columns, key=lambda c: -_AS_RATER.get(c.hint, -1))[:_MOST_KEYS]:
        # A rater's name and the same rater's e-mail address make one reading.
        if not any(c.distinct == column.distinct and determines([c], column) for c in raters):
            raters.append(column)
    return raters


def completed(item: Columns, rater: Columns, keys: Columns) -> Columns:
    """The item's columns, with up to two more if it takes them to tell one rater's rows apart."""
    is_named = _AS_ITEM[item[0].hint] > 0 or any(each.hint == "rater" for each in rater)
    if not is_named or not (before := repeat_share([*item, *rater])):
        return item
    spare = [c for c in keys if c not in (*item, *rater) and c.repeats and c.hint != "aside"]
    # As a question, it has all of its values for each item. As an answer, it has only a few.
    spare = [c for c in spare if c.hint != "rating" or before > 1 - 1.1 / c.distinct]
    spare = [c for c in spare if before > 0.1 or c.hint == "item"][:6]
    for more in (*combinations(spare, 1), *combinations(spare, 2)):
        longer = [*item, *more]
        row = [*longer, *rater]
        if (
            repeat_share(row) <= before / 10
            and (not rater or _overlap(longer, rater) > _overlap(item, rater) / 2)
            and all(_is_by_design(each, row) for each in more)
        ):
            return longer
    return item


def _is_by_design(column: ColumnProfile, row: Columns) -> bool:
    """Answers may tell rows apart by luck. Part of an id does so far too often for that."""
    others = [each for each in row if each is not column]
    return column.hint not in _UNSURE or avoided_repeats(others, column) > 3


def _overlap(item: Columns, rater: Columns) -> float:
    """The share of ratings that are of an item which someone else has rated before."""
    return 1 - len(group_sizes(item)) / max(len(group_sizes([*item, *rater])), 1)


def _can_cross(item: Columns, rater: ColumnProfile, preview: Preview) -> bool:
    """Whether raters share items, and, unless the headings say so, hardly ever repeat one."""
    is_named = rater.hint == "rater" and _AS_ITEM.get(item[0].hint, 0) >= 0
    if _overlap(item, [rater]) > 0:
        return is_named or avoided_repeats(item, rater) >= 1
    # The first rows of a file that is sorted by rater show no item twice.
    return is_named and not preview.is_whole and rater.is_in_long_runs


def _reading(
    preview: Preview, flags: Flags, item: Columns, rater: ColumnProfile | None
) -> Iterator[Reading]:
    others = [each for each in preview.columns if each not in (*item, rater)]
    unchecked = _without_ratings(others, flags, item, rater)
    if not (ratings := preview.named(flags.rating) or [c for c in others if c not in unchecked]):
        return
    points = _AS_ITEM.get(item[0].hint, AGAINST_ITS_HEADING)
    points += any(agreement_within(item, each) for each in ratings[:5])
    if any(each.hint in ("rating", "aspect") for each in ratings):
        points += 1
    elif len(ratings) > 1 and ratings[0].shares_scale_with(ratings[1]):
        points -= 2  # They could as well be a column for each rater.
    notes, check = [], {}
    if rater is None:
        who, told = "raters are not named", Flags(keys={"anonymous": True})
        notes.append(
            Note("doubt", "anonymous", "With no rater, a repeated row counts as agreement.")
        )
    else:
        points += _AS_RATER.get(rater.hint, AGAINST_ITS_HEADING)
        if rater.hint == "unknown" and any(each.hint == "unknown" for each in item[1:]):
            points -= 3  # The two could trade places, and only the owner knows.
        points += min(int(avoided_repeats(item, rater)), 2)
        points += 1 if len(group_sizes(item)) > rater.distinct else -1
        who = f"each {quoted(rater.name)} is a rater"
        told = (
            Flags(keys={"rater_from": rater.name}) if rater.is_source else Flags(rater=rater.name)
        )
        check = {"visit": rater.name} if rater.hint == "visit" else {}
    dataset = dict(told.keys) or {"rater": told.rater}
    if rater and (agreed := _agreed_answers(rater)):
        dataset["where"] = {
            "rater" if "rater_from" in preview.keys else rater.name: {"not": agreed}
        }
        notes.append(Note("doubt", "where", f"Left out, as agreed answers: {listed(agreed)}."))
    yield Reading(
        f"A row per rating: each {' and '.join(map(quoted, names_of(item)))} is an item, {who}, "
        f"and the ratings are in {listed(names_of(ratings), 4)}",
        points,
        told.plus(Flags(item=names_of(item), rating=names_of(ratings) * (len(ratings) < 4))),
        [Question(each.name, dataset | {"rating": each.name}, [each], check) for each in ratings],
        item,
        unchecked,
        notes,
    )


def _agreed_answers(rater: ColumnProfile) -> list[str]:
    """A "rater" called `gold` or `majority` would raise the others' agreement."""
    names = rater.column.values[:10_000].to_pylist()
    agreed = [name for name in names if is_named_as_derived(name.rpartition("/")[2])]
    return agreed if len(names) - len(agreed) > 1 else []


def _without_ratings(
    columns: Columns, flags: Flags, item: Columns, rater: ColumnProfile | None
) -> dict[ColumnProfile, str]:
    """The columns that hold no answers, each with the reason."""
    if flags.rating:
        return dict.fromkeys(columns, "not given as --rating")
    reasons: dict[ColumnProfile, str] = {}
    for each in columns:
        follows_a_rating = not all(reasons.values())
        reasons[each] = each.why_no_rating or ""
        if reasons[each] and each.hint != "group":
            continue
        if rater and determines([rater], each) and not determines(item, each):
            reasons[each] = _SAME_FOR_A_RATER
        elif determines(item, each):
            # It describes the item, unless it is a further question on which nobody differs.
            is_question = follows_a_rating and each.hint == "aspect" and each.distinct > 1
            reasons[each] = "" if is_question else "the same on all of an item's rows"
        elif each.hint == "group" and agreement_within(item, each):
            reasons[each] = ""  # Raters may be asked to judge an age or a genre.
    named = [c for c in columns if c.hint != "unknown" and not reasons[c]]
    for each in (c for c in columns if named and c.hint == "unknown" and not reasons[c]):
        if each.filled < max(c.filled for c in named) / 2:
            reasons[each] = "mostly empty"
        elif each.distinct > 20 and not any(map(each.shares_scale_with, named[:10])):
            reasons[each] = "" if agreement_within(item, each) else "unrelated to the item"
    if rater and all(reasons.values()):
        # Raters may agree perfectly, or their answer may have a heading such as `correct`.
        varying = [c for c in columns if c.hint in ("gold", "derived") and not determines(item, c)]
        for each in varying or [c for c in columns if c.hint in ("rating", "aspect")][:1]:
            reasons[each] = ""
    return {column: reason for column, reason in reasons.items() if reason}


def export_reading(preview: Preview, flags: Flags) -> Iterator[Reading]:
    """A tool's export names its own items and raters, and which columns hold answers."""
    export = EXPORT_FORMATS[preview.keys["format"]]
    answers = preview.named(flags.rating or export.questions(names_of(preview.columns)))
    rater = [each for each in preview.columns if fold(each.name) == fold(export.rater)]
    unchecked = {each: _SAME_FOR_A_RATER for each in answers if rater and determines(rater, each)}
    unchecked |= {c: "free text" for c in answers if c.is_free_text or c.hint in ("text", "aside")}
    if ratings := [c for c in answers if flags.rating or c not in unchecked] or answers[:1]:
        dataset = {"rater": flags.rater} if flags.rater else {}
        questions = [Question(c.name, dataset | {"rating": c.name}, [c]) for c in ratings]
        summary = f"A {preview.keys['format']} export"
        yield Reading(summary, 9, Flags(), questions, preview.named(flags.item), unchecked)
