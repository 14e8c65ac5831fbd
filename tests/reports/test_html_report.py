"""The acceptance report."""

import hashlib
import re
import sqlite3

import numpy as np
import pandas as pd
import pytest
import yaml

import reliability_checks
from benchmarks.crowds import labelled
from reliability_checks import render
from reliability_checks.frozen import replace
from tests.command import cli, wide, write_gate
from tests.reports.page import Page, reported

WIDE = {"layout": "wide", "item": "item"}
HALF = wide("a,a*15 a,b*4 b,a*6 b,b*15")


def page_of(folder, content, dataset=None, **check):
    run = reliability_checks.run(write_gate(folder, content, dataset, **check))
    return Page(render(run, "html"))


def long(crowd):
    rows = zip(np.ndindex(crowd.value.shape), crowd.rater.flat, crowd.value.flat, strict=True)
    return "item,rater,rating\n" + "".join(f"i{i},w{r},{'ABCDE'[v]}\n" for (i, _), r, v in rows)


def test_a_failure_has_its_verdict_first_then_the_evidence_and_the_record(tmp_path):
    code, page, _ = reported(tmp_path, HALF + "i99,a,\n,,\n", WIDE)
    expected = [
        "Failed The ratings have not shown the required reliability.",
        "What to fix c Reliability is 0.501, and at least 0.60 is required.",
        "Redo 10 disputed items. Start with 'i16', 'i17', 'i18'.",
        "Confusion matrix a b a 15 4 b 6 15 Rows are the labels of r1",
        "Judges needed",
        "i16 r1: a r2: b 1.00",
        hashlib.sha256((tmp_path / "ratings.csv").read_bytes()).hexdigest(),
        "Rows: 1 empty.",
        "1 with nothing to compare",
        "In 'c', Cohen's kappa was 0.501 (95% CI",
        "statistic: cohen_kappa",
    ]
    places = [page.text.index(each) for each in expected]
    assert (code, places) == (1, sorted(places))
    assert page.values("cx", "circle") == ["50.12%"]
    assert re.search(r'class="minimum" x1="60.00%"', page.html)


def test_the_page_stands_alone_and_is_the_same_every_time(tmp_path):
    scores = wide(" ".join(f"{n % 7},{n % 7 + n % 3}" for n in range(40)))
    first, second = (reported(tmp_path, scores, WIDE, statistic="icc")[1] for _ in range(2))
    assert len({re.sub("<time>.*</time>", "", each.html) for each in (first, second)}) == 1
    assert not {"script", "img", "iframe", "image"} & set(first.tags)
    assert "//" not in first.html
    ids = first.values("id")
    assert len(ids) == len(set(ids))
    assert set(re.findall(r'(?:href="|url\()#([\w-]+)', first.html)) <= set(ids)


def test_bland_altman_gives_the_bias_and_limits_of_all_items_from_few_dots(tmp_path):
    rng = np.random.default_rng(0)
    first = rng.normal(50, 10, 30_000)
    second = first + rng.normal(3, 2, len(first))
    table = "item,x,y\n" + "".join(f"{n},{first[n]},{second[n]}\n" for n in range(len(first)))
    page = page_of(tmp_path, table, WIDE, statistic="lin_ccc")
    bias, reach = np.mean(first - second), 1.96 * np.std(first - second, ddof=1)
    assert (
        f"'x' minus that of 'y', against their mean. The mean difference is {bias:.3g}" in page.text
    )
    assert f"between {bias - reach:.3g} and {bias + reach:.3g}" in page.text
    assert 500 < page.tags.count("use") < 800
    assert "Confusion matrix" not in page.text


def test_a_bad_rater_is_named_on_a_failure_but_not_on_a_pass(tmp_path):
    data = long(labelled(0, 300, 6, skill=(0.85, 0.9)).repeat(2, share=1))
    failed, passed = (page_of(tmp_path, data, statistic="fleiss_kappa", min=m) for m in (0.7, 0.3))
    assert "Review the work of 'w2'. 'w2' gives 'A' to 100% of items." in failed.text
    assert "which reaches the minimum" in failed.text
    assert all(each in passed.text for each in ("Passed", "Confusion matrix", "Judges needed"))
    assert re.findall(r"\bw\d", passed.text) == [f"w{n}" for n in range(6)]
    assert not re.search("What to fix|Review|gives|[Rr]edo", passed.text)
    assert "suspect" not in passed.values("class")


def test_copying_is_pointed_out_in_the_verdict_of_a_pass(tmp_path):
    data = long(labelled(0, 300, 6, skill=(0.6, 0.7)).copy(1, 4))
    page = page_of(tmp_path, data, statistic="fleiss_kappa", min=0.2)
    assert page.text.index("Passed") < page.text.index("copied") < page.text.index("Results")
    assert re.search("Possible copying.*'w1' and 'w4'", page.text)


def test_a_failing_value_never_shows_as_its_bar(tmp_path):
    page = page_of(
        tmp_path, wide("a,a*5999 b,b*2000 a,b*2001"), WIDE, statistic="percent_agreement", min=0.8
    )
    assert "Reliability is 0.7999, and at least 0.80" in page.text
    assert "0.800" not in page.text


def test_mixed_icc_has_residuals_effects_and_assumptions_whatever_its_labels(tmp_path):
    rng, visits = np.random.default_rng(0), ["第一回", "$\\frac{$", "<b>", "\x1b[2J"]
    rows = [
        f"s{n},{visit},{n % 9 + at + rng.normal():.2f}\n"
        for n in range(40)
        for at, visit in enumerate(visits)
    ]
    check = {"statistic": "mixed_icc", "fixed_effects": ["visit"], "visit": "visit"}
    code, page, _ = reported(tmp_path, "item,visit,rating\n" + "".join(rows), **check)
    assert code == 0
    for title in ("against fitted", "against a normal", "Fixed effects", "Assumptions"):
        assert title in page.text
    chart = page.html.partition('aria-label="Residuals by visit"')[2].partition("</svg>")[0]
    assert all(f">{each}<" in chart for each in ("第一回", "$\\frac{$", "&lt;b&gt;", "\\x1b[2J"))


def test_markup_and_escapes_stay_text(tmp_path):
    tag = "<script>alert(1)</script>"
    data = HALF.replace("a,", f"{tag},").replace(",a\n", f",{tag}\n").replace("r1", "<img src=x>")
    data = data.replace("i16", "`<iframe>`\x1b[31m\u202e")
    page = page_of(tmp_path, data, WIDE, name='"><svg onload=x> {{ 7*7 }}')
    assert not {"script", "img", "iframe"} & set(page.tags)
    assert not page.values("onload")
    assert all(each in page.text for each in (tag, "{{ 7*7 }}", "`<iframe>`\\x1b[31m\\u202e"))
    assert not re.search("[\x1b\u202e]", page.html)


@pytest.mark.parametrize(
    ("content", "dataset", "check", "expected"),
    [
        (wide("a,a*30"), WIDE, {}, "Every rating of the shared items is 'a'"),
        (None, WIDE, {}, "No verdict"),
        (wide("a,a b,b a,_*30"), WIDE, {}, "Too few items"),
        (
            wide("1,4,2 2,3,3 3,3,1 4,1,4 3,3,2"),
            WIDE,
            {"statistic": "icc", "unit": "average"},
            "Reliability is far below zero",
        ),
        (wide("1,1*10 2,2*10 5,5*10"), WIDE, {"statistic": "icc"}, "mean difference is 0 "),
        (wide("1e149,-9e149*10 5e149,9e149*10"), WIDE, {"statistic": "pearson_r"}, "Bland"),
        (
            wide('"[x]","[x]"*9 "[y]","[y]"*9 "[x]","[y]"*9 "[]","[x]"*3'),
            WIDE | {"multi_label": True},
            {"statistic": "krippendorff_alpha", "level": "masi"},
            "Least reliable labels",
        ),
        (
            "item,a,b\n" + "".join(f"i{n},{n % 4},{3 - n % 4}\n" for n in range(30)),
            {"layout": "counts", "item": "item"},
            {"statistic": "fleiss_kappa"},
            "Items to redo Item Ratings Disagreement i1 a b b",
        ),
        ("x,a,b\na,20,9\nb,7,20\n", {"layout": "table"}, {}, "9 items alike"),
        (
            wide("a,a,b*15 b,b,a*15 a,b,c*5"),
            WIDE,
            {"reference": "consensus"},
            "at odds with the other raters' consensus",
        ),
        (wide("a,a,b*15 b,b,a*15"), WIDE, {"per": "pair"}, "Worst: pair=r1 & r3"),
        (wide("a,a,a,b*15 b,b,b,a*15"), WIDE, {"per": "rater"}, "'r4'. Of 4 raters, 3 passed."),
        (HALF, WIDE, {"per": "category"}, "Look at 2 of 2 slices."),
        (HALF, WIDE, {"per": "rater", "skip_under": 99}, "Every slice was skipped"),
        (HALF, WIDE, {"min": 0.4, "gate_on": "lower_bound"}, "Rate more items. About"),
        (HALF, WIDE, {"min": 0.4}, "a pass is not settled"),
        (HALF, WIDE, {"min": 0.1, "warn_below": 0.9}, "Passed with warnings"),
    ],
)
def test_every_kind_of_result_is_shown(tmp_path, content, dataset, check, expected):
    page = page_of(tmp_path, content, dataset, **check)
    assert expected in page.text
    assert not re.search(r"\bnan\b|\bNone\b|inf%|Internal error", page.html)


def test_an_invalid_config_gives_a_page_with_no_verdict(tmp_path):
    code, page, redo = reported(tmp_path, HALF, WIDE, statistic="<kapa>")
    assert (code, redo) == (2, [])
    assert re.search(r"No verdict.*What to fix.*reliability.yaml:\d+.*<kapa>", page.text)


def test_peers_and_the_change_since_a_baseline_are_shown(tmp_path):
    check = {"reference": "consensus", "candidates": ["r3"], "min": 0.1}
    config = write_gate(tmp_path, wide("a,a,a*20 b,b,b*20"), WIDE, **check)
    cli("run", config, "--report", "before.json", cwd=tmp_path)
    now = wide("a,a,a*15 b,b,b*15 a,a,b*5 b,b,a*5")
    code, page, _ = reported(
        tmp_path, now, WIDE, "--baseline", "before.json", max_drop=0.1, **check
    )
    assert code == 1
    assert "What to fix c Down 0.500 from 1.000 in the baseline" in page.text
    assert "The other raters 1.000" in page.text
    assert "Since the baseline -0.500 from 1.000" in page.text


def test_the_record_has_the_query_but_not_the_database_url(tmp_path):
    database = sqlite3.connect(tmp_path / "hunter2.db")
    pd.DataFrame({"item": range(30), "x": [*"abc"] * 10, "y": [*"abb"] * 10}).to_sql("t", database)
    database.close()
    sql = {"url": f"sqlite:///{tmp_path}/hunter2.db", "query": "select item, x, y from t"}
    checks = [{"name": "c", "statistic": "cohen_kappa", "min": 0.6}]
    config = tmp_path / "c.yaml"
    config.write_text(yaml.safe_dump({"datasets": {"d": WIDE | {"sql": sql}}, "checks": checks}))
    page = Page(render(reliability_checks.run(config), "html"))
    assert "Failed" in page.text
    assert page.text.count("select item, x, y from t") == 2
    assert "sqlite://" not in page.html


def test_results_past_the_allowance_of_ratings_show_what_was_diagnosed(tmp_path, monkeypatch):
    run = reliability_checks.run(write_gate(tmp_path, HALF, WIDE))
    in_full = render(run, "html")
    monkeypatch.setattr("reliability_checks.gate.evidence._RATINGS_EXAMINED", 0)
    assert render(run, "html") == in_full


def test_thousands_of_results_show_the_worst_and_count_the_rest(tmp_path):
    run = reliability_checks.run(write_gate(tmp_path, HALF, WIDE))
    (failed,) = run.checks
    passed = replace(failed, status="pass", reason=None, diagnosis=None)
    slices = [replace(passed, slice={"g": f"g{n}"}) for n in range(10_000)]
    slices[7777] = replace(failed, slice={"g": "the bad one"})
    others = [replace(passed, check=replace(failed.check, name=f"c{n}" * 2000)) for n in range(199)]
    page = Page(render(replace(run, checks=(*others, *slices)), "html"))
    assert len(page.html.encode()) < 500_000
    assert "Worst: g=the bad one" in page.text
    assert "And 9,975 more slices: 9,975 passed." in page.text
    assert "And 140 more checks: 140 passed." in page.text
