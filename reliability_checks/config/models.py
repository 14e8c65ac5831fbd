"""The keys of a config. Each description is what an editor shows for the key."""

import json
from typing import Annotated, Any, ClassVar, Literal

import msgspec

from reliability_checks.config.forms import Keys, form_of
from reliability_checks.config.geometry import Shape, optional_columns, required_columns
from reliability_checks.config.reference import (
    Consensus,
    Gold,
    PeerRaters,
    Reference,
    Rival,
    parse_reference,
    parse_rival,
    rater_names,
)
from reliability_checks.config.values import (
    Count,
    EffectType,
    Encoding,
    FixedEffectsKey,
    GeometryKey,
    Name,
    NameOrNames,
    Names,
    Range,
    Reasons,
    RivalKey,
    Separator,
    Share,
    TemplateText,
    Text,
    Texts,
    Threshold,
    WeightsKey,
    Where,
    as_questions,
    count,
    is_interaction,
    number,
    one_of,
)
from reliability_checks.errors import without_passwords
from reliability_checks.frozen import field
from reliability_checks.sources.formats import EXPORTS, FORMATS
from reliability_checks.stats.catalog import (
    STATISTICS,
    Between,
    IntervalMethod,
    KindName,
    Level,
    Metric,
    Statistic,
)
from reliability_checks.text import fold


class _Keys(Keys, omit_defaults=True):
    def as_written(self) -> dict[str, Any]:
        """The keys that were set, for the record. A database URL may hold a password."""
        keys: dict[str, Any] = json.loads(json.dumps(msgspec.to_builtins(self)))
        keys.get("sql", {}).pop("url", None)
        for key in keys.keys() & {"path", "join"}:  # Which may be such a URL, by mistake.
            keys[key] = [*map(without_passwords, keys[key])]
        if "manifest" in keys:
            keys["manifest"] = without_passwords(keys["manifest"])
        for owner in (keys, *keys.get("questions", {}).values()):
            for name, (keep, values) in owner.get("where", {}).items():
                owner["where"][name] = values if keep else {"not": values}
        return keys


class Sql(_Keys):
    """A query to read in place of files."""

    url: Annotated[str, "A SQLAlchemy URL. `${NAME}` is read from the environment."]
    query: Annotated[str, "The query. It runs in a transaction that is rolled back."]

    unshown = ("url",)


class Question(_Keys):
    """How to read one column of ratings. A key that is left out is the dataset's, except `gold`."""

    categories: Annotated[Names | None, "The allowed labels, in order."] = None
    range: Annotated[Range | None, "The lowest and highest allowed score."] = None
    missing: Annotated[Texts | None, "Markers of no rating."] = None
    recode: Annotated[
        dict[Text, Text] | None, "Ratings to replace before anything else, as `old: new`."
    ] = None
    multi_label: Annotated[bool | None, "A rating is a set of labels, possibly empty."] = None
    gold: Annotated[Name | None, "The column of this question's known answers."] = None
    where: Annotated[Where, "The rows on which the question is asked."] = field(
        default_factory=dict
    )


class Dataset(_Keys):
    """Where ratings are, and how to read them."""

    is_whole: ClassVar[bool] = True
    """False for some of a dataset's files, judged without the others."""

    path: Annotated[
        Names,
        "A file, a glob or a list of them, relative to the config. A field such as `{rater}` "
        "matches part of a name, and becomes a column.",
    ] = ()
    sql: Annotated[Sql | None, "A database query to read in place of `path`."] = None
    format: Annotated[
        str | None,
        one_of(*FORMATS, *EXPORTS),
        "The file's format, or the tool that exported it. By default, from the file itself.",
    ] = None
    layout: Annotated[
        Literal["long", "wide", "counts", "table", "lists"],
        "`long`: a row per rating. `wide`: a column per rater. `counts`: a column per category. "
        "`table`: two raters' cross-table. `lists`: each item's ratings in one cell.",
    ] = "long"
    item: Annotated[Names, "The column, or columns, that name the item. By default `item`."] = ()
    rater: Annotated[Name | None, "The column that names the rater. By default `rater`."] = None
    rating: Annotated[Name | None, "The column that holds the rating. By default `rating`."] = None
    replicate: Annotated[
        Name | None,
        "The column that numbers one rater's repeated ratings of an item, such as the trial.",
    ] = None
    raters: Annotated[
        Names, "The raters to use: in a wide file, their columns. By default all."
    ] = ()
    anonymous: Annotated[bool, "No column names the rater."] = False
    rater_from: Annotated[
        Literal["file", "sheet"] | None,
        "Each file, or each sheet of a workbook, is one rater and is named after them.",
    ] = None
    headings: Annotated[
        TemplateText | None,
        'A template for the headings that hold ratings, such as `"Clip {item}"`.',
    ] = None
    extract: Annotated[
        dict[Name, TemplateText], "New columns from the parts of a cell, as `column: template`."
    ] = field(default_factory=dict)
    manifest: Annotated[
        Name | None,
        "A file that lists every item to be rated. Those that nobody rated count as unanswered, "
        "and its other columns are joined.",
    ] = None
    join: Annotated[
        Names,
        "Files of further columns for each item, such as gold answers or languages, matched on "
        "the item's columns.",
    ] = ()
    categories: Annotated[Names, "The allowed labels, in order. Among counts, their columns."] = ()
    range: Annotated[Range | None, "The lowest and highest allowed score."] = None
    invalid: Annotated[
        Literal["error", "drop"],
        "What to do with a rating outside `categories` or `range`, or with no item or rater.",
    ] = "error"
    missing: Annotated[
        Texts, "Markers of no rating, besides an empty cell, NA, N/A, NaN, NULL and #N/A."
    ] = ()
    duplicates: Annotated[
        Literal["error", "first", "last", "mean", "union"],
        "What to do when one rater gave one item different ratings. `union` makes them one set.",
    ] = "error"
    ratings_per_item: Annotated[
        int | None,
        count(10**5),
        "How many ratings each item was to get. Any that are lacking count as unanswered.",
    ] = None
    cluster: Annotated[
        Name | None,
        "The column that groups items which are not independent, or `none`. By default the first "
        "of several `item` columns, if it has 10 values or more. It only ever widens an interval.",
    ] = None
    allow: Annotated[
        Reasons, "Reasons to hold a pass that someone has looked into, and that no longer hold it."
    ] = ()
    multi_label: Annotated[bool, "A rating is a set of labels, possibly empty."] = False
    regions: Annotated[
        Shape | None,
        "A rating is a set of labelled regions, with a row for each. `rating` names their labels.",
    ] = None
    geometry: Annotated[
        GeometryKey,
        "The columns that place a region: by default `start, end`; `x, y, width, height`; or "
        "`points`. A mapping names columns by their roles.",
    ] = ()
    gold: Annotated[
        Name | None, "The column of known answers to `rating`, for `reference: gold`."
    ] = None
    questions: Annotated[
        dict[str, Question],
        form_of(dict[Name, Question]).after(as_questions),
        "Several columns of ratings, each with its own `categories`, `range`, `missing`, `recode`, "
        "`multi_label`, `gold` and `where`.",
    ] = field(default_factory=dict)
    where: Annotated[Where, "Rows to keep, by column: a value, a list, or `{not: [...]}`."] = field(
        default_factory=dict
    )
    recode: Annotated[
        dict[Text, Text], "Ratings to replace before anything else, as `old: new`."
    ] = field(default_factory=dict)
    case_sensitive: Annotated[bool, "Tell labels, raters and groups apart by letter case."] = False
    columns: Annotated[Names, "Names for the columns of a file that has no header."] = ()
    header_rows: Annotated[int, count(20), "How many rows the header has."] = 1
    sheet: Annotated[Name | None, "The sheet of a workbook, by name or by number from 1."] = None
    separator: Annotated[
        Separator | None, "The character between cells, or `tab`. By default it is recognised."
    ] = None
    decimal: Annotated[
        Literal[".", ","] | None, "The decimal mark. By default it is recognised."
    ] = None
    encoding: Annotated[
        Encoding | None, "The text encoding. UTF-8, UTF-16 and Windows-1252 are recognised."
    ] = None

    @property
    def shape(self) -> str:
        """The layout, or `headings` where a template describes it."""
        return "headings" if self.headings else self.layout

    @property
    def joined(self) -> tuple[str, ...]:
        """The files that describe items: the manifest, then those of `join`."""
        return tuple(dict.fromkeys(filter(None, (self.manifest, *self.join))))

    @property
    def is_export(self) -> bool:
        return self.format in EXPORTS

    @property
    def cluster_column(self) -> str | None:
        if self.cluster:
            return None if fold(self.cluster) == "none" else self.cluster
        return self.item[0] if len(self.item) > 1 else None

    @property
    def region_columns(self) -> tuple[dict[str, str], dict[str, str]]:
        """By role, the columns of geometry that are required, and those read if they are there."""
        if (shape := self.regions) is None:
            return {}, {}
        return required_columns(shape, self.geometry), optional_columns(shape, self.geometry)

    def question(self, column: str | None) -> Question | None:
        matching = (
            keys for name, keys in self.questions.items() if fold(name) == fold(column or "")
        )
        return next(matching, None)


class Check(_Keys, kw_only=True):
    """A statistic of a dataset, held to a threshold."""

    name: Annotated[Name, "What reports call the check."]
    dataset: Annotated[Text, "The dataset to check. May be left out when there is only one."] = ""
    statistic: Annotated[str, one_of(*STATISTICS), "What to measure."]
    min: Annotated[Threshold | None, "The least value that passes, such as 0.8."] = None
    max: Annotated[
        float | None,
        number(),
        "In place of `min`, for a statistic of error: the most that passes, in the scores' units.",
    ] = None
    warn_below: Annotated[Threshold | None, "A second, higher bar that only warns."] = None
    gate_on: Annotated[
        Literal["estimate", "lower_bound", "upper_bound"],
        "Whether the estimate or the interval's lower limit must reach the bar, or, for many "
        "slices, only what is clearly below it fails. Under `max` the two limits change places.",
    ] = "estimate"
    confidence: Annotated[
        float, number(ge=0.5, le=0.9999), "The level of the two-sided interval."
    ] = 0.95
    interval: Annotated[
        IntervalMethod | None,
        "How the interval is made. By default `calibrated`, except that an ICC gated on its "
        "estimate shows the `classic` one.",
    ] = None
    min_items: Annotated[
        Count | None,
        "Fail with fewer items rated twice or more. By default `skip_under`; else 20, or half of "
        "all items if fewer.",
    ] = None
    min_overlap: Annotated[
        Share | None, "Fail with a smaller share of the items rated twice or more, such as 0.1."
    ] = None
    judges_target: Annotated[
        float | None,
        number(gt=0, lt=1),
        "The reliability that the number of judges needed aims at. By default `min`.",
    ] = None
    raters: Annotated[Names, "Use only these raters."] = ()
    rating: Annotated[
        NameOrNames | None,
        "Another question's column, in place of the dataset's `rating`; or a list, for one result "
        "each. By default all of the dataset's `questions`.",
    ] = None
    where: Annotated[Where, "A further row filter, written as the dataset's."] = field(
        default_factory=dict
    )
    by: Annotated[Names, "Columns to group by: one result for each group."] = ()
    per: Annotated[
        Literal["rater", "pair", "category"] | None,
        "One result for each rater, pair of raters or label.",
    ] = None
    reference: Annotated[
        NameOrNames | None,
        "Compare raters with `gold`, with the others' `consensus`, with the rater of this name, "
        "or with the consensus of the raters in this list.",
    ] = None
    versus: Annotated[
        RivalKey | None,
        "Gate on a difference: this result minus that of the `peers`, of the rater of this name, "
        "or of the rows with `{column: value}`.",
    ] = None
    between: Annotated[
        Between | None,
        "With `replicate`: compare `raters`, which is the default, or each rater's own "
        "`replicates`.",
    ] = None
    transform: Annotated[
        Literal["log"] | None,
        "`log` measures scores by their natural logarithm, for errors that grow with the score.",
    ] = None
    candidates: Annotated[
        Names,
        "The raters to hold against the `reference`. They stay out of the consensus, and the "
        "other raters' result is shown beside theirs.",
    ] = ()
    skip_under: Annotated[
        Count | None, "Judge slices with fewer items than this together, not one by one."
    ] = None
    max_drop: Annotated[
        float | None,
        number(ge=0),
        "Fail when the estimate fell by more than this since the baseline; under `max`, rose.",
    ] = None
    model: Annotated[
        Literal["twoway_random", "twoway_mixed", "oneway"] | None,
        "Whether raters stand for raters in general, are the only ones who matter, or differ "
        "from item to item.",
    ] = None
    type: Annotated[
        Literal["agreement", "consistency"] | None,
        "Whether a rater's constant offset counts as disagreement, or is forgiven.",
    ] = None
    unit: Annotated[
        Literal["single", "average"] | None,
        "The reliability of one rating, or of the mean of an item's ratings.",
    ] = None
    method: Annotated[
        Literal["auto", "anova", "reml"] | None,
        "`auto` is ANOVA on a complete design and REML on any other.",
    ] = None
    fixed_effects: Annotated[
        FixedEffectsKey,
        "Columns whose effect on the mean is taken out first: a list, or a mapping of each to "
        "`factor` or `number`. `a:b` is the interaction of two of them.",
    ] = None
    visit: Annotated[
        Name | None,
        "The column that names the occasion. Several values at one visit are replicates.",
    ] = None
    weights: Annotated[
        WeightsKey,
        "`none`, `linear`, `quadratic`, or a matrix of disagreement in the order of `categories`.",
    ] = None
    rated_once: Annotated[
        Literal["drop", "keep"] | None, "Whether items with one rating count in the chance term."
    ] = None
    label: Annotated[Name | None, "The label that the statistic is about."] = None
    iou: Annotated[
        Share | None,
        "The least intersection over union of two regions that match. By default 1 for spans, "
        "and else 0.5.",
    ] = None
    level: Annotated[
        Level | None, "How far apart two ratings are; `jaccard` and `masi` are for sets."
    ] = None

    @property
    def column(self) -> str | None:
        """The column of ratings, if the check names a single one."""
        return self.rating if isinstance(self.rating, str) else None

    @property
    def definition(self) -> Statistic:
        return STATISTICS[self.statistic]

    @property
    def options(self) -> dict[str, Any]:
        """The statistic's options, with its defaults filled in."""
        return {
            key: default if (value := getattr(self, key)) is None else value
            for key, default in self.definition.options.items()
        }

    def options_in(self, dataset: Dataset) -> dict[str, Any]:
        """With the defaults that depend on the dataset too."""
        options = self.options
        if dataset.regions and "iou" in options:
            options["iou"] = self.iou or (1.0 if dataset.regions == "spans" else 0.5)
        return options

    @property
    def effect_types(self) -> dict[str, EffectType]:
        """The fixed effects that are declared as a factor or a number."""
        types = self.fixed_effects if isinstance(self.fixed_effects, dict) else {}
        return {name: type for name, type in types.items() if type != "interaction"}

    @property
    def effect_columns(self) -> tuple[str, ...]:
        """The fixed effects without their interactions."""
        effects = self.fixed_effects or ()
        return tuple(name for name in effects if not is_interaction(name, effects))

    @property
    def metric(self) -> Metric:
        return self.definition.metric(self.options)

    def kind_in(self, dataset: Dataset) -> KindName | None:
        """None if the statistic, with these options, does not take the dataset's ratings."""
        as_sets: KindName | None = "sets" if dataset.multi_label else None
        return self.definition.kind(self.options, "regions" if dataset.regions else as_sets)

    @property
    def held_against(self) -> Reference | None:
        """A single rater has to be compared with something: by default, with the others."""
        if self.reference:
            return parse_reference(self.reference)
        if self.definition.needs_reference:
            return Gold()
        return Consensus() if self.per == "rater" and not self.is_intra_rater else None

    @property
    def is_intra_rater(self) -> bool:
        return self.between == "replicates"

    @property
    def uses_every_replicate(self) -> bool:
        """Whether its statistic is given all replicates at once, and not one for each rater."""
        if self.is_intra_rater:
            return self.definition.models_replicates
        return bool(self.definition.with_replicates) and not self.held_against

    @property
    def named_raters(self) -> tuple[str, ...]:
        """The raters that the check holds against a reference, or takes for one."""
        return (*self.candidates, *rater_names(self.held_against), *rater_names(self.rival))

    @property
    def members(self) -> tuple[str, ...]:
        """The raters of a consensus, if the check lists them."""
        return reference.members if isinstance(reference := self.held_against, Consensus) else ()

    @property
    def rival(self) -> Rival | None:
        return parse_rival(self.versus) if self.versus else None

    @property
    def rival_votes(self) -> bool:
        """Whether the rival is itself part of the consensus that it is held against."""
        if isinstance(self.rival, PeerRaters):
            return isinstance(self.held_against, Consensus)
        return any(fold(name) in map(fold, self.members) for name in rater_names(self.rival))

    @property
    def pools_raters(self) -> bool:
        """Whether every rater's ratings count towards one figure, or one consensus."""
        is_apart = self.per == "pair" or self.held_against not in (None, Consensus())
        return not is_apart and self.definition.raters != "ignored"

    @property
    def ignores_offsets(self) -> bool:
        return self.definition.ignores_offsets(self.options)

    @property
    def interval_method(self) -> IntervalMethod:
        as_others_print = self.definition.shows_classic_interval and self.gate_on == "estimate"
        return self.interval or ("classic" if as_others_print and not self.versus else "calibrated")
