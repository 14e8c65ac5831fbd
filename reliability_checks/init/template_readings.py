"""Readings that need `headings`: a survey, with a row per rater, and any that the user gives."""

from __future__ import annotations

from collections.abc import Iterator

from reliability_checks.config.templates import Template
from reliability_checks.errors import ConfigError, listed, quoted
from reliability_checks.init.hints import AGAINST_ITS_HEADING, words_in
from reliability_checks.init.long_readings import key_columns
from reliability_checks.init.panels import Panel, groupings
from reliability_checks.init.preview import Preview
from reliability_checks.init.profiles import ColumnProfile, Columns, agreement_across, names_of
from reliability_checks.init.reading import Flags, Keys, Question, Reading
from reliability_checks.init.wide_readings import row_ids, without_partial
from reliability_checks.text import fold, tidy

_FEWEST_SURVEY_ITEMS = 4
_ANY_HEADING = "{item}"


def survey_readings(preview: Preview, flags: Flags) -> Iterator[Reading]:
    rater, readings = _row_rater(preview, flags, []), []
    columns = [c for c in preview.columns if c is not rater and not c.is_free_text]
    columns = [c for c in columns if c.hint not in ("aside", "derived", "gold", "source")]
    for panels in dict.fromkeys(map(tuple, groupings(columns, on_one_scale=False))):
        templates = {panel: text for panel in panels if (text := _template(panel, preview, rater))}
        if not templates:
            continue
        best = max(templates, key=lambda panel: (_heading_points(panel), len(panel.columns)))
        templates = {p: text for p, text in templates.items() if p.members == best.members}
        points = _heading_points(best) + (1 if len(best.columns) > preview.rows else -1)
        points += min(agreement_across(best.columns, transposed=True), 1)
        as_named = {"rater": 3, "person": 1}.get(rater.hint if rater else "", 0)
        points += max(2 * preview.is_form, as_named)
        if rater and not rater.is_row_id:
            points += AGAINST_ITS_HEADING  # Several rows of one rater must differ in their items.
        dataset = {"rater": rater.name} if rater else {}
        others = [c.heading for c in preview.columns if c not in (*best.columns, rater)]
        keys: Keys = {}
        if templates[best] == _ANY_HEADING and any(others):
            keys = {"where": {"item": {"not": list(filter(None, others))}}}
        questions = [
            Question(panel.question, {"headings": text} | dataset | keys, panel.columns)
            for panel, text in templates.items()
        ]
        summary = f"A row per rater: the items are {listed(names_of(best.columns), 4)}"
        told = Flags(rater=dataset.get("rater"), headings=tuple(templates.values()), keys=keys)
        readings.append(Reading(summary, points, told, questions))
    worded = [each for each in readings if _ANY_HEADING not in each.flags.headings]
    return iter(without_partial(worded or readings))


def _heading_points(panel: Panel) -> int:
    if panel.hints & {"one_rater", "rater", "visit"} or panel.hints == {"rating"}:
        return AGAINST_ITS_HEADING if any(panel.members) else 3
    if not any(map(words_in, panel.affixes)):
        return -2  # It takes every column, whatever it is about.
    # A form that repeats one question asks it about one item after another.
    return (
        3
        if panel.hints <= {"item", "text"} or not any(panel.members)
        else "question" in panel.hints
    )


def _template(panel: Panel, preview: Preview, rater: ColumnProfile | None) -> str | None:
    """One that fits the panel's headings and no others, unless they have no word in common."""
    if len(panel.columns) < _FEWEST_SURVEY_ITEMS or not panel.columns[0].heading:
        return None
    if not any(map(words_in, panel.affixes)) and not panel.is_numbered:
        return _ANY_HEADING
    start, end = (text.replace("{", "{{").replace("}", "}}") for text in panel.affixes)
    field = "{item:d}" if all(map(str.isdigit, panel.members)) else "{item}"
    text = tidy(start + field + end if any(panel.members) else start)
    fits = _matches(Template.of(text), [each for each in preview.columns if each is not rater])
    return text if fits.keys() == set(panel.columns) else None


def _matches(template: Template, columns: Columns) -> dict[ColumnProfile, dict[str, str]]:
    found = {each: template.match(tidy(each.heading)) for each in columns if each.heading}
    return {column: fields for column, fields in found.items() if fields is not None}


def _row_rater(preview: Preview, flags: Flags, ratings: Columns) -> ColumnProfile | None:
    """The column that names each row's rater; None if its position has to."""
    if flags.rater:
        return preview.named([flags.rater])[0]
    full = [c for c in preview.columns if c.filled == preview.rows and c not in ratings]
    named = [c for hint in ("rater", "person") for c in full if c.hint == hint]
    named += [c for c in full if fold(c.heading) == "responseid"]
    return next(iter([*named, *(c for c in full[:1] if c.is_row_id and c.hint != "aside")]), None)


def told_template_reading(preview: Preview, flags: Flags) -> Iterator[Reading]:
    """Each value of a field such as `{question}` is a question, which may have its own scale."""
    told = preview.named([*flags.item, *filter(None, [flags.rater])])
    ids = [c for c in preview.columns if c.hint in ("item", "rater", "person") and c.is_complete]
    ids = [c for c in ids if c.is_row_id or fold(c.name) in ("item", "rater")]
    item: Columns = preview.named(flags.item)
    questions = []
    for text in flags.headings:
        try:
            template = Template.of(text)
        except ValueError as error:
            raise ConfigError(f"--headings {quoted(text)}: {error}") from None
        fits = _matches(template, [c for c in preview.columns if c not in (*told, *ids)])
        dataset: Keys = {"headings": text} | ({"rater": flags.rater} if flags.rater else {})
        if "rater" in template.fields:
            item = [] if "item" in template.fields else row_ids(preview, flags, list(fits))
        elif "format" not in preview.keys:
            rater = _row_rater(preview, flags, [*fits, *item])
            dataset |= {"rater": rater.name} if rater else {}
            if template.fields and "item" not in template.fields:
                others = [c for c in preview.columns if c not in fits and c is not rater]
                item = item or key_columns(others)[:1]
        extra = [name for name in template.fields if name not in ("item", "rater", "rating")]
        groups: dict[tuple[str, ...], list[ColumnProfile]] = {}
        for column, fields in fits.items():
            groups.setdefault(tuple(fold(fields[name]) for name in extra), []).append(column)
        for values, columns in groups.items():
            where = {"where": dict(zip(extra, values, strict=True))} if extra else {}
            if len(columns) > 1 or "rater" not in template.fields:
                name = " ".join(values) or Panel(tuple(columns)).question
                questions.append(Question(name, dataset | where, columns))
    if questions:
        yield Reading(
            "The columns that fit --headings", 9, Flags(rater=dataset.get("rater")), questions, item
        )
