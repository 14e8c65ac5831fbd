"""Formats and codes in disguise: the clean file's result, or the cause."""

import random

import pytest

import reliability_checks
from tests.command import gate, said, write_gate

_rng = random.Random(1)
ROWS = [[_rng.randint(1, 5) for _ in range(3)] for _ in range(30)]
WIDE, LISTS, TABLE = {"layout": "wide"}, {"layout": "lists"}, {"layout": "table"}
FLEISS = {"statistic": "fleiss_kappa"}


def line(*cells):
    return ",".join(f'"{cell}"' for cell in cells) + "\n"


def sheet(rows=ROWS, spell=str, header="item,a,b,c"):
    return f"{header}\n" + "".join(line(f"i{at}", *map(spell, row)) for at, row in enumerate(rows))


def long(extra=lambda at: "", rows=ROWS, spell=str):
    cells = [(i, "abc"[r], spell(v)) for i, row in enumerate(rows) for r, v in enumerate(row)]
    return "item,rater,rating,x\n" + "".join(line(*c, extra(at)) for at, c in enumerate(cells))


def lists(spell):
    return sheet([[row] for row in ROWS], spell, "item,rating")


def in_turn(*spellings):
    """Spells each value with the next of these, round and round."""
    turns = iter(range(10**6))
    return lambda value: spellings[next(turns) % len(spellings)](value)


def assert_same(folder, clean, other, **check):
    (expected,), (result,) = gate(folder, *clean, **check), gate(folder, *other, **check)
    assert expected.estimate is not None
    assert result.counts == expected.counts, said(result)
    assert result.estimate == pytest.approx(expected.estimate, abs=1e-12)
    account = result.account
    assert account.ratings_read == account.ratings_used + sum(account.ratings_dropped.values())


SCORES = {
    "title_with_a_name": ("Item,Essay scores,,\n,,,\n" + sheet(), WIDE),
    "every_column_a_total": (sheet(header="item,Ann total,Bo total,Cy total"), WIDE),
    "percent": (sheet(spell=in_turn("{}0%".format, "{}0 %".format)), WIDE | {"range": [10, 50]}),
    "dollars": (sheet(spell=lambda v: f"${v * 500:,}.00"), WIDE),
    "euros": (sheet(spell=lambda v: f"{v * 500:_},50 €".replace("_", ".")), WIDE),
    "spaced_thousands": (sheet(spell=lambda v: f"{v * 500:,}".replace(",", "\u202f")), WIDE),
}
LABELS = {
    "marked_as_text": (sheet(spell=in_turn("'{}".format, str)), WIDE),
    "rounding_noise": (sheet(spell=in_turn(lambda v: v * 0.1, lambda v: v / 10)), WIDE),
    "tuples": (lists(tuple), LISTS),
    "r_vectors": (lists(lambda row: f"c{tuple(row)}"), LISTS),
    "numpy": (lists(lambda row: "[np.int64({}), np.int64({}), np.int64({})]".format(*row)), LISTS),
    "spaces": (lists(lambda row: "{} {} {}".format(*row)), LISTS),
    "lines": (lists(lambda row: "{}\n{}\n{}".format(*row)), LISTS),
    "two_separators": (
        lists(in_turn(lambda r: "{};{};{}".format(*r), lambda r: "{}, {}, {}".format(*r))),
        LISTS,
    ),
}


@pytest.mark.parametrize("name", SCORES)
def test_scores(tmp_path, name):
    assert_same(tmp_path, (sheet(), WIDE), SCORES[name], statistic="icc")


def test_a_row_of_standard_deviations_alone(tmp_path):
    content = "item,a,b\nw,1,2\nx,2,2\ny,3,5\n"
    assert_same(tmp_path, (content, WIDE), (content + "SD,1.00,1.73\n", WIDE), statistic="icc")


@pytest.mark.parametrize("name", LABELS)
def test_labels(tmp_path, name):
    content, dataset = LABELS[name]
    clean = (lists(list), LISTS) if dataset is LISTS else (sheet(), WIDE)
    assert_same(tmp_path, clean, (content, dataset), **FLEISS)


@pytest.mark.parametrize("dataset", [{}, {"categories": [0, 1]}, {"categories": [False, True]}])
def test_truth_values_beside_zero_and_one(tmp_path, dataset):
    mixed = sheet(spell=in_turn(lambda v: v > 2, lambda v: int(v > 2)))
    clean = sheet(spell=lambda v: "ny"[v > 2])
    assert_same(tmp_path, (clean, WIDE), (mixed, WIDE | dataset), **FLEISS)


@pytest.mark.parametrize(
    "spellings",
    [
        ["2024-01-05", "2024-01-05 00:00:00", "2024/1/5", "2024-01-05T00:00:00.000Z"],
        ["1/5/2024", "01/05/2024 0:00"],
        ["true", "1", "TRUE"],
    ],
)
def test_a_group_in_several_spellings_is_one(tmp_path, spellings):
    content = long(lambda at: spellings[at % len(spellings)])
    (result,) = gate(tmp_path, content, by="x", where={"x": spellings[0]}, **FLEISS)
    assert result.counts.ratings == 90


def test_other_days_and_times_stay_apart(tmp_path):
    days = ["1/5/2024", "5/1/2024", "1/5/2024 9:30"]
    assert len(gate(tmp_path, long(lambda at: days[at // 30]), by="x", **FLEISS)) == 3


@pytest.mark.parametrize(
    ("content", "kappa", "items"),
    [
        (",y,n,Total\ny,20,5,25\nn,10,15,25\nTotal,30,20,50\n", 0.4, 50),
        (";y;n\ny;2.000;500\nn;1.000;1.500\n", 0.4, 5000),
        (",y,n\ny,20.000,5.000\nn,10.000,15.000\n", 0.4, 50),
        (",low,average,high\nlow,10,5,0\naverage,5,5,5\nhigh,0,5,10\n", 1 / 3, 45),
    ],
)
def test_cross_tables(tmp_path, content, kappa, items):
    (result,) = gate(tmp_path, content, TABLE)
    assert (result.estimate, result.counts.items) == (pytest.approx(kappa), items)


def test_raters_may_change_from_file_to_file(tmp_path):
    (tmp_path / "more.csv").write_text(sheet(header="item,a,b,d").replace('"i', '"j'))
    dataset = WIDE | {"path": "*.csv", "raters": ["a", "b", "c", "d"]}
    (result,) = gate(tmp_path, sheet(), dataset, **FLEISS)
    assert (result.counts.raters, result.counts.ratings) == (4, 180)
    assert "more.csv has no column 'c'" in said(result)


ONE_RATER = sheet([row[:1] for row in ROWS], header="item,rating")
AGREED = long() + "".join(line(i, "Consensus", sorted(r)[1], "") for i, r in enumerate(ROWS))
REFUSED = {
    "points_in_thousands": (sheet(spell=lambda v: f"{v * 500:,}".replace(",", ".")), WIDE, "1000"),
    "percent_and_share": (sheet(spell=in_turn("{}0%".format, "0.{}".format)), WIDE, "not a number"),
    "two_currencies": (sheet(spell=in_turn("${}".format, "£{}".format)), WIDE, "not a number"),
    "final_column": (sheet(header="item,a,b,final"), WIDE, "column 'final'"),
    "word_count": (
        sheet([[*row, 300 + at] for at, row in enumerate(ROWS)], header="item,a,b,c,words"),
        WIDE,
        "column 'words' holds 300 to 329",
    ),
    "agreed_answer_as_a_rater": (AGREED, {}, "row 92: the rater 'Consensus'"),
    "joined_to_itself": (ONE_RATER * 2, {}, "row 33: the 30 rows from here repeat"),
    "table_with_other_labels": (",X1,X2\n1,20,5\n2,10,15\n", TABLE, "the same labels"),
    "mapping_for_a_list": (lists(lambda row: {"a": row[0], "b": row[1]}), LISTS, "not a list"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_is_refused_with_its_cause(tmp_path, name):
    content, dataset, cause = REFUSED[name]
    (result,) = gate(tmp_path, content, dataset, statistic="icc", model="oneway")
    assert result.status == "error"
    assert cause in said(result)


def test_the_advice_on_an_agreed_answer_works(tmp_path):
    dataset = {"where": {"rater": {"not": ["Consensus"]}}}
    assert_same(tmp_path, (long(), {}), (AGREED, dataset), **FLEISS)


@pytest.mark.parametrize("per", [None, "category"])
@pytest.mark.parametrize(
    ("labels", "code"), [("xy", "."), ("xy", "n.a."), ("xy", "#REF!"), ("xy", "999"), ("01", "99")]
)
def test_a_shared_mark_for_no_answer_carries_no_pass(tmp_path, labels, code, per):
    content = sheet([[labels[v % 2] for v in row] for row in ROWS] + [[code] * 3] * 400)
    check = FLEISS | {"min": 0.3} | ({"per": per} if per else {})
    for result in gate(tmp_path, content, WIDE, **check):
        assert result.status == "error"
        assert f"'{code}' (1,200 ratings" in said(result)
    vouched = gate(tmp_path, content, WIDE | {"categories": [*labels, code]}, **check)
    assert {result.status for result in vouched} == {"pass"}


def test_minus_beside_plus_is_a_label(tmp_path):
    (result,) = gate(
        tmp_path, sheet([["+", "+"], ["-", "-"], ["+", "x"]] * 9, header="item,a,b"), WIDE, min=0.4
    )
    assert result.status == "pass"


def test_a_value_label_for_no_answer_carries_no_pass(tmp_path):
    import pandas as pd

    pyreadstat = pytest.importorskip("pyreadstat")
    frame = pd.DataFrame(ROWS + [[6] * 3] * 60, columns=[*"abc"])
    labels = {name: {6: "No answer"} for name in "abc"}
    pyreadstat.write_sav(frame, tmp_path / "r.sav", variable_value_labels=labels)
    (result,) = gate(tmp_path, None, WIDE | {"path": "r.sav", "raters": [*"abc"]}, statistic="icc")
    assert (result.status, result.reason) == ("error", "suspect_values")
    assert "'No answer'" in said(result)


def test_measure_points_out_a_missing_code(tmp_path):
    (tmp_path / "r.csv").write_text(sheet([*ROWS, [99] * 3]))
    assert "'99'" in reliability_checks.measure(tmp_path / "r.csv", "icc", **WIDE).cautions[0]


def test_the_ids_cannot_be_the_ratings(tmp_path):
    run = reliability_checks.run(write_gate(tmp_path, long(), {"rating": "Item"}))
    assert "is the `item` column" in str(run.errors[0])


@pytest.mark.parametrize("spell", [tuple, frozenset, lambda s: f"array({s}, dtype=object)"])
def test_label_sets_as_python_prints_them(tmp_path, spell):
    sets = [[["x", "y", "z"][v % 3 : v - 1] for v in row] for row in ROWS]
    dataset = {"multi_label": True}
    forms = [(long(rows=sets, spell=each), dataset) for each in (list, spell)]
    assert_same(tmp_path, *forms, statistic="krippendorff_alpha", level="masi")
