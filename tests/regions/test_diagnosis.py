"""What a check on regions says is wrong, and what its reports draw and keep secret."""

import json

import pytest

import reliability_checks
from tests.command import gate, said, write_gate
from tests.regions.marking import HEADINGS, as_table, marked
from tests.reports.page import reported

SPANS = {"regions": "spans"}
TRUTH = {("A", (0, 10)), ("B", (20, 30))}
FAULTS = {
    "missed": {("A", (0, 10))},
    "extra": TRUTH | {("B", (40, 45)), ("B", (50, 55))},
    "wrong_labels": {("A", (0, 10)), ("A", (20, 30))},
    "loose_edges": {("A", (0, 10)), ("B", (20, 40))},
}


def panel(fault):
    """`z` has this fault on two items of three. Each item's regions lie somewhere else."""

    def at(regions, by):
        return {(label, (start + by, end + by)) for label, (start, end) in regions}

    return {
        n: {"x": at(TRUTH, n), "y": at(TRUTH, n), "z": at(FAULTS[fault] if n % 3 else TRUTH, n)}
        for n in range(60)
    }


@pytest.mark.parametrize("reference", [{}, {"reference": "x"}])
@pytest.mark.parametrize("statistic", ["f1", "dice"])
@pytest.mark.parametrize("fault", FAULTS)
def test_the_cause_and_the_rater_are_named(tmp_path, fault, statistic, reference):
    check = {"statistic": statistic, "min": 0.99, **reference}
    (result,) = gate(tmp_path, as_table(panel(fault), "spans"), SPANS, **check)
    found = result.diagnosis.regions
    (outlier,) = found.outliers
    assert (outlier.name, getattr(outlier, fault)) == ("z", pytest.approx(1 - outlier.agreement))
    assert found.overall.agreement == pytest.approx(result.estimate)
    assert found.labels[0].name == "B"
    assert "Without them the estimate is 1.000" in said(result)
    assert ("are taken for each other" in said(result)) == (fault == "wrong_labels")
    assert ("26% larger" in said(result)) == (fault == "loose_edges")


def test_one_labels_slice_still_sees_wrong_labels(tmp_path):
    table = as_table(panel("wrong_labels"), "spans")
    for result in gate(tmp_path, table, SPANS, statistic="f1", per="category", min=0.99):
        overall = result.diagnosis.regions.overall
        assert (overall.missed, overall.wrong_labels) == (0, pytest.approx(1 - result.estimate))


def test_raters_of_equal_care_are_not_blamed(tmp_path):
    for seed in range(5):
        table = as_table(marked(seed, "spans", items=60, raters="vwxyz"), "spans")
        (result,) = gate(tmp_path, table, SPANS, statistic="f1", min=0.9)
        assert (len(result.diagnosis.regions.raters), result.diagnosis.regions.outliers) == (5, ())


def test_the_list_names_just_the_regions_at_odds(tmp_path):
    config = write_gate(
        tmp_path, as_table(panel("loose_edges"), "spans"), SPANS, statistic="f1", min=0.9
    )
    (result,) = reliability_checks.run(config).checks
    disputed = result.disputed()
    assert len(disputed) == result.diagnosis.items.to_redo == 40
    assert disputed.ratings[0] == {"x": "B 21-31", "y": "B 21-31", "z": "B 21-41"}
    assert result.raters().rater[0] == "z"
    with pytest.raises(reliability_checks.DataError, match="no confusion matrix"):
        result.confusion()


@pytest.mark.parametrize("shape", HEADINGS)
def test_every_shape_is_drawn(tmp_path, shape):
    table = as_table(marked(8, shape), shape)
    config = write_gate(tmp_path, table, {"regions": shape}, statistic="dice", min=0.99)
    reliability_checks.write_report(reliability_checks.run(config), tmp_path / "r.html")
    html = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert html.count('class="drawing"') >= 2
    assert f'<{"path" if shape in ("boxes", "polygons") else "rect"} class="odds"' in html


def test_text_stays_text(tmp_path):
    tag = "<script>alert(1)</script>"
    found = {n: {"=x": {(tag, (0, 8))}, tag: {(tag, (n, 9))}} for n in range(1, 4)}
    table = as_table(found, "spans", item_text=lambda *_: tag * 40)
    code, page, redo = reported(tmp_path, table, SPANS, statistic="f1")
    assert (code, "script" in page.tags, "mark" in page.tags) == (1, False, True)
    assert "alert(1)" in page.text
    assert "0-8 '<script>'" in redo[0]["ratings"]
    assert not redo[0]["ratings"].startswith("=")


def test_known_answers_are_drawn_only_when_revealed(tmp_path):
    def known(item, _):
        return "" if item % 2 else json.dumps([[70707, 70709, "SECRET"]])

    table, dataset = as_table(panel("missed"), "spans", gold=known), SPANS | {"gold": "gold"}
    for flags in ([], ["--reveal-gold"]):
        _, page, redo = reported(tmp_path, table, dataset, *flags, statistic="recall")
        for secret in ("70709", "SECRET"):
            assert (secret in page.html) == (secret in str(redo)) == bool(flags)
        assert ("The most disputed items" in page.text) == bool(flags)


def test_a_pass_gets_figures_and_no_blame(tmp_path):
    config = write_gate(
        tmp_path, as_table(panel("missed"), "spans"), SPANS, statistic="f1", min=0.1
    )
    reliability_checks.write_report(reliability_checks.run(config), tmp_path / "r.html")
    html = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "Where agreement is lost" in html
    assert 'class="suspect"' not in html
