"""F1, Dice, recall and precision of regions equal their definitions, in every kind of check."""

import json
from random import Random

import pandas as pd
import polars as pl
import pytest

import reliability_checks
from benchmarks.coverage import regions as study
from benchmarks.coverage.study import simulate
from tests.command import gate, said, write_gate
from tests.regions.marking import HEADINGS, agreement, as_table, counts, marked, only

SPANS = {"regions": "spans"}
FOUND = marked(1, "spans", items=40)
TABLE = as_table(FOUND, "spans")


def keys(iou):
    return {"statistic": "f1", "iou": iou} if iou else {"statistic": "dice"}


@pytest.mark.parametrize("iou", [1, 0.5, 0.2, None])
@pytest.mark.parametrize("shape", HEADINGS)
def test_values_equal_their_definitions(tmp_path, shape, iou):
    found = marked(2, shape, care=0.4)
    (result,) = gate(tmp_path, as_table(found, shape), {"regions": shape}, min=0.99, **keys(iou))
    assert result.estimate == pytest.approx(agreement(found, iou), abs=1e-12)
    if iou:
        assert result.diagnosis.regions.overall.agreement == pytest.approx(result.estimate)


@pytest.mark.parametrize("iou", [0.5, None])
@pytest.mark.parametrize("shape", HEADINGS)
def test_order_names_shifts_and_units_change_nothing(tmp_path, shape, iou):
    found, rng = marked(3, shape), Random(0)
    unit = 1 if shape == "spans" else 1e-3

    def moved(place, by):
        if shape == "polygons":
            return tuple(((x + by) * unit, (y - by) * unit) for x, y in place[::-1])
        shifts = (by, by, 0, 0)[: len(place)]
        return tuple((each + shift) * unit for each, shift in zip(place, shifts, strict=True))

    changed = {}
    for item, ratings in found.items():
        by = rng.randint(0, 1000)
        changed[item[::-1]] = {
            "cab"["xyz".index(rater)]: {("ZY"[name == "B"], moved(p, by)) for name, p in own}
            for rater, own in ratings.items()
        }
    header, *rows = as_table(changed, shape).splitlines(keepends=True)
    rng.shuffle(rows)
    first, second = (
        gate(tmp_path, table, {"regions": shape}, min=0, **keys(iou))[0]
        for table in (as_table(found, shape), header + "".join(rows))
    )
    assert second.counts == first.counts
    figures = [(r.estimate, r.interval.lower, r.interval.upper) for r in (first, second)]
    assert figures[1] == pytest.approx(figures[0], abs=1e-9)


def test_many_overlapping_boxes_are_united(tmp_path):
    rng = Random(4)

    def boxes(count):
        return {("A", tuple(rng.randint(1, top) for top in (99, 99, 9, 9))) for _ in range(count)}

    found = {count: {"x": boxes(count), "y": boxes(count)} for count in (40, 150)}
    (result,) = gate(tmp_path, as_table(found, "boxes"), {"regions": "boxes"}, statistic="dice")
    assert result.estimate == pytest.approx(agreement(found, None))


@pytest.mark.parametrize("iou", [1, None])
def test_labels_pairs_and_groups(tmp_path, iou):
    def values(table=TABLE, **check):
        return [each.estimate for each in gate(tmp_path, table, SPANS, **keys(iou), **check)]

    by_label = [agreement(only(FOUND, label), iou) for label in "AB"]
    assert values(per="category") == pytest.approx(by_label)
    assert values(label="b") == pytest.approx(by_label[1:])
    pairs = [only(FOUND, raters=pair) for pair in ("xy", "xz", "yz")]
    assert values(per="pair") == pytest.approx([agreement(each, iou) for each in pairs])
    halves = [{k: v for k, v in FOUND.items() if len(k) == size} for size in (2, 3)]
    table = as_table(FOUND, "spans", half=lambda item, _: len(item))
    assert values(table, by="half") == pytest.approx([agreement(each, iou) for each in halves])


@pytest.mark.parametrize("per", ["category", "pair"])
def test_skipped_slices_are_judged_together(tmp_path, per):
    found = {item: {f"{r}{item[-1]}": v for r, v in own.items()} for item, own in FOUND.items()}
    least = 40 if per == "category" else 20
    check = {"statistic": "f1", "per": per, "skip_under": least}
    *skipped, joint = gate(tmp_path, as_table(found, "spans"), SPANS, **check)
    assert {each.status for each in skipped} == {"skip"}
    assert joint.estimate == pytest.approx(agreement(FOUND, 1), abs=0.02 if per == "pair" else 1e-9)


def known(item, _=None):
    return json.dumps([[*place, label] for label, place in FOUND[item]["x"]])


@pytest.mark.parametrize(("statistic", "side"), [("recall", 2), ("precision", 1)])
def test_gold_in_a_cell_or_a_file_equals_a_named_reference(tmp_path, statistic, side):
    sums = [
        [each / (len(ratings) - 1) for each in counts(ratings[rater], ratings["x"], 1)]
        for ratings in FOUND.values()
        for rater in ratings.keys() - {"x"}
    ]
    expected = sum(each[0] for each in sums) / sum(each[side] for each in sums)
    others, gold = only(FOUND, raters="yz"), SPANS | {"gold": "known"}
    pd.DataFrame({"item": [*FOUND], "known": map(known, FOUND)}).to_csv(tmp_path / "known.csv")
    results = [
        *gate(tmp_path, TABLE, SPANS, statistic=statistic, reference="x"),
        *gate(tmp_path, as_table(others, "spans", known=known), gold, statistic=statistic),
        *gate(
            tmp_path, as_table(others, "spans"), gold | {"join": "known.csv"}, statistic=statistic
        ),
    ]
    assert [each.estimate for each in results] == pytest.approx([expected] * 3)


def test_a_rater_is_held_against_each_of_the_others(tmp_path):
    result = gate(tmp_path, TABLE, SPANS, statistic="f1", per="rater")[0]
    sums = [
        [each / (len(ratings) - 1) for each in counts(ratings["x"], ratings[other], 1)]
        for ratings in FOUND.values()
        for other in ratings.keys() - {"x"}
    ]
    shared, own, others = map(sum, zip(*sums, strict=True))
    assert (result.slice, result.estimate) == (
        {"rater": "x"},
        pytest.approx(2 * shared / (own + others)),
    )


def test_versus_subtracts_and_clusters_widen(tmp_path):
    check = {"statistic": "f1", "reference": "x", "min": -1}
    first, second = gate(tmp_path, TABLE, SPANS, per="rater", **check)
    full = {item: ratings for item, ratings in FOUND.items() if "z" in ratings}
    table = as_table(full, "spans")
    (difference,) = gate(tmp_path, table, SPANS, candidates="y", versus="z", **check)
    own, rival = (agreement(only(full, raters=pair), 1) for pair in ("xy", "xz"))
    assert difference.estimate == pytest.approx(own - rival)
    assert (second.estimate, first.slice) == (pytest.approx(rival), {"rater": "y"})

    copies = {f"{item}/{n}": ratings for item, ratings in FOUND.items() for n in range(8)}
    table = as_table(copies, "spans", page=lambda item, _: item.split("/")[0])
    (plain,) = gate(tmp_path, table, SPANS, statistic="dice")
    (wide,) = gate(tmp_path, table, SPANS | {"cluster": "page"}, statistic="dice")
    assert plain.estimate - wide.interval.lower > 2 * (plain.estimate - plain.interval.lower)


def test_replicates_are_separate_ratings(tmp_path):
    two = only(FOUND, raters="xy")
    table = as_table(two, "spans", round=lambda _, rater: "xy".index(rater)).replace(",y,", ",x,")
    dataset = SPANS | {"replicate": "round"}
    (result,) = gate(tmp_path, table, dataset, statistic="f1", between="replicates")
    assert result.estimate == pytest.approx(agreement(two, 1))


@pytest.mark.parametrize("frame", [pd.read_csv, pl.read_csv, pl.scan_csv])
def test_frames_give_the_same(tmp_path, frame):
    write_gate(tmp_path, TABLE)
    value = reliability_checks.measure(frame(tmp_path / "ratings.csv"), "f1", regions="spans")
    assert float(value) == pytest.approx(agreement(FOUND, 1))


def test_ratings_of_different_items_show_what_chance_gives(tmp_path):
    same = {item: {rater: {("A", (0, 50 + item % 3))} for rater in "xy"} for item in range(30)}
    apart = {item: {rater: {("A", (item, item + 1))} for rater in "xy"} for item in range(30)}
    for found, expected in ((same, "1.00"), (apart, "0.00")):
        (result,) = gate(tmp_path, as_table(found, "spans"), SPANS, statistic="f1", iou=0.5)
        assert f"Ratings of different items score {expected}" in said(result)


def test_a_baseline_at_another_iou_is_refused(tmp_path):
    run = reliability_checks.run(write_gate(tmp_path, TABLE, SPANS, statistic="f1"))
    reliability_checks.write_report(run, tmp_path / "before.json")
    for iou, is_same in ((1, True), (0.5, False)):
        config = write_gate(tmp_path, TABLE, SPANS, statistic="f1", iou=iou)
        (result,) = reliability_checks.run(config, baseline=tmp_path / "before.json").checks
        assert (result.baseline is not None) == is_same == (result.status != "error")


@pytest.mark.parametrize("statistic", ["f1", "dice"])
def test_limits_cover_when_a_few_items_hold_most_regions(statistic):
    images = study.Images(statistic, "a few crowded items", "hard items", 0.15, 2, 1.0)
    misses = simulate(study.design("test", images, 50), 300).calibrated
    assert max(misses.lower, misses.upper) <= 0.04
