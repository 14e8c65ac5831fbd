"""One check never changes another, and a large file is refused just as a small one is."""

import json
import random

import pytest

import reliability_checks
from tests.command import gate, said

FLEISS = {"statistic": "fleiss_kappa", "min": 0.6}
ROWS = [row for row in ("x,x,x", "x,x,y", "y,y,x", "y,y,y") for _ in range(15)]
WIDE = {"layout": "wide"}


def sheet(rows, header="item,ann,bo,cy"):
    return f"{header}\n" + "".join(f"i{at},{row}\n" for at, row in enumerate(rows))


def beside(folder, content, dataset, **other):
    """The result of a plain check, when the config has another check with these keys."""
    (folder / "r.csv").write_text(content)
    checks = [{"name": "other"} | FLEISS | other, {"name": "plain"} | FLEISS]
    config = {"datasets": {"d": {"path": "r.csv"} | dataset}, "checks": checks}
    (folder / "reliability.yaml").write_text(json.dumps(config))
    result = reliability_checks.run(folder / "reliability.yaml").checks[-1]
    (alone,) = reliability_checks.run(folder / "reliability.yaml", checks=["plain"]).checks
    assert (alone.status, alone.estimate) == (result.status, result.estimate)
    return result


def test_a_rater_that_another_check_filters_on_is_still_a_rater(tmp_path):
    result = beside(tmp_path, sheet(ROWS), WIDE, where={"cy": "x"})
    assert result.estimate == pytest.approx(1 / 3)
    assert "'cy' holds the raters' labels and was counted" in said(result)


@pytest.mark.parametrize("values", [("en", "de"), ("2024", "2025")])
def test_a_description_that_another_check_filters_on_is_left_out(tmp_path, values):
    rows = [f"{row},{values[at % 2]}" for at, row in enumerate(ROWS)]
    result = beside(tmp_path, sheet(rows, "item,ann,bo,cy,part"), WIDE, where={"part": values[0]})
    assert (result.estimate, result.counts.raters) == (pytest.approx(1 / 3), 3)


@pytest.mark.parametrize(
    ("rows", "layout", "advice"),
    [
        ([row.replace("x", "1").replace("y", "2") for row in ROWS], "wide", "`raters`"),
        ([f"{at}.1,{at}.2,{at}.3" for at in range(30)], "wide", "`raters`"),
        (["1,2,0", "0,1,2", "3,0,0"] * 9, "counts", "`categories`"),
    ],
)
def test_numbers_that_another_check_filters_on_are_asked_about(tmp_path, rows, layout, advice):
    result = beside(tmp_path, sheet(rows), {"layout": layout}, where={"cy": {"not": 1}})
    assert result.status == "error"
    assert advice in said(result)


def test_a_column_that_a_check_groups_by_is_said_to_be_no_rater(tmp_path):
    result = beside(tmp_path, sheet(ROWS), WIDE, by="cy")
    assert result.counts.raters == 2
    assert "'cy' holds the raters' own values, but was not counted" in said(result)


def test_another_checks_column_does_not_hide_a_copy(tmp_path):
    halves = (sheet([f"{row[0]},{batch}" for row in ROWS], "item,rating,batch") for batch in "ab")
    result = beside(tmp_path, "".join(halves), {"anonymous": True}, by="batch")
    assert "repeat those from" in said(result)


def scores(size, seed=0):
    rng = random.Random(seed)
    return [[round(rng.uniform(1, 99), 3) for _ in range(3)] for _ in range(size)]


def joined(rows):
    return [",".join(map(str, row)) for row in rows]


def one_rater(rows, at=0):
    return sheet([row[at] for row in rows], "item,rating")


def sums(rows):
    return ",".join(f"{sum(column):.3f}" for column in zip(*rows, strict=True))


def a_long(rows):
    cells = (f"i{i},r{r},{v}\n" for i, row in enumerate(rows) for r, v in enumerate(row))
    return "item,rater,rating\n" + "".join(cells)


def with_column(rows, of_row):
    return sheet(joined([*row, of_row(row)] for row in rows), "item,ann,bo,cy,more")


FAULTS = {
    "repeat those from": (lambda rows: one_rater(rows) * 2, {}),
    "second header": (lambda rows: a_long(rows) + "rater,item,rating\nr1,j,3\n", {}),
    "both '1' and": (lambda rows: a_long(rows) + "i7,r1,1\n", {}),
    "with no item": (lambda rows: a_long(rows) + ",r1,1\n", {}),
    "with no rater": (lambda rows: a_long(rows) + "j,,1\n", {}),
    "'oops' is not a number": (lambda rows: a_long(rows) + "j,r1,oops\n", {}),
    "'100' is not a number from": (lambda r: a_long(r) + "j,r1,100\n", {"range": [1, 99]}),
    "an agreed answer": (lambda rows: a_long(rows) + "i1,gold,5\n", {}),
    "is named as a summary": (lambda rows: a_long(rows) + "i1,mean,0.5\n", {}),
    "'Razem' holds the sums": (lambda r: sheet(joined(r)) + f"Razem,{sums(r)}\n", WIDE),
    "'Total' is headed": (lambda rows: sheet(joined(rows)) + f"Total,{sums(rows[1:])}\n", WIDE),
    "part of the header": (lambda rows: sheet(["cm,cm,cm", *joined(rows)]), WIDE),
    "column with no name": (lambda r: with_column(r, min).replace("more", ""), WIDE),
    "'more' holds the sums": (lambda r: with_column(r, lambda row: f"{sum(row):.3f}"), WIDE),
    "where others hold": (lambda r: with_column(r, lambda row: row[0] + 5000), WIDE),
    "which no other column does": (lambda r: with_column(r, lambda row: f"t{row[0]}"), WIDE),
}


@pytest.mark.parametrize("size", [30, 12_000])
@pytest.mark.parametrize("cause", FAULTS)
def test_faults_are_refused_at_any_size(tmp_path, cause, size):
    make, dataset = FAULTS[cause]
    (result,) = gate(tmp_path, make(scores(size)), dataset, statistic="icc", model="oneway")
    assert result.status == "error"
    assert cause in said(result)


@pytest.mark.parametrize("size", [30, 12_000])
def test_two_passes_over_the_same_items_are_no_copy(tmp_path, size):
    content = one_rater(scores(size)) + one_rater(scores(size), 1)
    (result,) = gate(tmp_path, content, statistic="icc", model="oneway")
    assert result.counts.ratings == 2 * size
