"""Rows of regions: what is trimmed, dropped and counted, and what is refused with its place."""

import pandas as pd
import pytest

import reliability_checks
from tests.command import gate, said, write_gate

SPANS, BOXES, POLYGONS = ({"regions": each} for each in ("spans", "boxes", "polygons"))
HEAD = "item,rater,start,end,rating\n"
AGREED = "1,x,0,4,A\n1,y,0,4,A\n2,x,1,3,B\n2,y,1,3,B\n"
BOX = "item,rater,x,y,width,height,rotation\n2,x,0,0,1,1,\n2,y,0,0,1,1,0\n"
POLYGON = 'item,rater,points\n2,x,"0,0 4,0 0,4"\n2,y,"0,0 4,0 0,4"\n'


def one(folder, table, dataset, statistic="f1", **check):
    (result,) = gate(folder, table, dataset, statistic=statistic, **check)
    return result


def test_marking_nothing_is_a_rating_and_not_seeing_is_none(tmp_path):
    unseen = one(tmp_path, HEAD + AGREED + "3,x,0,4,A\n", SPANS)
    nothing = one(tmp_path, HEAD + AGREED + "3,x,0,4,A\n3,y,NA,NA,\n4,x,,,\n4,y,,,none\n", SPANS)
    assert (unseen.estimate, nothing.estimate, nothing.counts.items) == (1, 0.8, 3)
    assert "nothing marked: 3 ratings" in said(nothing)
    assert (nothing.account.rows_read, nothing.account.ratings_read) == (8, 8)


def test_repeats_and_regions_of_no_size_are_dropped_and_counted(tmp_path):
    result = one(tmp_path, HEAD + AGREED + "1,X,0,4,a\n1,y,7,7,A\n", SPANS)
    assert result.estimate == 1
    assert "exact repeat: 1 region" in said(result)
    assert "no size: 1 region" in said(result)


def test_white_space_is_trimmed_by_code_points_of_the_text_as_written(tmp_path):
    text = " e\u0301\U0001f600 Ann\u00a0 Bo "
    rows = f"1,x,4,9,A,{text}\n1,y,5,8,A,\n1,y,8,10,A,\n2,x,0,2,A,\n2,y,0,2,A,\n"
    table = HEAD.replace("\n", ",sentence\n") + rows
    assert one(tmp_path, table, SPANS).estimate == 0.4
    assert one(tmp_path, table, SPANS | {"geometry": {"item_text": "sentence"}}).estimate == 1


def test_fragments_count_by_their_own_length(tmp_path):
    rows = "1,x,0,14,0 4;10 14\n1,y,0,14,\n2,x,0,4,0 2;2 4\n2,y,0,4,\n"
    table = "item,rater,start,end,fragments\n" + rows
    assert one(tmp_path, table, SPANS).estimate == 0.5
    assert one(tmp_path, table, SPANS, iou=8 / 14).estimate == 1
    assert one(tmp_path, table, SPANS, "dice").estimate == pytest.approx(24 / 30)


def test_a_box_turns_clockwise_about_its_first_corner(tmp_path):
    table = BOX + "1,x,20,10,20,40,\n1,y,40,10,40,20,90\n"
    assert one(tmp_path, table, BOXES, iou=1).estimate == 1
    assert one(tmp_path, table.replace(",90", ",-90"), BOXES).estimate == 0.5


def test_boxes_by_their_corners(tmp_path):
    table = "item,rater,x,y,r,b\n1,x,90,90,92,92\n1,y,91,90,93,92\n2,x,0,0,2,2\n2,y,0,0,2,2\n"
    dataset = BOXES | {"geometry": {"x2": "r", "y2": "b"}}
    assert one(tmp_path, table, dataset, "dice").estimate == 0.75


@pytest.mark.parametrize(
    "points",
    [
        "[[0,0],[4,0],[4,4],[0,4]]",
        "[0,0,4,0,4,4,0,4,0,0]",
        "[(0, 0), (0, 4), (4, 4), (4, 0)]",
        "0,0;4,0;4,4;0,4",
        "[[0,0,4,0,4,4],[0,0,4,4,0,4]]",
        '[{""x"":0,""y"":0},{""x"":4,""y"":0},{""x"":4,""y"":4},{""x"":0,""y"":4}]',
        "POLYGON ((0 0, 4 0, 4 4, 0 4, 0 0))",
    ],
)
def test_ways_to_write_a_polygon(tmp_path, points):
    table = POLYGON + f'1,x,"{points}"\n1,y,"0,0 4,0 4,4 0,4"\n'
    assert one(tmp_path, table, POLYGONS, iou=1).estimate == 1


@pytest.mark.parametrize("name", ["r.parquet", "r.jsonl"])
def test_points_as_nested_lists(tmp_path, name):
    square, half = [[0, 0], [4, 0], [4, 4], [0, 4]], [[0, 0], [4, 0], [0, 4]]
    frame = pd.DataFrame({"item": [1, 1, 2, 2], "rater": [*"xyxy"]})
    frame["points"] = [square, half, half, None]
    frame.to_parquet(tmp_path / "r.parquet")
    frame.to_json(tmp_path / "r.jsonl", orient="records", lines=True)
    assert one(tmp_path, None, POLYGONS | {"path": name}, "dice").estimate == 0.5


def test_a_polygon_whose_edges_cross_is_repaired(tmp_path):
    table = POLYGON + '1,x,"0,0 4,4 4,0 0,4"\n1,y,"0,0 4,0 4,4 0,4"\n1,y,"0,0 1,1"\n'
    result = one(tmp_path, table, POLYGONS, "dice")
    assert result.estimate == pytest.approx(32 / 40)
    assert "1 polygon" in said(result)


def test_submissions_are_duplicates(tmp_path):
    rows = "1,x,0,4,s1\n1,x,5,9,s2\n1,y,5,9,s3\n2,x,0,4,s4\n2,y,0,4,s5\n"
    table = "item,rater,start,end,submission\n" + rows
    refused = said(one(tmp_path, table, SPANS))
    assert "gave item '1' both '5-9' and '0-4'" in refused
    policies = ("first", "last", "union")
    values = [one(tmp_path, table, SPANS | {"duplicates": each}).estimate for each in policies]
    assert values == [0.5, 1, 0.8]


def test_labels_are_recoded_ignored_or_kept_blank(tmp_path):
    table = HEAD + AGREED + "3,x,0,4,A\n3,y,0,4,C\n3,y,5,9,\n"
    assert one(tmp_path, table, SPANS).estimate == pytest.approx(4 / 7)
    assert one(tmp_path, table, SPANS | {"recode": {"C": "A"}}).estimate == pytest.approx(6 / 7)
    assert one(tmp_path, table, SPANS | {"rating": "none"}).estimate == pytest.approx(6 / 7)
    assert one(tmp_path, table, SPANS | {"missing": "C"}).estimate == pytest.approx(4 / 6)


WITH_TEXT = "item,rater,start,end,item_text\n1,x,0,2,abc\n"


@pytest.mark.parametrize(
    ("table", "dataset", "words"),
    [
        (HEAD + AGREED + "3,x,777,4,A\n", SPANS, "row 6: `end` is '4', which is before its"),
        (HEAD + AGREED + "3,x,one,4,A\n", SPANS, "row 6: 'one' is not a number"),
        (HEAD + AGREED + "3,x,0,inf,A\n", SPANS, "row 6: 'inf' is not a number"),
        (HEAD + AGREED + "3,x,0,,A\n", SPANS, "row 6: the region has no `end`"),
        (HEAD + AGREED + "3,x,0.5,4,A\n", SPANS, "row 6: '0.5' is no offset"),
        (HEAD + AGREED + "3,,0,4,A\n", SPANS, "is a rating with no rater"),
        (HEAD + AGREED, SPANS | {"categories": "A"}, "row 4: 'B' is not among the categories"),
        (WITH_TEXT + "1,y,0,4,\n", SPANS, "row 3: '4' is past the end of the text"),
        (WITH_TEXT + "1,y,0,2,a bc\n", SPANS, "row 3: the item's text is not the same"),
        (BOX + "1,x,0,0,-1,1,\n", BOXES, "row 4: '-1' is a negative width"),
        (POLYGON + '1,x,"[[0,0,1],[1,1,1]]"\n', POLYGONS, "row 4: '[[0,0,1],[1,1,1]]' is no list"),
        (POLYGON + '1,x,"0,0 1,1 2"\n', POLYGONS, "is no list of points"),
        (HEAD + AGREED, BOXES, "Name the columns of x, y, width, height as `geometry`"),
        (HEAD.replace("rating", "Label") + AGREED, SPANS, "has a column 'Label'"),
        (HEAD.replace("rater", "who") + AGREED, SPANS, "has no column 'rater'"),
        (HEAD + "1,x,0,4,\n", SPANS | {"rating": "rating"}, "No region has a label"),
        (HEAD + AGREED, SPANS | {"where": {"rating": "A"}}, "describes single regions"),
        (HEAD + AGREED, SPANS | {"geometry": {"item_text": "txt"}}, "has no column 'txt'"),
    ],
)
def test_faults_are_located(tmp_path, table, dataset, words):
    result = one(tmp_path, table, dataset)
    assert result.status == "error"
    assert words in said(result)


def test_a_column_that_differs_between_a_raters_regions_cannot_group(tmp_path):
    table = "item,rater,start,end,size\n1,x,0,4,small\n1,x,5,90,large\n1,y,0,4,small\n"
    assert "row 3: 'size' describes single regions" in said(one(tmp_path, table, SPANS, by="size"))


@pytest.mark.parametrize(("cell", "words"), [("A", "no list of regions"), ("[[4,0]]", "before")])
def test_a_faulty_known_answer_is_located(tmp_path, cell, words):
    table = f'item,rater,start,end,gold\n1,x,0,4,[]\n2,x,0,4,"{cell}"\n'
    message = said(one(tmp_path, table, SPANS | {"gold": "gold"}, "recall"))
    assert "row 3" in message
    assert words in message


@pytest.mark.parametrize(
    ("dataset", "check", "words"),
    [
        (SPANS, {"statistic": "krippendorff_alpha"}, "Use f1, dice, recall or precision"),
        (SPANS, {"statistic": "accuracy", "reference": "x"}, "Use f1, dice"),
        (SPANS, {"statistic": "dice", "iou": 0.5}, "not an option of dice"),
        ({}, {"statistic": "dice"}, "dice compares regions"),
        ({}, {"statistic": "f1", "label": "A", "iou": 0.5}, "`iou` compares regions"),
        ({"geometry": ["a", "b"]}, {}, "set `regions`"),
        (SPANS | {"layout": "wide"}, {}, "does not apply to the wide layout"),
        (SPANS | {"anonymous": True}, {}, "does not apply to regions"),
        (SPANS | {"duplicates": "mean"}, {}, "no mean"),
        (SPANS | {"geometry": ["a"]}, {}, "columns of start, end"),
        (SPANS | {"geometry": {"x": "a"}}, {}, "no part of spans"),
        (BOXES | {"geometry": ["xmin", "ymin", "xmax", "ymax"]}, {}, "looks like a corner"),
    ],
)
def test_what_has_no_meaning_is_refused(tmp_path, dataset, check, words):
    config = write_gate(tmp_path, HEAD + AGREED, dataset, **{"statistic": "f1"} | check)
    assert words in " ".join(map(str, reliability_checks.run(config).errors))
