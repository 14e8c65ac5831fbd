"""`describe`, as a command and from Python."""

import json

import pytest
from pytest import approx

from reliability_checks import ConfigError, UndefinedStatistic, describe, measure
from tests.builders import SHROUT_FLEISS
from tests.command import ROOT, cli
from tests.studies.data import TRIALS, labelled, peak_flow, study, text


def test_the_published_anova_and_six_forms():
    table = ROOT / "examples/data/shrout_fleiss_1979.csv"
    done = cli("describe", table, "--scale", "scores", "--format", "json")
    (section,) = json.loads(done.stdout)["sections"]
    assert [row["mean_square"] for row in section["anova"]] == approx(
        [11.24, 32.49, 1.02], abs=0.005
    )
    forms = {e["model"]["shrout_fleiss"]: e["estimate"] for e in section["coefficients"][:6]}
    published = {"1,1": 0.17, "2,1": 0.29, "3,1": 0.71, "1,k": 0.44, "2,k": 0.62, "3,k": 0.91}
    assert forms == approx({f"ICC({name})": each for name, each in published.items()}, abs=0.005)


@pytest.mark.parametrize(
    ("frame", "keys", "scale"),
    [
        (study(12, 2), TRIALS, None),
        (labelled(study(30, 3)), TRIALS, None),
        (study(30, 2, 1).round().drop(columns="trial"), {}, "grades"),
        (study(12, 3, 1, kept=0.9).drop(columns=["trial", "rater"]), {"anonymous": True}, None),
    ],
)
def test_each_coefficient_is_what_its_check_gives(frame, keys, scale):
    found = describe(frame, scale=scale, **keys)
    (section,) = found.sections
    assert len(found.to_frame()) == len(section.coefficients) > 3
    assert "No value" not in str(found)
    for each in (each for each in section.coefficients if not each.of):
        again = measure(frame, interval="classic", **keys, **each.check)
        assert (again.value, again.interval) == (each.estimate.value, each.estimate.interval)


def test_the_sums_of_squares_of_replicates_add_up():
    frame = peak_flow()
    anova = describe(frame, **TRIALS).sections[0].anova
    assert [row.df for row in anova] == [16, 1, 16, 34]
    assert sum(row.sum_of_squares for row in anova) == approx(frame.rating.var() * 67)


def test_two_labels_with_replicates_against_a_reference(tmp_path):
    (tmp_path / "r.csv").write_text(text(labelled(study(60, 2))))
    done = cli("describe", "r.csv", "--reference", "b", "--replicate", "trial", cwd=tmp_path)
    assert done.returncode == 0 and "240 ratings of 60 items by 2 raters" in done.stdout
    assert max(map(len, done.stdout.splitlines())) <= 80
    for words in ("Cohen's kappa", "Gwet's AC1", "sensitivity", "Prevalence index", "McNemar"):
        assert words in done.stdout
    assert [each.name for each in tmp_path.iterdir()] == ["r.csv"]


def test_names_stay_text_in_markdown():
    frame = labelled(study(30, 2, 1)).drop(columns="trial").replace("low", "a|<b>*c*")
    assert "| a\\|\\<b\\>\\*c\\* |" in describe(frame).to_markdown()


def test_what_cannot_be_described_is_said(tmp_path):
    with pytest.raises(ConfigError, match="scale="):
        describe(SHROUT_FLEISS)
    with pytest.raises(UndefinedStatistic, match="Every rating"):
        describe([[2, 2]] * 5, scale="scores")
    done = cli("describe", "absent.csv", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "") and "absent.csv" in done.stderr
