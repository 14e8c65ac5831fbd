"""What `init` makes of exports and tables of regions."""

import json

import pytest

import reliability_checks
from reliability_checks.errors import DataError
from reliability_checks.init.choice import Undecided, find_datasets
from reliability_checks.init.reading import Flags
from reliability_checks.init.starter_config import config_text, summary_text
from tests.sources.region_exports import (
    SPAN_EXPORTS,
    as_label_studio,
    as_table,
    checked,
    coco,
    drawn,
    save,
    simulated_spans,
    task,
)

TOKENS, MARKED = simulated_spans(4, items=30)


def proposed(folder, files, path, **flags):
    """The proposals, and the results of the config that holds them."""
    save(folder, files)
    proposals = find_datasets([path], folder, Flags(**flags))
    assert "Statistic" in summary_text(proposals, [])
    (folder / "gate.yaml").write_text(config_text(proposals, None), encoding="utf-8")
    results = reliability_checks.run(folder / "gate.yaml").checks
    assert all(each.estimate is not None for each in results)
    return proposals, results


def table(header, place):
    rows = [
        f"doc{item},{rater},{place(first, stop)},{label}\n"
        for (item, rater), spans in MARKED.items()
        for first, stop, label in spans
    ]
    return {"t.csv": f"image,annotator,{header},class\n" + "".join(rows)}


@pytest.mark.parametrize("export", [as_table, *SPAN_EXPORTS])
def test_spans_are_recognised(tmp_path, export):
    files, dataset = export(TOKENS, MARKED)
    _, (result,) = proposed(tmp_path, files, dataset["path"])
    assert result.estimate == pytest.approx(checked(tmp_path, *as_table(TOKENS, MARKED)).estimate)


@pytest.mark.parametrize(
    ("header", "place", "regions", "far"),
    [
        ("x_min,y_min,x_max,y_max", lambda a, b: f"{a},1,{b},5", "boxes", "x2"),
        ("left,top,width,height", lambda a, b: f"{a},1,{b - a},5", "boxes", "width"),
        ("onset,offset", lambda a, b: f"{a}.5,{b}.5", "segments", "end"),
        ("polygon", lambda a, b: f'"[[{a},0],[{b},0],[{b},3]]"', "polygons", "points"),
    ],
)
def test_a_table_is_known_by_its_headings(tmp_path, header, place, regions, far):
    ((proposal,), _) = proposed(tmp_path, table(header, place), "t.csv")
    assert (proposal.dataset["regions"], proposal.dataset["rating"]) == (regions, "class")
    assert far in proposal.dataset["geometry"]


def test_other_headings_can_be_named(tmp_path):
    files = table("a,b", lambda a, b: f"{a},{b}")
    with pytest.raises(DataError, match="geometry="):
        proposed(tmp_path, files, "t.csv", keys={"regions": "spans"})
    _, (result,) = proposed(
        tmp_path, files, "t.csv", keys={"regions": "spans", "geometry": [*"ab"]}
    )
    assert result.check.statistic == "f1"


@pytest.mark.parametrize("times", ["{item},{item}9", "{at},{at}9"], ids=["given", "hours of work"])
def test_a_start_and_an_end_beside_labels_need_not_be_regions(tmp_path, times):
    rows = [
        f"{item},{rater},{times.format(item=item, at=at)},{'ab'[(item + (at % 7 == 0)) % 2]}\n"
        for at, (item, rater) in enumerate(MARKED)
    ]
    files = {"t.csv": "item,rater,start_time,end_time,label\n" + "".join(rows)}
    proposals, _ = proposed(tmp_path, files, "t.csv")
    assert [each.check["statistic"] for each in proposals] == ["fleiss_kappa"]


@pytest.mark.parametrize(
    ("outline", "regions"),
    [
        ([], "boxes"),
        ([[0, 0, 4, 0, 4, 4, 0, 4]], "boxes"),
        ([[0, 0, 4, 0, 4, 4, 2, 5, 1, 5, 0, 4]], "polygons"),
    ],
)
def test_coco_is_read_by_its_outlines_if_it_has_any(tmp_path, outline, regions):
    own = {"bbox": [0, 0, 4, 4], "segmentation": outline}
    files = {"x.json": coco([(0, own), (1, own)]), "y.json": coco([(0, own)])}
    ((proposal,), _) = proposed(tmp_path, files, "*.json")
    assert (proposal.dataset["format"], proposal.dataset["regions"]) == ("coco", regions)


def test_label_studio_gets_a_check_for_each_control_that_can_be_compared(tmp_path):
    brush = drawn("brushlabels", "paint", rle=[0], brushlabels=["a"])
    tasks = json.loads(as_label_studio(TOKENS, MARKED)[0]["e.json"])
    for each in tasks:
        for annotation in each["annotations"]:
            annotation["result"] += [
                drawn("choices", "tone", choices=["ab"[each["id"] % 2]]),
                brush,
            ]
    files = {"e.json": json.dumps(tasks)}
    for rating, statistics in [
        ((), ["f1", "fleiss_kappa"]),
        (("label",), ["f1"]),
        (("tone",), ["fleiss_kappa"]),
    ]:
        proposals, _ = proposed(tmp_path, files, "e.json", rating=rating)
        assert [each.check["statistic"] for each in proposals] == statistics
        assert ("brush masks cannot" in config_text(proposals, None)) == (not rating)
    with pytest.raises(DataError, match="brush masks"):
        proposed(tmp_path, {"e.json": json.dumps([task(1, [brush], [brush])])}, "e.json")


def test_it_asks_about_a_second_submission(tmp_path):
    tasks = json.loads(as_label_studio(TOKENS, MARKED)[0]["e.json"])
    tasks[0]["annotations"][1]["completed_by"] = 1
    with pytest.raises(Undecided) as asked:
        proposed(tmp_path, {"e.json": json.dumps(tasks)}, "e.json")
    assert [each.flags.keys["duplicates"] for each in asked.value.options] == ["last", "union"]
