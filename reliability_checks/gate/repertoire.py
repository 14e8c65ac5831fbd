"""Which coefficients apply to a design. Each is given as the keys of a check."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Literal

from reliability_checks.frozen import Frozen
from reliability_checks.stats.catalog import STATISTICS, KindName

Keys = dict[str, Any]
Topic = Literal["raters", "replicates", "reference", "visits", "labels"]
_MOST_RATERS_LISTED = 12
_MOST_LABELS_LISTED = 50
_MOST_RATERS_PAIRED = 100


class Design(Frozen):
    kind: KindName
    raters: int
    """Zero if they are not named."""
    labels: int
    is_complete: bool
    replicates: int
    """The most that a rater gave of one item; zero if no column numbers them."""
    reference: str | None
    visit: str | None


def applicable(design: Design) -> Iterator[tuple[Topic, Keys]]:
    is_scored = design.kind == "scores"
    if design.visit and is_scored:
        yield "visits", {"statistic": "mixed_icc", "visit": design.visit}
    if design.raters != 1:
        between = _of_scores(design) if is_scored else _of_labels(design, design.raters)
        yield from (("raters", keys) for keys in between)
    if design.replicates > 1:
        yield from (("replicates", keys | {"between": "replicates"}) for keys in _within(design))
    if design.reference:
        for name in ("icc", "limits_of_agreement") if is_scored else ("accuracy", "cohen_kappa"):
            yield "reference", _against(design.reference, name)
    if not is_scored and design.labels <= _MOST_LABELS_LISTED:
        yield from (("labels", keys | {"per": "category"}) for keys in _of_each_label(design))


def _of_scores(design: Design) -> Iterator[Keys]:
    oneway, consistency = {"model": "oneway"}, {"model": "twoway_mixed", "type": "consistency"}
    forms: list[Keys] = [oneway] * (not design.replicates) + [{}, consistency] * bool(design.raters)
    for unit in ({}, {"unit": "average"}):
        yield from ({"statistic": "icc"} | form | unit for form in forms)
    yield from ({"statistic": "sem"} | form for form in forms[-2:])
    if design.raters == 2:
        yield from ({"statistic": n} for n in ("limits_of_agreement", "pearson_r", "lin_ccc"))
    if design.raters and design.is_complete:
        yield from ({"statistic": name} for name in ("cronbach_alpha", "kendall_w"))
    yield {"statistic": "krippendorff_alpha", "level": "interval"}


def _of_labels(design: Design, raters: int) -> Iterator[Keys]:
    if design.kind == "sets":
        yield from ({"statistic": name} for name in ("percent_agreement", "f1"))
        for level in ("nominal", "jaccard", "masi"):
            yield {"statistic": "krippendorff_alpha", "level": level}
        return
    kappas = ["cohen_kappa", "scott_pi"] if raters == 2 else ["fleiss_kappa"]
    kappas += ["conger_kappa", "light_kappa"] * (2 < raters <= _MOST_RATERS_PAIRED)
    names = ("percent_agreement", *kappas, "gwet_ac", "brennan_prediger", "krippendorff_alpha")
    yield from ({"statistic": name} for name in names)
    if design.kind == "grades":
        yield from ({"statistic": kappas[0], "weights": each} for each in ("linear", "quadratic"))
        yield {"statistic": "gwet_ac", "weights": "quadratic"}
        yield {"statistic": "krippendorff_alpha", "level": "ordinal"}
        if raters and design.is_complete:
            yield {"statistic": "kendall_w"}


def _within(design: Design) -> Iterator[Keys]:
    kappa = "cohen_kappa" if design.replicates == 2 else "fleiss_kappa"
    checks: list[Keys] = [{"statistic": "percent_agreement"}, {"statistic": kappa}]
    if design.kind == "scores":
        checks = [{"statistic": "icc"}, {"statistic": "sem"}]
    elif design.kind == "grades":
        checks.append({"statistic": kappa, "weights": "quadratic"})
    yield from checks
    if 1 < design.raters <= _MOST_RATERS_LISTED:
        yield from (keys | {"per": "rater"} for keys in checks[-2:])


def _of_each_label(design: Design) -> Iterator[Keys]:
    if design.reference:
        yield from (_against(design.reference, name) for name in ("recall", "precision"))
    if design.raters != 1:
        yield {"statistic": "f1"}
        yield {"statistic": "cohen_kappa" if design.raters == 2 else "fleiss_kappa"}


def _against(reference: str, statistic: str) -> Keys:
    """A paper gives a share with Clopper and Pearson's limits, which are the calibrated ones."""
    exact = {"interval": "calibrated"} if STATISTICS[statistic].needs_reference else {}
    return {"statistic": statistic, "reference": reference} | exact
