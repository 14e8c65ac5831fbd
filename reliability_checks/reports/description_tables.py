"""The tables of `describe`, as cells of text that any format can lay out."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from reliability_checks.findings import Finding
from reliability_checks.frozen import Frozen
from reliability_checks.gate.description import Coefficient, Section
from reliability_checks.reports.wording.figures import figure, quantity
from reliability_checks.stats.catalog import STATISTICS
from reliability_checks.stats.estimate import Interval, SignificanceTest, TwoLabels

_TOPICS = {
    "visits": "Between visits",
    "raters": "Between raters",
    "replicates": "Between one rater's replicates",
    "reference": "Against the reference",
}
_OF_LABELS = {
    "f1": "specific agreement",
    "recall": "sensitivity",
    "precision": "precision",
    "cohen_kappa": "kappa",
    "fleiss_kappa": "kappa",
}
_COMPONENTS = {
    "item": "items",
    "rater": "raters",
    "interaction": "item x rater",
    "visit": "visits",
    "residual": "residual",
}
_SAID_BY_TABLES = ("smallest_detectable_change", "limits_of_agreement", "first_replicates")


class Table(Frozen):
    title: str
    heading: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""

    def without_blank_columns(self) -> Table:
        used = [at for at in range(len(self.heading)) if any(row[at] for row in self.rows)]
        rows = [[row[at] for at in used] for row in self.rows]
        return Table(self.title, [self.heading[at] for at in used], rows, self.note)


def tables_of(section: Section) -> list[Table]:
    every = section.coefficients
    if not every:
        return []
    interval = f"{every[0].estimate.interval.confidence * 100:g}% interval"
    tables = [_anova(section), _variance(every, interval)]
    for topic, title in _TOPICS.items():
        own = [each for each in every if each.topic == topic]
        forms = [e for e in own if topic == "raters" and e.check["statistic"] == "icc"]
        tables += [_icc_forms(forms, interval)]
        tables += [_coefficients(title, [e for e in own if e not in forms], interval)]
    for title, has_reference in (("the rest", False), ("the reference", True)):
        own = [
            e for e in every if e.topic == "labels" and has_reference == ("reference" in e.check)
        ]
        tables.append(_each_label(f"Each label against {title}", own))
    pairs = {e.topic: e.estimate.two_labels for e in every if _is_plain_kappa(e)}
    if section.counts.raters == 2 and "raters" in pairs:
        pairs.pop("reference", None)  # It would be the same table again.
    tables += [_two_labels(found, topic) for topic, found in pairs.items() if found]
    return [each.without_blank_columns() for each in tables if each.rows]


def notes_on(section: Section) -> list[str]:
    """Each finding once, and one sentence for all the coefficients that lack a value alike."""
    missing: dict[str, list[str]] = {}
    findings = [f for f in section.findings if f.code != "not_described"]
    for each in (f for f in section.findings if f.code == "not_described"):
        missing.setdefault(each.data["message"], []).extend(each.data["names"])
    seen: dict[str, Finding] = {}
    for coefficient in (each for each in section.coefficients if each.of is None):
        for finding in coefficient.estimate.findings:
            seen.setdefault(finding.code, finding)
    said = {*_SAID_BY_TABLES, *["on_logs"] * ("error_as_ratio" in seen)}
    findings += [each for code, each in seen.items() if code not in said]
    findings += [
        Finding.of("not_described", names=[*dict.fromkeys(names)], message=message)
        for message, names in missing.items()
    ]
    return [*dict.fromkeys(map(str, findings))]


def name_of(each: Coefficient) -> str:
    keys, name = each.check, each.estimate.label
    if keys["statistic"] == "krippendorff_alpha":
        name = f"Krippendorff's alpha, {keys.get('level', 'nominal')}"
    elif keys["statistic"] == "sem" and each.topic == "raters":
        name += f", {keys.get('type', 'agreement')}"
    return f"{name}, {each.of}" if each.of else name


def _is_plain_kappa(each: Coefficient) -> bool:
    return each.check["statistic"] == "cohen_kappa" and not {"weights", "per"} & each.check.keys()


def _anova(section: Section) -> Table:
    rows = [
        [
            each.source,
            f"{each.df:,.0f}",
            *(quantity(value, digits=5) for value in (each.sum_of_squares, each.mean_square)),
            "" if each.f is None else quantity(each.f),
            _p(each.p_value),
        ]
        for each in section.anova
    ]
    heading = ["source", "df", "sum of squares", "mean square", "F", "p"]
    return Table("Analysis of variance", heading, rows)


def _variance(every: Sequence[Coefficient], interval: str) -> Table:
    fits = (e.estimate for e in every if e.check["statistic"] == "sem" and e.topic != "reference")
    rows, note = [], ""
    if (fit := next(fits, None)) and fit.model:
        note = f"Estimated by {fit.model.estimator}."
        rows = [
            [source, quantity(value), _amounts(getattr(fit.variance_intervals, key, None))]
            for key, source in _COMPONENTS.items()
            if (value := getattr(fit.variance, key)) is not None
        ]
    return Table("Variance components", ["source", "variance", interval], rows, note)


def _icc_forms(forms: Sequence[Coefficient], interval: str) -> Table:
    rows = []
    for found in (each.estimate for each in forms):
        test, error = found.test or SignificanceTest(1.0), found.measurement_error
        rows.append(
            [
                found.label,
                (found.model and found.model.shrout_fleiss) or "",
                figure(found.value),
                _shares(found.interval),
                "" if test.f is None else quantity(test.f),
                ", ".join(f"{round(df, 1):.10g}" for df in (test.df1, test.df2) if df),
                _p(test.p_value if found.test else None),
                quantity(error.standard_error) if error else "",
            ]
        )
    names = "The names are McGraw and Wong's, then Shrout and Fleiss's. "
    note = names * any(row[1] for row in rows) + (
        "A is absolute agreement, C is "
        "consistency, and with neither the model is one-way. 1 is a single rating, and k the mean "
        "of an item's ratings. Random and fixed raters give the same estimates."
    )
    if any(row[0] == "ICC(Q,k)" for row in rows):
        note += " Q is consistency where items had different raters."
    heading = ["form", "or", "value", interval, "F", "df", "p", "SEM"]
    return Table("Intraclass correlation between raters", heading, rows, note)


def _coefficients(title: str, own: Sequence[Coefficient], interval: str) -> Table:
    rows = [row for each in own for row in _rows(each)]
    firsts = [
        name_of(each)
        for each in own
        if any(finding.code == "first_replicates" for finding in each.estimate.findings)
    ]
    note = ""
    if firsts:
        which = "All" if len(firsts) == len(own) else "All but the SEM and the limits of agreement"
        note = f"{which} are of each rater's first replicate."
    return Table(title, ["coefficient", "value", interval, "p"], rows, note)


def _rows(each: Coefficient) -> Iterator[list[str]]:
    found = each.estimate
    if limits := found.limits:
        yield [
            f"Bias, {' minus '.join(limits.raters)}",
            *_amount(limits.bias, limits.bias_interval),
        ]
        yield ["Lower limit of agreement", *_amount(limits.lower, limits.lower_interval)]
        yield ["Upper limit of agreement", *_amount(limits.upper, limits.upper_interval)]
    elif STATISTICS[each.check["statistic"]].measures_error:
        yield [name_of(each), *_amount(found.value, found.interval)]
        if (error := found.measurement_error) and not each.of and "type" not in each.check:
            yield ["Smallest detectable change", *_amount(error.smallest_real_difference, None)]
            if error.within_subject_cv is not None:
                yield ["Within-subject CV, %", *_amount(100 * error.within_subject_cv, None)]
    else:
        p_value = found.test.p_value if found.test else None
        yield [name_of(each), figure(found.value), _shares(found.interval), _p(p_value)]


def _each_label(title: str, own: Sequence[Coefficient]) -> Table:
    columns = [*dict.fromkeys(_OF_LABELS[each.check["statistic"]] for each in own)]
    cells: dict[str, dict[str, str]] = {}
    for each in own:
        found = each.estimate
        text = f"{figure(found.value)} ({_shares(found.interval, 2)})"
        cells.setdefault(each.of or "", {})[_OF_LABELS[each.check["statistic"]]] = text
    rows = [[label, *(row.get(name, "") for name in columns)] for label, row in cells.items()]
    note = ""
    if "sensitivity" in columns and len(rows) == 2:
        note = "One label's sensitivity is the other's specificity."
    return Table(title, ["label", *columns], rows, note)


def _two_labels(found: TwoLabels, topic: str) -> Table:
    rows = [
        ["Prevalence index", figure(found.prevalence_index), ""],
        ["Bias index", figure(found.bias_index), ""],
    ]
    if test := found.mcnemar:
        rows.append(["McNemar's chi-square", quantity(test.chi_square or 0), _p(test.p_value)])
    return Table(f"The two-by-two table, {_TOPICS[topic].lower()}", ["figure", "value", "p"], rows)


def _amount(value: float, limits: Interval | None) -> list[str]:
    return [quantity(value), _amounts(limits), ""]


def _amounts(limits: Interval | None) -> str:
    return f"{quantity(limits.lower)} to {quantity(limits.upper)}" if limits else ""


def _shares(limits: Interval, digits: int = 3) -> str:
    return f"{figure(limits.lower, (), digits)} to {figure(limits.upper, (), digits)}"


def _p(value: float | None) -> str:
    return "" if value is None else "<0.001" if value < 0.001 else f"{value:.3f}"
