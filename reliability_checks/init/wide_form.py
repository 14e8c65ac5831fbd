"""Files with a row for each item: a column per rater or per label, a list, or a cross-table."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from reliability_checks.errors import listed, quoted
from reliability_checks.init.derived import derived_column
from reliability_checks.init.draft import Draft, Unrecognised
from reliability_checks.init.fields import (
    Field,
    crossing,
    determines,
    names_of,
    repeat_share,
)
from reliability_checks.init.headings import family_of, words_in
from reliability_checks.init.long_form import completed, key_candidates, keyed
from reliability_checks.init.sample import Sample
from reliability_checks.kinds.lists import split_lists
from reliability_checks.sources.headings import summary_in
from reliability_checks.text import name_key

_MOST_CENTRES = 12
_RATER_ROLES = ("one_rater", "rater", "rating", "unknown")


def as_cross_table(sample: Sample) -> list[Draft]:
    first, *cells = sample.fields
    rows = {name_key(text) for text in first.commonest if not summary_in(text)}
    columns = {name_key(field.heading) for field in cells if not summary_in(field.heading)}
    shared = len(rows & columns)
    if shared < max(2, 0.6 * len(rows | columns)) or first.repeats or not all(map(_counts, cells)):
        return []
    return [Draft({"layout": "table"})]


def _counts(field: Field) -> bool:
    return field.is_whole and bool(field.known_numbers.min() >= 0)


def as_counts(sample: Sample) -> list[Draft]:
    """Votes for one label are votes that the others lack, whereas raters rise and fall together."""
    fields = sample.fields
    totals = [f for f in fields if any(map(summary_in, words_in(f.heading)))]
    labels = [
        f
        for f in fields
        if _counts(f)
        and f not in totals
        and f.role not in ("item", "group", "aside", "one_rater", "rater")
        and not _is_id(f, fields)
    ]
    if len(labels) < 2 or sample.columns:
        return []
    cells = np.nan_to_num(np.column_stack([field.numbers for field in labels])).clip(0, 1e12)
    cells = cells[: -1 if len(cells) > 3 else None]  # The last row may hold totals.
    sums = cells.sum(axis=1)
    shares_out = sums.var() < 0.7 * cells.var(axis=0).sum() and np.mean(cells == 0) >= 0.1
    if np.median(sums) < 2 or not (shares_out or (len(sums) > 3 and not sums.var())):
        return []
    if (np.abs(sums - 100) <= 1).all():
        raise Unrecognised(
            f"The columns {listed(names_of(labels), 6)} add up to 100 on every row. Percentages "
            "do not say how many rated; if these are counts of raters, use the keys below.",
            {"layout": "counts", "item": "COLUMN"},
        )
    # This layout takes every column that the config does not name for a label.
    others = [f for f in fields if f not in labels and f not in totals and f.heading]
    gold = next((f for f in others if f.role == "gold" or not f.is_complete), None)
    item = [f for f in others if f is not gold] or [f for f in fields[:1] if f not in labels]
    draft = Draft({"layout": "counts"})
    draft.dataset |= {"item": names_of(item)} if item else {"categories": names_of(labels)}
    draft.dataset |= {"gold": gold.name} if gold else {}
    draft.guess("layout", "Each cell is taken for the number of raters who chose that label.")
    return [draft]


def _holds_ratings(field: Field) -> bool:
    """A set of labels has none twice, but an item's ratings do whenever raters agree."""
    if field.role not in ("rating", "aspect", "unknown") or "tags" in words_in(field.heading):
        return False
    if field.role == "rating" and re.search(r"\d\.\d", "".join(field.commonest)):
        return True
    lists = split_lists(list(field.commonest), (), lambda _: quoted(field.name), nested=True)
    return any(len(set(each)) < len(each) for each in lists)


def as_lists(sample: Sample) -> list[Draft]:
    fields = [f for f in sample.fields if f.holds_lists]
    # Beside a list of words, a list has a label for each word and not from each rater.
    if any(words_in(f.heading)[-1:] in (["tokens"], ["words"]) for f in fields):
        return []
    drafts = []
    for field in filter(_holds_ratings, fields):
        draft = keyed(_item_of_rows(sample, fields), {"rating": field.name})
        draft.dataset = {"layout": "lists"} | draft.dataset
        if any(text.startswith("[[") for text in field.commonest):
            draft.dataset["multi_label"] = True
        draft.question = field.heading
        draft.guess("layout", f"Each list in {quoted(field.name)} is taken for an item's ratings.")
        drafts.append(draft)
    return drafts


def _is_id(field: Field, fields: Sequence[Field]) -> bool:
    if field.role == "one_rater":
        return False
    if field.is_serial:
        return True
    if field.repeats or field.holds_lists or not field.is_complete:
        return False
    if not field.is_numeric:
        return not any(each is not field and each.is_like(field) for each in fields)
    # Raters who rank the items all give such numbers.
    if field.is_shuffled_serial and not all(f.is_shuffled_serial for f in fields if f.is_numeric):
        return True
    ascends = field.filled > 7 and bool((np.diff(field.known_numbers) > 0).all())
    is_first = field is fields[0] and field.role == "unknown" and not family_of(field.heading)
    return field.is_whole and (ascends or is_first)


def _item_of_rows(sample: Sample, raters: Sequence[Field]) -> list[Field]:
    """The columns that name a row's item; none if rows have to stand for items."""
    others = [f for f in sample.fields if f not in raters]
    keys = key_candidates(others)
    named = sorted((f for f in keys if f.role == "item"), key=lambda f: f.repeats)
    ids = [f for f in keys if not f.repeats and (f.role != "unknown" or _is_id(f, sample.fields))]
    first = [*named, *sorted(ids, key=lambda f: (not f.heading, f.is_prose))][:1]
    return completed(first, [], keys) if first else []


def as_wide(sample: Sample) -> list[Draft]:
    fields = [f for f in sample.fields if not f.is_prose]
    families: dict[str, list[Field]] = {}
    for field in fields:
        words, family = words_in(field.heading), family_of(field.heading)
        # `q1` and `q2` are questions, but `q1_a` and `q1_b` are two answers to one.
        is_question = len(words) == 2 and words[0] in ("q", "question", "item")
        if family is not None and field.role in (*_RATER_ROLES, "aspect") and not is_question:
            families.setdefault(family, []).append(field)
    families = {name: members for name, members in families.items() if len(members) > 1}
    named = {name: members for name, members in families.items() if members[0].role != "unknown"}
    usable = [f for f in fields if f.role in _RATER_ROLES and not _is_id(f, sample.fields)]
    if not named and len(families) < 2:
        return _with_raters(sample, _on_one_scale(usable), "")
    return [
        d for name, each in (named or families).items() for d in _with_raters(sample, each, name)
    ]


def _on_one_scale(fields: Sequence[Field]) -> list[Field]:
    step = len(fields) // _MOST_CENTRES + 1
    groups = [[f for f in fields if f.is_like(centre)] for centre in fields[::step]]
    group = max(groups, key=lambda g: (len(g), sum(f.role != "unknown" for f in g)), default=[])
    # A plain `label` beside the raters' own is their combined answer. Mark is a name too.
    plain = [f for f in group if f.role == "rating" and len(words_in(f.heading)) == 1]
    own = [f for f in group if f not in plain or f.heading == "Mark"]
    group = own if len(own) > 1 else group
    parts = [words for f in group if len(words := words_in(f.heading)) > 1]
    heads, tails = {tuple(words[:-1]) for words in parts}, {words[-1] for words in parts}
    if min(len(heads), len(tails)) > 1 and len(heads) * len(tails) == len(group):
        raise Unrecognised(
            f"The columns {listed(names_of(group), 6)} seem to hold several raters' answers to "
            "several questions. Make a dataset for each question, with its columns as `raters`.",
            {"layout": "wide", "raters": ["COLUMN", "COLUMN"]},
        )
    return group


def _with_raters(sample: Sample, raters: list[Field], question: str) -> list[Draft]:
    dropped = []
    while found := derived_column(raters):
        field, rule = found
        # A numbered rater may well side with the majority every time, but not hit every mean.
        if family_of(field.heading) is not None and (field.is_whole or not field.is_numeric):
            break
        raters = [f for f in raters if f is not field]
        dropped.append(f"{quoted(field.name)} is always the others' {rule}, so is no rater.")
    item = _item_of_rows(sample, raters)
    if len(raters) < 2 or _is_long(sample, raters, item):
        return []
    draft = keyed(item, {"raters": names_of(raters)})
    draft.dataset = {"layout": "wide"} | draft.dataset
    draft.question = question
    if sum(field.holds_lists for field in raters) >= len(raters) / 2:
        draft.dataset["multi_label"] = True
    if not item:
        draft.guess("layout", "No column names the item, so each row is taken for one.")
    if unsure := [f for f in raters if f.role != "one_rater"]:
        draft.guess(
            "raters",
            f"Taken for raters, since they share a scale: {listed(names_of(unsure), 6)}. "
            "Remove any that is a known answer or another question.",
        )
    for text in dropped:
        draft.guess("raters", text)
    return [draft]


def _is_long(sample: Sample, raters: Sequence[Field], item: Sequence[Field]) -> bool:
    """Whether these columns only happen to hold like values, in a file with a row per rating."""
    if all(field.role == "one_rater" for field in raters):
        return False
    if item and repeat_share(item) > 0.3 + repeat_share([*item, *raters]):
        return True
    keys = [f for f in key_candidates(sample.fields) if f.repeats]
    crossed = [(a, b) for a in keys for b in keys if b.role == "unknown" and crossing([a], b) > 1.5]
    if any(a.role == "unknown" and a not in item for a, _ in crossed):
        return len(sample.fields[0].is_filled) > 20 or not item
    return any(b in item or any(determines([a], f) for f in raters) for a, b in crossed)


def against_gold(sample: Sample) -> list[Draft]:
    """One rater, and the known answers."""
    gold = [f for f in sample.fields if f.role == "gold"]
    raters = [f for f in sample.fields if gold and f not in gold and f.is_like(gold[0])]
    raters = [f for f in raters if not _is_id(f, sample.fields)]
    if len(gold) != 1 or len(raters) != 1 or raters[0].role not in (*_RATER_ROLES, "aspect"):
        return []
    draft = keyed(_item_of_rows(sample, raters), {"raters": names_of(raters), "gold": gold[0].name})
    draft.dataset = {"layout": "wide"} | draft.dataset
    draft.check["reference"] = "gold"
    draft.guess("reference", f"There is one rater, who is compared with {quoted(gold[0].name)}.")
    return [draft]
