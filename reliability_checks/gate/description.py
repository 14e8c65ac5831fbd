"""Every coefficient that applies to a dataset, with no threshold and no verdict."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from reliability_checks.cleaning.dataset import CleanedRatings, load_dataset
from reliability_checks.cleaning.groups import Group
from reliability_checks.cleaning.spec import CleaningSpec
from reliability_checks.config.load import Config, parse_config
from reliability_checks.config.questions import questions_asked
from reliability_checks.errors import ConfigError, DataError, UndefinedStatistic
from reliability_checks.findings import Finding
from reliability_checks.frozen import Frozen, field, replace
from reliability_checks.gate.estimator import Estimator
from reliability_checks.gate.repertoire import Design, Keys, Topic, applicable
from reliability_checks.guards.catalog import doubts_about
from reliability_checks.guards.guard import Context
from reliability_checks.kinds.log_scale import logged
from reliability_checks.stats.catalog import STATISTICS, KindName
from reliability_checks.stats.design import is_complete
from reliability_checks.stats.estimate import Counts, Estimate
from reliability_checks.stats.variance.anova_table import AnovaRow, anova_table

MOST_GROUPS = 100
SHARED_KEYS = ("by", "reference", "visit", "transform", "confidence", "interval")
_MOST_CLASSES = 12
"""More different numbers than this are amounts. Fewer may be scores, grades or codes."""
_LEVELS = {"labels": "nominal", "sets": "nominal", "grades": "ordinal", "scores": "interval"}
_DATASET = "ratings"


class Coefficient(Frozen):
    topic: Topic
    check: Keys
    """The keys that ask for it in a config."""
    of: str | None
    """The rater or label that it is about."""
    estimate: Estimate


class Section(Frozen):
    """One question of the data, or one group of it."""

    title: str
    kind: KindName
    counts: Counts
    coefficients: list[Coefficient] = field(default_factory=list)
    anova: tuple[AnovaRow, ...] = ()
    findings: list[Finding] = field(default_factory=list)


class Request(Frozen):
    dataset: Keys
    shared: Keys
    """Those of `SHARED_KEYS` that were given."""
    scale: KindName | None = None
    title: str = ""
    data: Any = None
    """A frame or paths to read in place of the dataset's own."""


def described(request: Request) -> list[Section]:
    """Raises `UndefinedStatistic` if no coefficient has a value."""
    data = _Data(request)
    context, cleaned = data.cleaned({"statistic": "krippendorff_alpha", "level": data.level})
    if len(cleaned.groups) > MOST_GROUPS:
        raise DataError(
            f"There are {len(cleaned.groups):,} groups, and `describe` takes {MOST_GROUPS}. "
            "Choose some with `where`, or use `run` with `by`."
        )
    sections = [data.section(group, context, cleaned) for group in cleaned.groups]
    if not any(each.coefficients for each in sections):
        why = (f.data["message"] for s in sections for f in s.findings if f.code == "not_described")
        raise UndefinedStatistic(next(why, "One rater's single ratings show no reliability."))
    return sections


class _Data:
    """Read once for all the coefficients."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self._shared = {"interval": "classic"} | request.shared
        self._reference = self._shared.pop("reference", None)
        self._visit = self._shared.pop("visit", None)
        probes = [{"statistic": "krippendorff_alpha", "transform": None}]
        probes += [{"statistic": "mixed_icc", "visit": self._visit}] if self._visit else []
        self._loaded = load_dataset(self._config(*probes), _DATASET, request.data, lambda _: None)
        self._kind = self._kind_of(probes[0])
        self.level = _LEVELS[self._kind]

    def cleaned(self, keys: Keys) -> tuple[Context, CleanedRatings]:
        config = self._config(keys)
        asked, *others = questions_asked(config.checks[0], config.datasets[_DATASET])
        if others:
            raise ConfigError("`describe` takes one question at a time. Name it as `rating`.")
        spec = CleaningSpec.of(asked.check, asked.dataset)
        return Context(asked.check, asked.dataset, spec.kind), self._loaded.clean(spec)

    def section(self, group: Group, context: Context, cleaned: CleanedRatings) -> Section:
        first = group.on_first_replicates().ratings
        title = ", ".join(filter(None, [self._request.title, *group.key.values()]))
        counts = replace(Counts.of(group.ratings), raters=first.n_raters or None)
        section = Section(title, self._kind, counts)
        section.findings.extend(doubt.found for doubt in doubts_about(group, context))
        section.findings.extend(cleaned.findings)
        for topic, keys in applicable(self._design(group, context)):
            try:
                section.coefficients.extend(self._coefficients(topic, keys, group.key, section))
            except DataError as error:
                if topic == "reference":
                    raise
                section.findings.append(_missing(keys, None, error))
        if self._kind == "scores" and section.coefficients:
            ratings = logged(group.ratings) if context.check.transform else group.ratings
            with suppress(UndefinedStatistic):
                return replace(section, anova=anova_table(ratings, group.replicates))
        return section

    def _coefficients(
        self, topic: Topic, keys: Keys, key: Mapping[str, str], section: Section
    ) -> Iterator[Coefficient]:
        context, cleaned = self.cleaned(keys)
        estimator = Estimator(context, cleaned)
        for group in (each for each in cleaned.groups if each.key == key):
            for piece in estimator.slices(group):
                of = piece.key.get(keys.get("per", ""))
                try:
                    yield Coefficient(topic, keys, of, estimator.estimate(piece))
                except UndefinedStatistic as error:
                    section.findings.append(_missing(keys, of, error))

    def _design(self, group: Group, context: Context) -> Design:
        first, replicates = group.on_first_replicates().ratings, 0
        if group.replicates and group.ratings.n_items:
            replicates = int(group.replicates.as_raters(group.ratings).sizes.max())
        return Design(
            kind=self._kind,
            raters=first.n_raters,
            labels=0 if self._kind == "scores" else len(context.kind.labels(first.scale)),
            is_complete=is_complete(first),
            replicates=replicates,
            reference=self._reference or ("gold" if context.dataset.gold else None),
            visit=self._visit,
        )

    def _kind_of(self, probe: Keys) -> KindName:
        if self._request.dataset.get("multi_label"):
            return "sets"
        if self._request.scale:
            return self._request.scale
        if self._shared.get("transform"):
            return "scores"
        scales = [group.ratings.scale for group in self.cleaned(probe)[1].groups]
        if any(each.scores is None for each in scales):
            return "labels"
        scores = np.unique(np.concatenate([np.asarray(each.scores) for each in scales]))
        if len(scores) <= 2:
            return "labels"
        if scales[0].declared or not (len(scores) > _MOST_CLASSES or (scores % 1).any()):
            raise ConfigError(
                "Say what the ratings are: scale='labels' if they have no order, 'grades' if they "
                "have one, or 'scores' if they are amounts."
            )
        return "scores"

    def _config(self, *checks: Keys) -> Config:
        named = [
            {"name": str(at)} | STATISTICS[keys["statistic"]].any_bar | self._shared | keys
            for at, keys in enumerate(checks)
        ]
        return parse_config({"datasets": {_DATASET: self._request.dataset}, "checks": named})


def _missing(keys: Keys, of: str | None, error: Exception) -> Finding:
    name = STATISTICS[keys["statistic"]].label
    return Finding.of(
        "not_described", names=[f"{name} of {of}" if of else name], message=str(error)
    )
