"""`sem` and `limits_of_agreement`, and the `max` that they are held to."""

import json

import numpy as np
import pytest
from pytest import approx
from scipy.stats import chi2

import reliability_checks
from reliability_checks import ConfigError, DataError, measure, render
from reliability_checks.config.load import parse_config
from tests.builders import SHROUT_FLEISS
from tests.command import gate, said, write_gate
from tests.reports.page import Page
from tests.studies.data import TRIALS, peak_flow, study, text

METERS = {"raters": ["wright", "mini"]}
REPEATS = {"statistic": "sem", "between": "replicates"}
SMALL = text(study(40, 2))


def test_the_published_limits_of_agreement():
    found = measure(peak_flow(), "limits_of_agreement", where={"trial": 1}, **METERS)
    limits, of_bias = found.limits, found.limits.bias_interval
    assert (limits.bias, limits.sd) == approx((-2.1, 38.8), abs=0.05)
    assert (of_bias.lower, of_bias.upper) == approx((-22.0, 17.8), abs=0.06)
    assert found.value == approx(-limits.lower) == approx(1.96 * limits.sd - limits.bias)
    reverse = measure(
        peak_flow(), "limits_of_agreement", where={"trial": 1}, raters=["mini", "wright"]
    )
    assert (reverse.value, reverse.limits.bias) == approx((found.value, -limits.bias))


@pytest.mark.parametrize("dropped", [[], [0, 20, 40, 60]])
def test_limits_with_replicates_are_those_of_single_ratings(dropped):
    frame = peak_flow().drop(dropped)
    cells = frame.groupby(["rater", "item"]).rating.agg(["mean", "var", "size"])
    first, second = cells.loc["wright"], cells.loc["mini"]
    variance = (first["mean"] - second["mean"]).var()
    variance += sum((1 - (1 / c["size"]).mean()) * c["var"].mean() for c in (first, second))
    assert measure(frame, "limits_of_agreement", **TRIALS).limits.sd == approx(variance**0.5)


def test_sem_from_the_published_mean_squares():
    # Shrout and Fleiss give 6.26 within targets, and a residual of 1.02.
    assert measure(SHROUT_FLEISS, "sem").value ** 2 == approx(6.26, abs=0.005)
    found = measure(SHROUT_FLEISS, "sem", type="consistency")
    assert found.value**2 == approx(1.02, abs=0.005)
    assert found.interval.upper == approx(found.value * (15 / chi2.ppf(0.025, 15)) ** 0.5)
    assert found.measurement_error.smallest_real_difference == approx(2.7718 * found.value, 1e-4)


def test_on_logs_errors_are_ratios():
    frame = peak_flow()
    logs = np.log(frame.rating).groupby([frame.item, frame.rater]).var().mean()
    found = measure(frame, "sem", transform="log", between="replicates", **TRIALS)
    assert found.value == approx(logs**0.5)
    assert found.measurement_error.within_subject_cv == approx(np.expm1(logs) ** 0.5)
    assert "within-subject CV is" in " ".join(found.cautions)


@pytest.mark.parametrize("statistic", ["icc", "mixed_icc", "pearson_r", "limits_of_agreement"])
def test_a_transform_is_the_statistic_of_the_logs(statistic):
    frame = study(20, 2, 1).drop(columns="trial")
    logs = frame.assign(rating=np.log(frame.rating))
    assert measure(frame, statistic, transform="log").value == approx(
        measure(logs, statistic).value
    )


def test_a_score_with_no_logarithm_is_located(tmp_path):
    table = "item,rater,rating\n1,a,2\n1,b,0\n2,a,-1\n2,b,3\n"
    (result,) = gate(tmp_path, table, statistic="icc", transform="log")
    assert result.status == "error"
    assert "3: '0' has no logarithm. 1 more" in said(result)
    with pytest.raises(ConfigError, match="is for scores"):
        measure(study(), "fleiss_kappa", transform="log")


@pytest.mark.parametrize(
    ("gate_on", "most", "status", "reason", "settled"),
    [
        ("estimate", 0.5, "pass", None, True),
        ("estimate", 0.32, "pass", None, False),
        ("estimate", 0.28, "fail", "above_max", False),
        ("upper_bound", 0.5, "pass", None, True),
        ("upper_bound", 0.32, "fail", "inconclusive", False),
        ("lower_bound", 0.28, "pass", None, False),
        ("lower_bound", 0.2, "fail", "above_max", False),
    ],
)
def test_verdicts_under_max(tmp_path, gate_on, most, status, reason, settled):
    (result,) = gate(tmp_path, SMALL, TRIALS, gate_on=gate_on, max=most, **REPEATS)
    assert 0.28 < result.estimate < 0.32
    assert (result.status, result.reason, result.settled) == (status, reason, settled)


def test_tiny_units_are_judged_and_shown_as_any_others(tmp_path):
    frame = study(40, 2)
    tiny = text(frame.assign(rating=frame.rating * 1e-14))
    (result,) = gate(tmp_path, tiny, TRIALS, max=2e-15, **REPEATS)
    assert result.reason == "above_max"
    assert "e-15 is above the maximum of 2e-15" in said(result)


def test_unanswered_ratings_divide_an_error(tmp_path):
    frame = study(40, 2, 1).drop(columns="trial")
    frame["rating"] = frame.rating.mask((frame.item < 20) & (frame.rater == "b"))
    value = measure(frame, "sem").value
    (held,) = gate(tmp_path, text(frame), statistic="sem", max=1.9 * value)
    (passed,) = gate(tmp_path, text(frame), statistic="sem", max=2.1 * value)
    assert (held.status, held.reason, passed.status) == ("fail", "unanswered", "pass")
    assert "above the maximum" in said(held)


@pytest.mark.parametrize(("noise", "status"), [(0.1, "pass"), (0.33, "pass"), (0.6, "fail")])
def test_under_max_a_rise_is_the_drop(tmp_path, noise, status):
    keys = REPEATS | {"max": 5}
    first = reliability_checks.run(write_gate(tmp_path, SMALL, TRIALS, **keys))
    (tmp_path / "before.json").write_text(render(first, "json"), encoding="utf-8")
    config = write_gate(tmp_path, text(study(40, 2, noise=noise)), TRIALS, max_drop=0.1, **keys)
    (result,) = reliability_checks.run(config, baseline=tmp_path / "before.json").checks
    assert (result.status, result.reason) == (status, "dropped" if status == "fail" else None)
    config = write_gate(tmp_path, SMALL, TRIALS, statistic="sem", max=5)
    (other,) = reliability_checks.run(config, baseline=tmp_path / "before.json").checks
    assert other.status == "error" and "between replicates" in said(other)


def test_the_worst_slice_has_the_largest_error(tmp_path):
    frame = study(40, 3)
    frame["rating"] += (frame.rater == "b") * np.random.default_rng(0).normal(0, 2, len(frame))
    run = reliability_checks.run(
        write_gate(tmp_path, text(frame), TRIALS, per="rater", max=0.1, **REPEATS)
    )
    assert "rater=b" in next(line for line in render(run, "md").splitlines() if "FAIL" in line)


def test_every_report_shows_an_error_beside_a_reliability():
    checks = [
        {"name": "icc", "statistic": "icc", "min": 0.5},
        {"name": "limits", "statistic": "limits_of_agreement", "max": 50},
    ]
    config = {"datasets": {"d": TRIALS | METERS}, "checks": checks}
    run = reliability_checks.run(config, data={"d": peak_flow()})
    result = json.loads(render(run, "json"))["checks"][1]
    assert (result["min"], result["max"], result["reason"]) == (None, 50, "above_max")
    assert result["limits"]["lower"] == approx(-result["estimate"])
    assert "<=50.00" in render(run) and "'wright' minus 'mini' is -6.03" in render(run)
    assert "at most 50.00" in render(run, "md") and "max 50.00" in render(run, "xml")
    page = Page(render(run, "html")).text
    assert "must be at most 50.00" in page and "Each dot compares means of replicates" in page
    assert f"between {result['limits']['lower']:.3g} and" in page
    assert run.to_frame()["max"].tolist()[1] == 50


def test_clusters_widen_an_errors_upper_limit():
    frame = study(200, 2, 1).drop(columns="trial")
    frame["ward"] = frame.item // 20
    frame["rating"] += (frame.rater == "a") * np.random.default_rng(0).normal(0, 2, 10)[frame.ward]
    for name, keys in (("sem", {"type": "consistency"}), ("limits_of_agreement", {})):
        plain, wide = (measure(frame, name, cluster=each, **keys) for each in (None, "ward"))
        assert wide.value == plain.value
        assert wide.interval.upper - wide.value > 2 * (plain.interval.upper - plain.value)


@pytest.mark.parametrize(
    ("check", "message"),
    [
        ({"statistic": "sem"}, "`max` is missing"),
        ({"statistic": "sem", "min": 0.5}, "use `max`"),
        ({"statistic": "sem", "max": -1}, "never negative"),
        ({"statistic": "icc", "max": 0.5}, "Hold icc to a `min`"),
        ({"statistic": "icc"}, "`min` is missing"),
        ({"statistic": "icc", "min": 0.5, "max_drop": 5}, "not a percentage"),
    ],
)
def test_the_wrong_bar_is_refused(check, message):
    with pytest.raises(ConfigError, match=message):
        parse_config({"datasets": {"d": {}}, "checks": [{"name": "c"} | check]})


def test_strict_defaults_stay_strict_under_max():
    defaults = {"min": 0.8, "gate_on": "lower_bound", "max_drop": 0.05}
    checks = [{"name": "c", "statistic": "sem", "max": 2}]
    (check,) = parse_config({"datasets": {"d": {}}, "defaults": defaults, "checks": checks}).checks
    assert (check.min, check.gate_on, check.max_drop) == (None, "upper_bound", None)


def test_limits_are_of_two_raters():
    with pytest.raises(DataError, match="per: pair"):
        measure(study(), "limits_of_agreement", **TRIALS)
    with pytest.raises(AssertionError, match="above the maximum"):
        reliability_checks.assert_reliable(study(), "sem", max=0.1, **TRIALS)
