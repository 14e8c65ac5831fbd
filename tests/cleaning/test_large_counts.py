"""A large table of counts keeps a row for each cell. That must change no result."""

import json
import tracemalloc

import numpy as np
import pytest

import reliability_checks
from reliability_checks.cleaning import layouts
from reliability_checks.gate import categories
from reliability_checks.reports.formats import render
from tests.command import gate, said, write_gate

WORDS, GRADES = ["cat", "dog", "bird", "fish"], ["1", "2", "3", "4"]
FLEISS, ALPHA = {"statistic": "fleiss_kappa"}, {"statistic": "krippendorff_alpha"}
ICC = {"statistic": "icc", "model": "oneway"}


def simulated(sizes, labels=4, clarity=0.3):
    rng = np.random.default_rng(3)
    return rng.multinomial(sizes, rng.dirichlet([clarity] * labels, len(sizes)))


def as_csv(counts, labels, names=None):
    names = names or [f"i{at}" for at in range(len(counts))]
    rows = [
        [name, f"b{at % 12}", *row]
        for at, (name, row) in enumerate(zip(names, counts, strict=True))
    ]
    return "".join(",".join(map(str, row)) + "\n" for row in [["item", "batch", *labels], *rows])


UNEVEN, EVEN = simulated([1, 1, *range(20, 66)]), simulated([41] * 48)
GRADED = as_csv(UNEVEN, GRADES)
LABELLED = as_csv(UNEVEN, WORDS)
MARKED = as_csv(UNEVEN, [*WORDS[:3], "?"])
MANY = [f"topic{n}" for n in range(24)]
CASES = {
    "fleiss": (LABELLED, {}, FLEISS),
    "kept once": (GRADED, {}, FLEISS | {"weights": "linear", "rated_once": "keep"}),
    "gwet": (GRADED, {}, {"statistic": "gwet_ac", "weights": "quadratic"}),
    "uniform": (LABELLED, {}, {"statistic": "brennan_prediger", "interval": "classic"}),
    "percent": (LABELLED, {}, {"statistic": "percent_agreement"}),
    "bootstrap": (as_csv(EVEN, WORDS), {}, FLEISS | {"interval": "bootstrap"}),
    **{level: (GRADED, {}, ALPHA | {"level": level}) for level in ("ordinal", "interval", "ratio")},
    "many labels": (as_csv(simulated([30] * 40, 24, 0.02), MANY), {}, ALPHA),
    "reml": (GRADED, {}, ICC),
    "moments": (GRADED, {}, ICC | {"method": "anova", "unit": "average"}),
    "balanced": (as_csv(EVEN, GRADES), {}, ICC),
    "logs": (GRADED, {}, ICC | {"transform": "log"}),
    "categories": (LABELLED, {}, FLEISS | {"per": "category"}),
    "skipped": (LABELLED, {}, ALPHA | {"by": "batch", "skip_under": 5}),
    "clusters": (LABELLED, {"cluster": "batch"}, ALPHA),
    "clustered scores": (GRADED, {"cluster": "batch"}, ICC),
    "recoded": (LABELLED, {"recode": {"fish": "cat"}}, ALPHA),
    "suspect": (MARKED, {}, ALPHA),
    "missing": (LABELLED, {"missing": ["fish"]}, ALPHA),
    "owed": (LABELLED, {"ratings_per_item": 60}, ALPHA),
    "twice": (LABELLED + LABELLED.splitlines()[9] + "\n", {}, ALPHA),
    "ids": (as_csv(UNEVEN, WORDS, ["I5", *(f"i{at}" for at in range(1, 48))]), {}, ALPHA),
    "flawless": (as_csv(5 * np.eye(4, dtype=int)[np.arange(240) % 4], WORDS), {}, ALPHA),
    "arbitrated": (
        as_csv([[3, 0, 0, 0], [0, 3, 0, 0], [7, 1, 1, 0], [1, 7, 0, 1]] * 30, WORDS),
        {},
        ALPHA,
    ),
}


def alike(found):
    """With numbers that compare equal but for rounding."""
    if isinstance(found, dict):
        return {key: alike(value) for key, value in found.items()}
    if isinstance(found, list):
        return [*map(alike, found)]
    return pytest.approx(found, rel=1e-6, abs=1e-9) if isinstance(found, float) else found


@pytest.mark.parametrize("bar", [0.35, 0.95])
@pytest.mark.parametrize("case", CASES)
def test_cells_give_what_their_ratings_give(tmp_path, monkeypatch, case, bar):
    content, dataset, check = CASES[case]
    dataset = {"layout": "counts", "where": {"batch": {"not": ["b11"]}}} | dataset
    config = write_gate(tmp_path, content, dataset, **check, min=bar)
    monkeypatch.setattr(categories, "_MERGE_FROM", 0)

    def results():
        return json.loads(render(reliability_checks.run(config), "json"))["checks"]

    expected = results()
    assert expected[0]["estimate"] is not None or case == "skipped", expected[0]["messages"]
    monkeypatch.setattr(layouts, "MOST_WRITTEN_OUT", 0)
    assert results() == alike(expected)


@pytest.mark.parametrize("scale", ["labels", "grades", "scores"])
@pytest.mark.parametrize("counts", [EVEN, UNEVEN])
def test_a_description_is_the_same(tmp_path, monkeypatch, counts, scale):
    (path := tmp_path / "r.csv").write_text(as_csv(counts, GRADES))

    def described():
        return str(
            reliability_checks.describe(path, layout="counts", categories=GRADES, scale=scale)
        )

    expected = described()
    monkeypatch.setattr(layouts, "MOST_WRITTEN_OUT", 0)
    assert described() == expected


def test_items_to_redo_show_their_counts(tmp_path):
    content = "item,cat,dog\na,500000,400000\nb,4,500000\nc,500000,0\n"
    run = reliability_checks.run(
        write_gate(tmp_path, content, {"layout": "counts"}, **FLEISS, min=0.9)
    )
    for report in ("csv", "html"):
        assert "dog \u00d7 400,000" in render(run, report)


@pytest.mark.parametrize("check", [FLEISS, ALPHA | {"level": "ordinal"}, ICC])
def test_memory_follows_the_cells(tmp_path, check):
    counts = simulated(np.arange(30) * 1000 + 900_000_000)
    dataset = {"layout": "counts", "categories": GRADES}
    gate(tmp_path, GRADED, dataset, **check, min=0.99)  # Imports take memory too.
    tracemalloc.start()
    try:
        (result,) = gate(tmp_path, as_csv(counts, GRADES), dataset, **check, min=0.99)
        assert tracemalloc.get_traced_memory()[1] < 20e6
    finally:
        tracemalloc.stop()
    assert (result.status, result.counts.ratings) == ("fail", counts.sum())
    if check is FLEISS:
        sizes = counts.sum(axis=1)
        observed = ((counts * (counts - 1)).sum(axis=1) / sizes / (sizes - 1)).mean()
        chance = ((counts / sizes[:, None]).mean(axis=0) ** 2).sum()
        assert result.estimate == pytest.approx((observed - chance) / (1 - chance))


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("a,500000,7", "row 4: item 'a' has other counts here than in ratings.csv, row 2"),
        ("c,2000000000,0", "over 1,000,000,000 ratings of one item"),
    ],
)
def test_faults_in_large_counts_are_named(tmp_path, row, message):
    content = f"item,cat,dog\na,500000,3\nb,4,500000\n{row}\n"
    (result,) = gate(tmp_path, content, {"layout": "counts"}, **FLEISS)
    assert result.status == "error"
    assert message in said(result)
