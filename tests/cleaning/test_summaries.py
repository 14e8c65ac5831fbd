"""A summary is dropped and named only when heading and numbers agree. A doubt is an error."""

import statistics

import pytest

from tests.cleaning.test_disguises import FLEISS, ROWS, WIDE, assert_same, line, long, sheet
from tests.command import gate, said

COLUMNS = list(zip(*ROWS, strict=True))
SUMS = [sum(column) for column in COLUMNS]
MEANS = [f"{statistics.mean(column):.2f}" for column in COLUMNS]
VOTES = [[sum(v > 2 for v in row), sum(v <= 2 for v in row)] for row in ROWS]
COUNTS, TABLE = {"layout": "counts"}, {"layout": "table"}
ICC = {"statistic": "icc"}


def with_column(heading, of_row, header="item,a,b,c"):
    return sheet([[*row, of_row(row)] for row in ROWS], header=f"{header},{heading}")


def with_rater(name, of_row):
    return long() + "".join(line(at, name, of_row(row), "") for at, row in enumerate(ROWS))


def mean(row):
    return f"{statistics.mean(row):.2f}"


DROPPED = {
    "Grand total": (sheet() + line("Grand total", *SUMS), WIDE),
    "Summe:": (sheet(header="item,a,b,c\n" + line("Summe:", *SUMS).strip()), WIDE),
    "Mean score": (sheet() + line("Mean score", *MEANS), WIDE),
    "Median": (with_column("Median", statistics.median), WIDE),
    "avg": (with_rater("avg", mean), {}),
    "TOTAL": (long() + "".join(map(line, ["TOTAL"] * 3, "abc", SUMS, [""] * 3)), {}),
}


@pytest.mark.parametrize("heading", DROPPED)
def test_a_summary_is_dropped_and_named(tmp_path, heading):
    assert_same(tmp_path, (sheet(), WIDE), DROPPED[heading], **ICC)
    (result,) = gate(tmp_path, *DROPPED[heading], **ICC)
    assert f"summary of the other ratings: '{heading}'" in said(result)


def test_a_mean_may_take_in_a_rater_called_max(tmp_path):
    content = with_column("Mean", mean, header="item,a,b,Max")
    assert_same(tmp_path, (sheet(), WIDE), (content, WIDE), **ICC)


def test_a_total_in_the_middle_of_a_large_file_is_found(tmp_path):
    rows = sheet(ROWS * 2000).splitlines(keepends=True)
    rows.insert(30_000, line("Total", *(2000 * each for each in SUMS)))
    (result,) = gate(tmp_path, "".join(rows), WIDE, **ICC)
    assert (result.counts.items, result.account.ratings_dropped) == (60_000, {"summary": 3})


@pytest.mark.parametrize("name", ["social media", "overall a good film", "the mean streets"])
def test_an_item_with_a_summary_word_in_its_name_is_an_item(tmp_path, name):
    (result,) = gate(tmp_path, sheet() + line(name, 3, 3, 3), WIDE, **ICC)
    assert result.counts.items == 31


def test_an_item_called_total_with_ordinary_ratings_is_an_item(tmp_path):
    (result,) = gate(tmp_path, sheet() + line("total", 5, 4, 5), WIDE, **ICC)
    assert result.counts.items == 31
    assert "Counted as an item" in said(result)


def test_the_last_item_may_have_the_highest_scores(tmp_path):
    (result,) = gate(tmp_path, sheet([*ROWS, [7, 6, 7]]), WIDE, **ICC)
    assert result.counts.items == 31


STALE = sheet() + line("Total", *(each + 2 for each in SUMS))
STALE_MEAN = with_rater("mean", lambda row: round(statistics.mean(row) + 0.04, 2))
UNITS = sheet(header="item,a,b,c\n,points,points,points")
RATERS = {"raters": [*"abc"]}
REFUSED = {
    "stale_total": (STALE, WIDE, "'Total' is headed as a summary"),
    "stale_total_in_range": (STALE, WIDE | {"range": [0, 999]}, "'Total' is headed as a summary"),
    "stale_mean": (sheet() + line("Mean", 3.4, 2.6, 3.1), WIDE, "'Mean' is headed as a summary"),
    "mean_that_holds_sums": (sheet() + line("Mean", *SUMS), WIDE, "'Mean' is headed as a summary"),
    "total_with_no_name": (sheet() + line("", *SUMS), WIDE, "no item"),
    "another_language": (sheet() + line("Razem", *SUMS), WIDE, "'Razem' holds the sums"),
    "longer_names": (
        sheet() + line("Total (n=30)", *SUMS) + line("Mean (n=30)", *MEANS),
        WIDE,
        "'Total (n=30)' holds the sums",
    ),
    "longer_name_in_a_long_file": (
        long() + "".join(map(line, ["All, total"] * 3, "abc", SUMS, [""] * 3)),
        {},
        "'All, total' holds the sums",
    ),
    "ids_not_named": (
        sheet(header="id,a,b,c") + line("Total", *SUMS),
        WIDE | RATERS,
        "call it `Total` in the `item` column",
    ),
    "column_of_sums": (with_column("Razem", sum), WIDE, "'Razem' holds the sums"),
    "column_with_a_longer_name": (with_column("mean of 3", mean), WIDE, "'mean of 3' is headed"),
    "among_columns_of_totals": (
        with_column("All total", sum, header="item,A total,B total,C total"),
        WIDE,
        "'All total' is headed",
    ),
    "stale_rater": (STALE_MEAN, {}, "'mean' is named as a summary"),
    "rater_with_a_longer_name": (with_rater("mean_of_3", mean), {}, "'mean_of_3' is made from"),
    "units": (UNITS, WIDE, "row 2 holds 'points'"),
    "survey": (sheet(header="item,a,b,c\nId,Good?,Good?,Good?\nQ0,Q1,Q2,Q3"), WIDE, "the header"),
    "number_of_votes": (
        sheet([[*row, 3] for row in VOTES], header="item,y,x,n_raters"),
        COUNTS,
        "'n_raters' holds the sums",
    ),
    "stale_count_column": (
        sheet([[*row, 3 + (at == 1)] for at, row in enumerate(VOTES)], header="item,y,x,Total"),
        COUNTS,
        "'Total' is headed as a total",
    ),
    "stale_count_row": (sheet(VOTES, header="item,y,x") + "Total,50,41\n", COUNTS, "'Total' is"),
    "count_row_of_sums": (
        sheet(VOTES, header="item,y,x") + line("Razem", *map(sum, zip(*VOTES, strict=True))),
        COUNTS,
        "'Razem' holds the sums",
    ),
    "stale_margin": (",y,n,Total\ny,20,5,26\nn,10,15,25\nTotal,30,21,51\n", TABLE, "'Total' is"),
    "margin": (",y,n,Σ\ny,20,5,25\nn,10,15,25\nΣ,30,20,50\n", TABLE, "'Σ' holds the sums"),
}


@pytest.mark.parametrize("statistic", ["icc", "fleiss_kappa"])
@pytest.mark.parametrize("name", REFUSED)
def test_a_doubt_is_an_error_with_its_cause(tmp_path, name, statistic):
    content, dataset, cause = REFUSED[name]
    (result,) = gate(tmp_path, content, dataset, statistic=statistic, min=0)
    assert result.status == "error"
    assert cause in said(result)


@pytest.mark.parametrize(
    ("content", "dataset"),
    [
        (STALE, WIDE | {"where": {"item": {"not": "Total"}}}),
        (sheet() + line("Razem", *SUMS), WIDE | {"where": {"item": {"not": "Razem"}}}),
        (STALE_MEAN, {"where": {"rater": {"not": "mean"}}}),
        (STALE_MEAN, RATERS),
        (with_column("Razem", sum), WIDE | RATERS),
        (UNITS, WIDE | {"missing": "points"}),
        (UNITS, WIDE | {"header_rows": 2}),
    ],
)
def test_the_advice_works(tmp_path, content, dataset):
    assert_same(tmp_path, (sheet(), WIDE), (content, dataset), **ICC)


def test_a_rater_whose_name_only_has_such_a_word_is_a_rater(tmp_path):
    content = long().replace('"c"', '"media team"')
    assert_same(tmp_path, (long(), {}), (content, {}), **FLEISS)
