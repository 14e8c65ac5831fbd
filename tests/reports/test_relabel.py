"""The re-label list."""

import reliability_checks
from tests.command import wide, write_gate
from tests.reports.page import parsed, reported

WIDE = {"layout": "wide", "item": "item"}
HEADER = "\ufeffcheck,item,disagreement,ratings,slice,stands_for\r\n"


def rows_of(folder, content, dataset=None, **check):
    run = reliability_checks.run(write_gate(folder, content, dataset, **check))
    return parsed(reliability_checks.render(run, "csv", reveal_gold=True))


def listed(rows):
    return [(row["item"], row["ratings"]) for row in rows]


def test_items_come_worst_first_with_their_ids_and_ratings(tmp_path):
    data = "item,ann,bo,cy\n007,a,a,b\nfine,a,a,a\n日本\u3000語,a,b,c\nalone,a,,\n"
    code, _, rows = reported(tmp_path, data, WIDE, statistic="fleiss_kappa")
    assert code == 1
    assert [list(row.values()) for row in rows] == [
        ["c", "日本\u3000語", "1.000", "ann: a | bo: b | cy: c", "", "1"],
        ["c", "007", "0.667", "ann: a | bo: a | cy: b", "", "1"],
    ]
    assert (tmp_path / "r.csv").read_bytes().startswith(HEADER.encode())


def test_a_pass_leaves_only_the_header_and_replaces_the_earlier_list(tmp_path):
    data = wide("a,a*15 a,b*4 b,b*15")
    assert len(reported(tmp_path, data, WIDE, min=0.9)[2]) == 4
    assert reported(tmp_path, data, WIDE, min=0.5)[0] == 0
    assert (tmp_path / "r.csv").read_bytes() == HEADER.encode()


def test_formulas_and_escapes_stay_text_and_negative_numbers_stay_numbers(tmp_path):
    ids = ["=1+1", "@NOW()", "-2+3", "+cmd", "-5", "-1.5e3", "a\x1b[2J", '"x\n=1"', "<b>"]
    data = "item,=ann,bo\n" + "".join(f"{each},-1,=2\n" for each in ids)
    rows = rows_of(tmp_path, data, WIDE, name="=name")
    assert {row["item"] for row in rows} == {
        *("'=1+1", "'@NOW()", "'-2+3", "'+cmd"),
        *("-5", "-1.5e3", "a\\x1b[2J", "x\\n=1", "<b>"),
    }
    assert {(row["check"], row["ratings"]) for row in rows} == {("'=name", "'=ann: -1 | bo: =2")}


def test_anonymous_negative_scores_need_no_apostrophe(tmp_path):
    data = "item,rating\nx,-2\nx,2\ny,1\ny,1\n"
    rows = rows_of(tmp_path, data, statistic="krippendorff_alpha", level="interval")
    assert listed(rows) == [("x", "[-2 | 2]")]


def test_an_item_that_several_pairs_dispute_is_listed_once_and_first(tmp_path):
    rows = rows_of(tmp_path, wide("a,a,b a,b,c b,b,b"), WIDE, per="pair", min=0.9)
    assert listed(rows) == [("i2", "r1: a | r2: b | r3: c"), ("i1", "r1: a | r3: b | r2: a")]
    assert rows[1]["slice"] == "pair=r1 & r3 | pair=r2 & r3"


def test_ratings_are_listed_beside_their_reference(tmp_path):
    data = "item,rater,rating,truth\nx,ann,b,a\nx,bo,a,a\ny,ann,a,b\ny,bo,c,b\n"
    dataset, check = {"gold": "truth"}, {"reference": "gold"}
    assert [row["item"] for row in rows_of(tmp_path, data, dataset, **check)] == ["y", "x"]
    assert listed(rows_of(tmp_path, data, dataset, per="rater", **check)) == [
        ("y", "ann: a (gold: b) | bo: c (gold: b)"),
        ("x", "ann: b (gold: a)"),
    ]


def test_a_mean_consensus_is_rounded(tmp_path):
    check = {"statistic": "lin_ccc", "per": "rater", "candidates": ["r1"], "reference": "consensus"}
    rows = rows_of(tmp_path, wide("5,1,1,2 1,1,1,1 2,2,2,2 4,4,4,4"), WIDE, **check)
    assert listed(rows) == [("i1", "r1: 5 (consensus: 1.33333)")]


def test_a_tied_consensus_says_so(tmp_path):
    rows = rows_of(tmp_path, wide("a,a,b b,b,b"), WIDE, reference="consensus", candidates=["r2"])
    assert listed(rows) == [("i1", "r2: a (consensus: b, in a tie)")]


def test_only_groups_that_do_not_pass_are_listed_and_each_keeps_its_ratings(tmp_path):
    data = "item,q,r1,r2\nx,tone,a,b\ny,tone,b,b\nx,topic,c,d\ny,topic,c,c\n"
    data += "".join(f"z{n},easy,{n % 2},{n % 2 if n else 1}\n" for n in range(30))
    rows = rows_of(tmp_path, data, WIDE | {"raters": ["r1", "r2"]}, by="q")
    assert listed(rows) == [("x", "(tone) r1: a | (tone) r2: b | (topic) r1: c | (topic) r2: d")]


def test_a_constant_offset_is_no_dispute_when_the_statistic_forgives_it(tmp_path):
    data = wide(" ".join(f"{n},{n + 50}" for n in range(20)) + " 0,69")
    rows = rows_of(tmp_path, data, WIDE, statistic="icc", type="consistency", min=0.99)
    assert [row["item"] for row in rows] == ["i21"]


def test_a_cell_never_outgrows_what_excel_holds(tmp_path):
    data = "item,rater,rating\ny,a,1\ny,b,1\n" + "".join(
        f"x,rater {n},{n % 2}\n" for n in range(4000)
    )
    (row,) = rows_of(tmp_path, data, statistic="fleiss_kappa")
    assert 30_000 < len(row["ratings"]) < 32_767
