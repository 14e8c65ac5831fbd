"""From a sample to a layout and its columns."""

from __future__ import annotations

from collections.abc import Sequence

from reliability_checks.errors import listed, quoted
from reliability_checks.init import long_form, wide_form
from reliability_checks.init.draft import Draft, Unrecognised
from reliability_checks.init.fields import Field, names_of, pairs_alike
from reliability_checks.init.sample import Sample
from reliability_checks.sources.exports import EXPORT_FORMATS

_MOST_QUESTIONS = 10
_NO_RATERS = ("gold", "derived", "aside", "group", "item")
_COLUMN_KEYS = ("item", "rater", "rating", "raters", "gold", "by", "visit")


def drafts_for(sample: Sample, export: str | None) -> list[Draft]:
    """A draft for each question that the file has answers to."""
    drafts = _of_export(sample, export) if export else _of_table(sample)
    if not drafts:
        described = "; ".join(map(_described, sample.fields[:12]))
        more = f"; and {len(sample.fields) - 12:,} more" if len(sample.fields) > 12 else ""
        raise Unrecognised(
            "It is not clear which columns hold two or more ratings of the same items. "
            f"Found: {described}{more}.",
            {"format": export, "rating": "COLUMN"} if export else _blank_keys(sample),
        )
    if skipped := drafts[_MOST_QUESTIONS:]:
        names = listed((each.question for each in skipped), 6)
        drafts[0].doubt("rating", f"Further questions have no check yet: {names}.")
    if not export:
        _account_for_other_columns(sample, drafts)
    for draft in drafts if sample.columns else ():
        draft.dataset = {"columns": list(sample.columns or ())} | draft.dataset
        draft.guess("columns", "The first row looks like data, so the columns are named here.")
    return drafts[:_MOST_QUESTIONS]


def _blank_keys(sample: Sample) -> dict[str, object]:
    named = {"columns": list(sample.columns)} if sample.columns else {}
    return named | {
        role: next((f.name for f in sample.fields if f.role == role), "COLUMN")
        for role in ("item", "rater", "rating")
    }


def _described(field: Field) -> str:
    example = field.column.text(int(field.is_filled.argmax()))
    return f"{quoted(field.name, 30)} ({field.distinct:,} different, as {quoted(example, 20)})"


def _of_table(sample: Sample) -> list[Draft]:
    readings = (
        wide_form.as_cross_table,
        long_form.with_named_rater,
        wide_form.as_lists,
        wide_form.as_counts,
        _wide_unless_rows_are_raters,
        long_form.with_rater_by_shape,
        long_form.with_a_file_per_rater,
        long_form.with_no_rater,
        wide_form.against_gold,
    )
    return next((drafts for reading in readings if (drafts := reading(sample))), [])


def _wide_unless_rows_are_raters(sample: Sample) -> list[Draft]:
    """A rater's name over answers to several questions must not make those into raters."""
    if any(f.role == "rater" and not f.repeats and not f.is_numeric for f in sample.fields):
        return []
    return wide_form.as_wide(sample)


def _of_export(sample: Sample, export: str) -> list[Draft]:
    preset = EXPORT_FORMATS[export]
    field = {each.name: each for each in sample.fields}
    if preset.item not in field or preset.rater not in field:
        return []
    rater = field[preset.rater]
    answers = [field[name] for name in preset.questions(list(field))]
    questions = [f for f in answers if _is_question(f, rater)] or answers[:1]
    drafts = []
    for question in questions:
        draft = Draft({"format": export, "rating": question.name}, question=question.name)
        if question.is_bracketed or question.holds_lists:
            draft.dataset["multi_label"] = True
        drafts.append(draft)
    if drafts and (others := [f for f in answers if f not in questions]):
        drafts[0].guess(
            "rating",
            "Not checked, since they hold free text or hardly vary for a rater: "
            f"{listed(names_of(others), 6)}.",
        )
    return drafts


def _is_question(field: Field, rater: Field) -> bool:
    is_free_text = field.is_prose or field.role in ("text", "aside")
    differ = 1 - pairs_alike([field]) / max(field.filled * (field.filled - 1) / 2, 1)
    own_pairs = pairs_alike([rater])
    # Such as a box for "I am a native speaker".
    is_about_rater = own_pairs > 100 and 1 - pairs_alike([rater, field]) / own_pairs < differ / 4
    return not (is_free_text or field.distinct < 2 or is_about_rater)


def _account_for_other_columns(sample: Sample, drafts: Sequence[Draft]) -> None:
    if drafts[0].dataset.get("layout") in ("table", "counts"):
        return
    used = set()
    for draft in drafts:
        for key in _COLUMN_KEYS:
            named = (draft.dataset | draft.check).get(key, [])
            used |= {named} if isinstance(named, str) else set(named)
    unused = [field for field in sample.fields if field.name not in used]
    first = drafts[0]
    if unused:
        first.guess("", f"Not used: {listed(names_of(unused), 12)}.")
    rater = next((f for f in sample.fields if f.name in first.dataset.get("raters", ())), None)
    alike = [f for f in unused if rater and f.role not in _NO_RATERS and f.is_like(rater)]
    if alike:
        first.doubt(
            "raters",
            f"On the raters' scale, but left out: {listed(names_of(alike), 6)}. "
            "Add any that is a rater.",
        )
    gold = [field for field in unused if field.role == "gold"]
    if len(gold) == 1 and len(drafts) == 1:
        first.tell(
            "",
            f"To compare the raters with {quoted(gold[0].name)}, name it as `gold` here and add "
            "a check with `reference: gold`.",
        )
