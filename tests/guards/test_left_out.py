"""Under a manifest, nobody passes by leaving items out, and the re-label list names them."""

import csv

import pytest

import reliability_checks
from tests.cleaning.test_joins import label, table, write_items
from tests.command import gate, write_gate

ORDER = {"manifest": "order.csv", "gold": "truth", "allow": ["copied"]}
ALL, MOST = range(200), range(160)


def rated(items, *raters):
    return [(i, rater, label(i)) for i in items for rater in raters]


def crowd(items, each=2):
    return [(i, f"w{(i // 2 + n) % 5}", label(i)) for i in items for n in range(each)]


def pairs(items):
    return [(i, f"w{i // 2 % 3}{side}", label(i)) for i in items for side in "ab"]


def order(folder, known=lambda i: True):
    write_items(folder / "order.csv", ALL, truth=lambda i: label(i) if known(i) else "")


LEFT_OUT = {
    "crowd, gold": (crowd, {"reference": "gold", "per": "rater"}),
    "crowd, consensus": (crowd, {"per": "rater"}),
    "crowd, pairs": (pairs, {"per": "pair"}),
    "consensus": (lambda own: rated(own, *"abc"), {"reference": "consensus"}),
    "with the reference": (lambda own: rated(own, *"ab"), {"reference": "a"}),
    "beside the reference": (lambda own: rated(ALL, "a") + rated(own, "m"), {"reference": "a"}),
    "crowd, named": (
        lambda own: rated(ALL, "a") + crowd(own, 1),
        {"reference": "a", "per": "rater"},
    ),
    "members": (lambda own: rated(ALL, *"ab") + rated(own, "m"), {"reference": ["a", "b"]}),
    "candidate": (
        lambda own: rated(ALL, *"ab") + rated(own, "m"),
        {"reference": "gold", "candidates": ["m"]},
    ),
    "candidate's recall": (
        lambda own: rated(ALL, *"ab") + rated(own, "m"),
        {"reference": "consensus", "candidates": ["m"], "statistic": "recall", "label": "a"},
    ),
}


@pytest.mark.parametrize("case", LEFT_OUT)
def test_a_pass_must_survive_the_items_left_out(tmp_path, case):
    rows, check = LEFT_OUT[case]
    order(tmp_path)

    def reasons(items, least):
        content = table("item,rater,rating", rows(items))
        return {(r.status, r.reason) for r in gate(tmp_path, content, ORDER, **check, min=least)}

    assert reasons(MOST, 0.9) == {("fail", "unanswered")}
    assert reasons(ALL, 0.99) == reasons(range(198), 0.9) == {("pass", None)}


def test_nobody_owes_an_item_that_was_not_ordered(tmp_path):
    order(tmp_path)
    content = table("item,rater,rating", rated(range(300), "a") + rated(ALL, "m"))
    (result,) = gate(tmp_path, content, ORDER, reference="a", min=0.99)
    assert result.status == "pass"


def listed(folder, rows, **check):
    config = write_gate(folder, table("item,rater,rating", rows), ORDER, min=0.95, **check)
    report = reliability_checks.render(reliability_checks.run(config), "csv")
    return [(row["item"], row["ratings"]) for row in csv.DictReader(report.splitlines())]


@pytest.mark.parametrize("every", [2, 3])
def test_the_list_has_every_unanswered_item_whichever_have_gold(tmp_path, every):
    order(tmp_path, lambda i: i % every == 0)
    rows = [*rated(MOST, "m"), (160, "m", ""), (161, "m", "")]
    expected = [(str(i), "m: (no answer)") for i in range(160, 200)]
    assert listed(tmp_path, rows, statistic="accuracy") == expected


def test_the_list_names_no_item_of_an_audit_sample(tmp_path):
    order(tmp_path)
    found = listed(tmp_path, rated(MOST, "m"), statistic="accuracy")
    assert found == [("(every unanswered item)", "")]


def test_a_failing_rater_with_replicates_has_their_items_listed(tmp_path):
    order(tmp_path, lambda i: i % 3 == 0)
    rows = [(i, "m", label(i + (i < 50)), turn) for i in ALL for turn in (1, 2)]
    content, check = table("item,rater,rating,turn", rows), {"statistic": "accuracy", "min": 0.9}
    config = write_gate(tmp_path, content, ORDER | {"replicate": "turn"}, **check, per="rater")
    report = reliability_checks.render(reliability_checks.run(config), "csv")
    assert [row["item"] for row in csv.DictReader(report.splitlines())] == [*map(str, ALL)]


@pytest.mark.parametrize("versus", ["a", {"half": "0"}])
@pytest.mark.parametrize("dataset", [{}, {"cluster": "doc"}])
def test_a_lead_must_survive_the_items_left_out(tmp_path, versus, dataset):
    columns = {"truth": label, "half": lambda i: i // 2 % 2, "doc": lambda i: i // 8}
    write_items(tmp_path / "order.csv", ALL, **columns)
    content = table("item,rater,rating", rated(MOST, "a", "m"))
    check = {"statistic": "accuracy", "versus": versus}
    (held,) = gate(tmp_path, content, ORDER | dataset, **check, min=-0.1)
    (passed,) = gate(tmp_path, content, ORDER | dataset, **check, min=-0.3)
    assert (held.reason, passed.status) == ("unanswered", "pass")


def test_the_list_does_not_show_control_tasks_by_leaving_them_out(tmp_path):
    header = "ASSIGNMENT:task_id,ASSIGNMENT:worker_id,OUTPUT:x,GOLDEN:x"
    rows = [
        (i, who, label(i) * (i < 160 or who == "a"), label(i) * (i % 3 == 0))
        for i in ALL
        for who in "ab"
    ]
    config = write_gate(tmp_path, table(header, rows), {"format": "toloka"}, min=0.9)
    report = reliability_checks.render(reliability_checks.run(config), "csv")
    assert report.splitlines()[1:] == ["c,(every unanswered item),,,,1"]
