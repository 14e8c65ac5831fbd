"""Rules that span several keys. Each yields the key at fault and what to do about it."""

from collections.abc import Iterable, Iterator, Sequence

from reliability_checks.config.geometry import geometry_faults
from reliability_checks.config.models import Check, Dataset
from reliability_checks.config.questions import (
    QUESTION,
    for_question,
    is_own_rating,
    question_names,
    questions_asked,
)
from reliability_checks.config.reference import Gold
from reliability_checks.config.replicates import replicate_faults, study_faults
from reliability_checks.config.templates import Template
from reliability_checks.config.versus import versus_faults
from reliability_checks.errors import quoted
from reliability_checks.sources.formats import ONLY_REGIONS
from reliability_checks.stats.catalog import STATISTICS
from reliability_checks.text import fold

Fault = tuple[str, str]
OPTIONS = frozenset(key for statistic in STATISTICS.values() for key in statistic.options)

_LAYOUT_HAS_NO = {
    "long": (),
    "wide": ("rater", "rating", "rater_from"),
    "counts": ("rater", "rating", "rater_from", "raters", "multi_label"),
    "table": (
        "ratings_per_item",
        "manifest",
        "join",
        "cluster",
        "item",
        "rater",
        "rating",
        "rater_from",
        "raters",
        "multi_label",
        "gold",
    ),
    "lists": ("rater", "rater_from", "raters"),
    "headings": ("rating",),
}


def dataset_faults(dataset: Dataset) -> Iterator[Fault]:
    if dataset.path and dataset.sql:
        yield "sql", "A dataset reads either `path` or `sql`. Remove one."
    for key in _LAYOUT_HAS_NO[dataset.shape]:
        if getattr(dataset, key):
            yield key, f"`{key}` does not apply {_in_layout(dataset)}. Remove it."
    yield from _shape_faults(dataset)
    if dataset.is_export and dataset.layout != "long":
        yield "layout", f"A {dataset.format} export has its own layout. Remove `layout`."
    naming = [key for key in ("rater", "rater_from", "anonymous") if getattr(dataset, key)]
    if len(naming) > 1:
        yield naming[1], f"`{naming[0]}` and `{naming[1]}` contradict each other. Remove one."
    yield from _two_roles(dataset, "rating", dataset.rating)
    for name in dataset.raters if dataset.shape == "wide" else ():
        yield from _two_roles(dataset, "raters", name)
    rated = (*dataset.questions, *(dataset.raters if dataset.shape == "wide" else ()))
    roles = (dataset.rater or "rater", dataset.rating or "rating", *rated)
    if dataset.cluster and fold(dataset.cluster) in map(fold, roles):
        yield "cluster", "`cluster` names a column that groups the items, such as their document."
    yield from replicate_faults(dataset)
    yield from _question_faults(dataset)
    yield from _scale_faults(dataset)
    yield from _region_faults(dataset)


def _region_faults(dataset: Dataset) -> Iterator[Fault]:
    yield from _region_export_faults(dataset)
    if dataset.regions is None:
        if dataset.geometry:
            yield "geometry", "Say what `geometry` places: set `regions`, such as `regions: boxes`."
        return
    yield from (("geometry", fault) for fault in geometry_faults(dataset.regions, dataset.geometry))
    if dataset.shape != "long":
        yield (
            "regions",
            f"`regions` takes a row for each, so it does not apply {_in_layout(dataset)}.",
        )
    for key in ("anonymous", "multi_label", "range", "questions"):
        if getattr(dataset, key):
            yield key, f"`{key}` does not apply to regions. Remove it."
    if dataset.duplicates == "mean":
        yield "duplicates", "Regions have no mean. Use first, last or union."


def _region_export_faults(dataset: Dataset) -> Iterator[Fault]:
    name = dataset.format or ""
    if name in ONLY_REGIONS and dataset.regions not in ONLY_REGIONS[name]:
        choices = " or ".join(f"`regions: {shape}`" for shape in ONLY_REGIONS[name])
        yield "format", f"The {name} format holds regions. Set {choices}, and check them with f1."
    if name == "brat" and not all(each.endswith(".ann") for each in dataset.path):
        yield "path", 'Name the .ann files, with a folder for each rater: "*/*.ann".'
    if dataset.regions and name in ("mturk", "toloka"):
        yield "regions", f"Regions are not read from {name}. Save a table with a row for each."
    elif dataset.geometry and dataset.is_export:
        yield "geometry", f"The {name} format has its own geometry. Remove `geometry`."


def _question_faults(dataset: Dataset) -> Iterator[Fault]:
    if not dataset.questions:
        return
    if dataset.shape not in ("long", "lists"):
        advice = 'Name them in a template, as `headings: "{question}_{rater}"`, and use `by`.'
        yield "questions", f"`questions` does not apply {_in_layout(dataset)}. {advice}"
    yield from _named_twice("questions", [*dataset.questions])
    if dataset.gold and not any(is_own_rating(dataset, name) for name in question_names(dataset)):
        yield "gold", "Each question has its own known answers. Move `gold` under its question."
    inherited = set(_scale_faults(dataset))
    for name in dataset.questions:
        own = [*_scale_faults(for_question(dataset, name)), *_two_roles(dataset, "rating", name)]
        yield from _about(name, "questions", (fault for fault in own if fault not in inherited))


def _about(question: str, key: str | None, faults: Iterable[Fault]) -> Iterator[Fault]:
    return ((key or own, f"Question {quoted(question)}: {message}") for own, message in faults)


def _named_twice(key: str, names: Sequence[str]) -> Iterator[Fault]:
    for at, name in enumerate(names):
        if fold(name) in map(fold, names[:at]):
            yield key, f"`{key}` names {quoted(name)} twice. Remove one."


def _scale_faults(dataset: Dataset) -> Iterator[Fault]:
    if dataset.range and dataset.range[0] >= dataset.range[1]:
        yield "range", "`range` is [lowest, highest], such as [1, 5]."
    if dataset.range and (dataset.categories or dataset.multi_label):
        yield "range", "`range` is for scores. Remove it, and list labels in `categories`."
    if len(dataset.categories) == 1 and not (dataset.multi_label or dataset.regions):
        yield "categories", "`categories` is a list of two labels or more, such as [yes, no]."


def _in_layout(dataset: Dataset) -> str:
    return "beside `headings`" if dataset.headings else f"to the {dataset.layout} layout"


def _shape_faults(dataset: Dataset) -> Iterator[Fault]:
    if dataset.headings and dataset.layout not in ("long", "wide"):
        yield "layout", "`headings` describes a wide file. Remove `layout`."
    texts = [*filter(None, [dataset.headings]), *dataset.extract.values()]
    templates = [*map(Template.of, texts), *map(Template.of_path, dataset.path[:1])]
    fields = [field for template in templates for field in template.fields]
    key = "headings" if dataset.headings else "extract" if dataset.extract else "path"
    for twice in sorted({field for field in fields if fields.count(field) > 1}):
        yield key, f"{{{twice}}} is a field twice. Rename one, or ignore it with {{}}."
    names_other = dataset.rater and fold(dataset.rater) != "rater"
    if "rater" in fields and (names_other or dataset.rater_from or dataset.anonymous):
        yield key, "{rater} names the raters. Remove `rater`, `rater_from` and `anonymous`."
    if "rater" in fields and "rater" in _LAYOUT_HAS_NO[dataset.shape]:
        yield key, f"{{rater}} does not apply {_in_layout(dataset)}. Give the field another name."
    if "item" in fields and dataset.item and "item" not in map(fold, dataset.item):
        yield "item", "{item} names the items. Remove `item`, or list it among them: [..., item]."
    if not all(Template.of(text).fields for text in dataset.extract.values()):
        yield "extract", 'Name a part to keep, such as "{}-{item}.jpg".'
    if dataset.header_rows > 1 and dataset.columns:
        yield "header_rows", "`columns` is for a file with no header. Remove one of the two."
    if dataset.rater_from == "sheet" and dataset.sheet:
        yield "sheet", "`rater_from: sheet` reads every sheet. Choose among them with `raters`."
    holds_sets = dataset.multi_label or dataset.regions
    if dataset.duplicates == "union" and (dataset.anonymous or not holds_sets):
        yield (
            "duplicates",
            "`union` joins a rater's labels. It needs raters, and `multi_label: true`.",
        )


def _two_roles(dataset: Dataset, key: str, column: str | None) -> Iterator[Fault]:
    """Ratings that are also the ids would agree perfectly."""
    if column and fold(column) in map(fold, dataset.item or ("item",)):
        yield key, f"{quoted(column)} is the `item` column. Name another as `{key}`."


def check_faults(check: Check, dataset: Dataset | None) -> Iterator[Fault]:
    for key in sorted(k for k in OPTIONS - check.options.keys() if getattr(check, k) is not None):
        takes = ", ".join(f"`{option}`" for option in check.options) or "no options"
        yield key, f"`{key}` is not an option of {check.statistic}, which takes {takes}."
    if check.model == "oneway" and check.type == "consistency":
        yield "type", "The one-way model has no consistency form. Use `model: twoway_mixed`."
    yield from _slice_faults(check)
    yield from versus_faults(check)
    if dataset:
        yield from _rubric_faults(check, dataset)


def _rubric_faults(check: Check, dataset: Dataset) -> Iterator[Fault]:
    questions = questions_asked(check, dataset)
    if questions[0].question and QUESTION in map(fold, check.by):
        yield "by", f"The results already have a slice `{QUESTION}`. Rename that column."
    if isinstance(check.rating, tuple):
        yield from _named_twice("rating", check.rating)
    for each in questions:
        # An export's control tasks must not quietly take the place of the `gold` that was meant.
        may_be_meant = dataset.format != "toloka" or not dataset.rating
        if check.held_against == Gold() and dataset.gold and not each.dataset.gold and may_be_meant:
            yield "reference", _foreign_gold(each.check.column or "", dataset)
        else:
            faults = _pairing_faults(each.check, each.dataset)
            yield from _about(each.question, None, faults) if each.question else faults


def _foreign_gold(question: str, dataset: Dataset) -> str:
    return (
        f"The dataset's `gold` answers {quoted(dataset.rating or 'rating')}, not "
        f"{quoted(question)}. Give that question its own in the dataset, as "
        f"`questions: {{{question}: {{gold: COLUMN}}}}`."
    )


def _slice_faults(check: Check) -> Iterator[Fault]:
    if check.label and check.per == "category":
        yield "label", "`per: category` gives every label in turn. Remove `label`, or `per`."
    if check.per == "pair" and check.held_against:
        yield "per", "`per: pair` compares raters with each other. Use `per: rater` here."
    is_average = check.unit == "average" or check.statistic == "cronbach_alpha"
    if is_average and check.held_against:
        key = "reference" if check.reference else "per"
        yield key, f"`{key}` judges single raters, not an average. Use icc with `unit: single`."
    if check.candidates and not (check.reference or check.definition.needs_reference):
        yield "candidates", "`candidates` needs a `reference` to hold them against."
    if check.definition.raters == "ignored" and (check.per or check.reference):
        key = "per" if check.per else "reference"
        yield key, f"`{key}` does not apply to {check.statistic}, which ignores raters. Use `by`."
    elif check.per == "category" and check.metric != "nominal":
        yield (
            "per",
            "`per: category` asks yes or no of each label, so it takes no order or weights.",
        )


def _pairing_faults(check: Check, dataset: Dataset) -> Iterator[Fault]:
    name, has_kind = quoted(check.dataset), check.kind_in(dataset) is not None
    if not has_kind and dataset.regions:
        yield "statistic", f"{name} holds regions. Use f1, dice, recall or precision."
    elif not dataset.regions and (check.iou or check.definition.kinds == ("regions",)):
        key = "iou" if check.iou else "statistic"
        what = "`iou`" if check.iou else check.statistic
        yield key, f"{what} compares regions. Set `regions` in {name}, such as `regions: spans`."
    elif not has_kind and not dataset.multi_label:
        yield "level", f"{check.level} compares sets of labels. Set `multi_label: true` in {name}."
    elif not has_kind:
        yield (
            "statistic",
            "Sets of labels have no order. Use krippendorff_alpha with `level: masi`.",
        )
    elif isinstance(check.weights, tuple) and len(check.weights) != len(dataset.categories):
        yield (
            "weights",
            f"The matrix has {len(check.weights)} rows: list as many `categories` in {name}.",
        )
    elif isinstance(check.weights, tuple) and dataset.duplicates == "mean":
        yield "weights", "A mean of duplicates has no row in the matrix. Use `duplicates: last`."
    is_about_a_label = "label" in check.options and check.kind_in(dataset) == "labels"
    if is_about_a_label and not (check.label or check.per == "category"):
        yield (
            "statistic",
            f"{check.statistic} is about one label. Name it as `label`, or set `per: category`.",
        )
    yield from study_faults(check, dataset)
    yield from _two_roles(dataset, "rating", check.column)
    if check.rating and dataset.shape not in ("long", "lists"):
        yield "rating", f"`rating` does not apply {_in_layout(dataset)}. Remove it."
    rated = dataset.raters if dataset.shape == "wide" else [check.column or dataset.rating or ""]
    # A file of known answers may well head them as the ratings are headed.
    own_gold = None if dataset.joined and dataset.shape != "wide" else dataset.gold
    if check.held_against == Gold() and own_gold and fold(own_gold) in map(fold, rated):
        yield "reference", f"{quoted(own_gold)} is both rated and `gold`. Name another column."
    if check.held_against == Gold() and not dataset.gold and dataset.format != "toloka":
        yield "reference", f"Name the column of known answers in {name}, as `gold: COLUMN`."
