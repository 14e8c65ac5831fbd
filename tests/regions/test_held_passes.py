"""The guards hold a pass on regions as they do one on labels."""

import json

import pytest

from tests.command import gate
from tests.regions.marking import as_table, marked, only

SPANS = {"regions": "spans"}
GOOD = marked(5, "spans", items=100, care=0.97)


def verdict(folder, table, dataset=None, **check):
    result = gate(folder, table, SPANS | (dataset or {}), **{"statistic": "f1"} | check)[0]
    return result.status, result.reason


def skipping(rater, items):
    return "".join(f"s{n},x,A,0,4\ns{n},{rater},SKIP,,\n" for n in range(items))


@pytest.mark.parametrize(
    "check",
    [
        {},
        {"per": "category"},
        {"statistic": "dice"},
        {"statistic": "precision", "reference": "x"},
        {"statistic": "recall", "reference": "x", "label": "A"},
    ],
)
def test_skipped_items_count_as_guesses(tmp_path, check):
    table, dataset = as_table(GOOD, "spans"), {"missing": "SKIP"}
    assert verdict(tmp_path, table + skipping("y", 2), dataset, min=0.7, **check)[0] == "pass"
    held = verdict(tmp_path, table + skipping("y", 150), dataset, min=0.7, **check)
    assert held == ("fail", "unanswered")


def test_a_rating_with_an_invalid_region_is_unanswered(tmp_path):
    table = as_table(GOOD, "spans") + "".join(f"i{n},y,A,9,2\n" for n in range(70))
    assert verdict(tmp_path, table, {"invalid": "drop"}, min=0.7) == ("fail", "unanswered")


def test_undelivered_items_are_wrong_against_gold(tmp_path):
    known = {item: [[*p, name] for name, p in own["x"]] for item, own in GOOD.items()}
    rows = [f"{item}\t{json.dumps(regions)}\n" for item, regions in known.items()]
    (tmp_path / "order.tsv").write_text("item\tknown\n" + "".join(rows))
    dataset, found = {"manifest": "order.tsv", "gold": "known"}, [*only(GOOD, raters="y").items()]
    whole, half = (as_table(dict(found[:size]), "spans") for size in (100, 50))
    assert verdict(tmp_path, whole, dataset, statistic="recall", min=0.7)[0] == "pass"
    assert verdict(tmp_path, half, dataset, statistic="recall", min=0.7) == ("fail", "unanswered")


@pytest.mark.parametrize("raters", ["xy", "xyz"])
def test_a_copy_cannot_make_a_pass(tmp_path, raters):
    found = marked(6, "spans", items=250, raters=raters, care=0.5)
    honest = marked(6, "spans", items=250, raters=raters, care=0.95)
    copied = {item: own | {"y": own["x"]} for item, own in found.items()}
    assert verdict(tmp_path, as_table(honest, "spans"), min=0.5)[0] == "pass"
    assert verdict(tmp_path, as_table(copied, "spans"), min=0.5) == ("error", "copied")


@pytest.mark.parametrize("raters", ["xy", "xyz"])
@pytest.mark.parametrize(
    ("items", "regions", "slips", "reason"),
    [(8, 30, 0, "copied"), (40, 5, 0, "copied"), (8, 30, 4, None), (40, 3, 0, None)],
)
def test_raters_who_never_differ_are_held_by_their_regions_not_their_items(
    tmp_path, raters, items, regions, slips, reason
):
    spans = [{("A", (n + 9 * at, n + 9 * at + 4)) for at in range(regions)} for n in range(items)]
    found = {n: dict.fromkeys(raters, own) for n, own in enumerate(spans)}
    for n in range(slips):
        found[n]["x"] = set(sorted(spans[n])[1:])
    status, why = verdict(tmp_path, as_table(found, "spans"), min=0.8)
    assert (status, why if status != "pass" else None) == ("error" if reason else "pass", reason)


def test_two_of_three_who_never_differ_on_many_regions_are_one_rater(tmp_path):
    def own(n, label="A"):
        return {(label if at < 1 else "A", (n + 9 * at, n + 9 * at + 4)) for at in range(8)}

    found = {n: {"x": own(n), "y": own(n), "z": own(n, "B" if n < 2 else "A")} for n in range(30)}
    assert verdict(tmp_path, as_table(found, "spans"), min=0.993) == ("error", "copied")
    assert verdict(tmp_path, as_table(found, "spans"), min=0.9)[0] == "pass"


@pytest.mark.parametrize(("jitter", "expected"), [(0.01, ("pass", None)), (0, ("error", "copied"))])
def test_two_hands_never_draw_the_very_same_fractions(tmp_path, jitter, expected):
    found = {
        n: {"x": {("A", (n + 0.37, 0, 9, 9))}, "y": {("A", (n + 0.37 + jitter, 0, 9, 9))}}
        for n in range(40)
    }
    status, reason = verdict(tmp_path, as_table(found, "boxes"), {"regions": "boxes"})
    assert (status, reason if status != "pass" else None) == expected


def test_redoing_only_the_disputed_items_cannot_make_a_pass(tmp_path):
    found = marked(7, "spans", items=50, raters="xy", care=0.8)
    again = {item: {"y": own["x"]} for item, own in found.items() if own["x"] != own["y"]}
    first = as_table(found, "spans", submission=lambda *_: 1)
    second = as_table(again, "spans", submission=lambda *_: 2).partition("\n")[2]
    assert verdict(tmp_path, first + second, {"duplicates": "last"}, min=0.9) == ("error", "redone")
