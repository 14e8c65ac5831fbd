"""Reports that may be sent to the raters."""

import re
from random import Random

import polars as pl
import pytest

import reliability_checks as rc
from tests.command import cli, write_gate
from tests.reports.page import Page, parsed

FORMATS = ("text", "html", "csv", "xml", "md")
GOLD = {"gold": "truth"}
WORKERS = {"statistic": "accuracy", "per": "rater", "min": 0.9}


def delivery(seed, right="a", wrong="zebra"):
    """The same ratings and the same figures, whichever items the seed gives known answers."""
    rng, lines = Random(seed), ["item,rater,rating,truth,batch"]
    for rater, mistakes in (("ann", 1), ("bo", 10)):
        given = right if rater == "ann" else right * 2
        answers = [wrong] * mistakes + [given] * (25 - mistakes) + [""] * 35
        rng.shuffle(answers)
        lines += [f"{rater}-{n},{rater},{given},{each},{rater}s" for n, each in enumerate(answers)]
    return "\n".join([*lines, "both,ann,1,,anns", "both,bo,2,,anns", ""])


def reports(folder, content, dataset=GOLD, reveal_gold=False, **check):
    run = rc.run(write_gate(folder, content, dataset, **check))
    texts = (rc.render(run, each, reveal_gold=reveal_gold) for each in FORMATS)
    return re.sub(r"[0-9a-f]{64}|\d\d:\d\d:\d\d", "", "\n".join(texts))


@pytest.mark.parametrize(
    ("check", "labels"),
    [
        (WORKERS, ("a", "zebra")),
        ({"statistic": "accuracy", "min": 0.9, "by": "batch"}, ("a", "zebra")),
        ({"statistic": "accuracy", "min": 0.9, "by": "item"}, ("a", "zebra")),
        ({"statistic": "cohen_kappa", "reference": "gold", "min": 0.9}, ("a", "zebra")),
        ({"statistic": "lin_ccc", "reference": "gold"}, ("3", "7777")),
    ],
)
def test_reports_are_the_same_whichever_items_have_known_answers(tmp_path, check, labels):
    first, second = (reports(tmp_path, delivery(seed, *labels), **check) for seed in (1, 2))
    assert "FAIL" in first
    assert first == second
    assert labels[1] not in first
    first, second = (reports(tmp_path, delivery(n, *labels), GOLD, True, **check) for n in (1, 2))
    assert first != second


def test_the_rework_list_is_the_disputed_items_and_all_of_a_failing_raters(tmp_path):
    run = rc.run(write_gate(tmp_path, delivery(1), GOLD, **WORKERS))
    rows = parsed(rc.render(run, "csv"))
    assert [row["item"] for row in rows] == ["both", *(f"bo-{n}" for n in range(60))]
    assert [row["disagreement"] for row in rows[:2]] == ["1.000", ""]


def test_a_rater_with_too_few_known_answers_is_given_no_rework(tmp_path):
    run = rc.run(write_gate(tmp_path, delivery(1), GOLD, **WORKERS, min_items=30))
    assert (run.status, parsed(rc.render(run, "csv"))) == ("fail", [])


def test_no_item_of_an_audit_sample_is_named_by_any_check(tmp_path):
    rows = (f"secret{n},{'ab'[n % 2]},{'ab'[n % 2]},{'ab'[n % 3 > 0]}\n" for n in range(40))
    (tmp_path / "audit.csv").write_text("item,truth,ann,bo\n" + "".join(rows))
    checks = [{"name": "w"} | WORKERS, {"name": "k", "statistic": "cohen_kappa", "min": 0.6}]
    dataset = {"path": str(tmp_path / "audit.csv"), "layout": "wide"} | GOLD
    run = rc.run({"datasets": {"d": dataset}, "checks": checks})
    assert [each.status for each in run.checks] == ["pass", "fail", "fail"]
    assert not any("secret" in rc.render(run, each) for each in FORMATS)
    (row,) = parsed(rc.render(run, "csv"))
    assert (row["item"], row["slice"]) == ("(every item)", "rater=bo")


@pytest.mark.parametrize(
    ("more", "dataset", "check"),
    [
        ("", {"categories": ["a", "aa", 1, 2]}, WORKERS),
        ("zebra,ann,a,a,x\nzebra,bo,a,b,x\n", {}, WORKERS),
        ("", {}, WORKERS | {"by": "truth"}),
        ("", {}, WORKERS | {"where": {"truth": "zebra"}}),
        ("both2,ann,a,,x\nboth2,bo,b,,x\n", {"categories": ["a", "aa", "b", 1, 2]}, {}),
    ],
    ids=["invalid answer", "two answers", "by", "where", "in a diagnosis"],
)
def test_errors_slices_and_the_config_give_nothing_away(tmp_path, more, dataset, check):
    content, dataset = delivery(1) + more, GOLD | dataset
    check = {"min_items": 2} | check
    assert "zebra" not in reports(tmp_path, content, dataset, **check)
    assert "zebra" in reports(tmp_path, content, dataset, reveal_gold=True, **check)


def test_a_lazy_frames_merged_items_are_not_named(tmp_path):
    (tmp_path / "ratings.csv").write_text(delivery(1))
    config = {"datasets": {"d": GOLD}, "checks": [{"name": "c"} | WORKERS]}
    run = rc.run(config, {"d": pl.scan_csv(tmp_path / "ratings.csv", infer_schema=False)})
    assert [row["item"] for row in parsed(rc.render(run, "csv"))] == ["(every item)"]


def test_a_faulty_file_of_known_answers_is_not_quoted(tmp_path):
    content = "item,r1,r2\n" + "".join(f"i{n},{n % 2},{n % 3 % 2}\n" for n in range(30))
    dataset = GOLD | {"layout": "wide", "join": ["gold.csv"]}
    for known in ("zebra,1\n", "i1,1\nzebra,1\n", "i1,1\nzebra,0\nzebra,1\n"):
        (tmp_path / "gold.csv").write_text(f"item,truth\n{known}")
        assert "zebra" not in reports(tmp_path, content, dataset)
        assert "zebra" in reports(tmp_path, content, dataset, reveal_gold=True)


def test_large_groups_keep_their_names_and_other_checks_their_details(tmp_path):
    assert "batch=bos" in reports(tmp_path, delivery(1), statistic="accuracy", by="batch", min=0.9)
    content = delivery(1) + "other,ann,2,,x\nother,bo,2,,x\n"
    text = reports(tmp_path, content, min_items=2)
    assert "Confusion matrix" in text
    assert "disputed item, 'both'" in text


def test_a_held_pass_says_why_without_singling_out_an_item(tmp_path):
    content = delivery(1) + "".join(f"secret{n},ann,,a,x\n" for n in range(9))
    text = reports(tmp_path, content, statistic="accuracy", raters=["ann"], min=0.9)
    assert text.count("The pass is held.") >= 4
    assert "9 of 70 ratings are blank, skipped, invalid or absent." in text
    # Only the re-label list names them, as it would if none of them had a known answer.
    assert text.count("secret") == text.count(",ann: (no answer),") == 9


def test_the_owners_page_warns_and_sets_the_ratings_against_the_known_answers(tmp_path):
    run = rc.run(write_gate(tmp_path, delivery(1), GOLD, statistic="accuracy", min=0.9))
    page = Page(rc.render(run, "html", reveal_gold=True))
    assert "Do not send this report" in page.text
    assert "a aa zebra a 24 · 1 aa · 15 10 zebra · · ·" in page.text


@pytest.mark.parametrize("flags", [(), ("--reveal-gold",)])
def test_only_the_terminal_and_json_show_them_unless_asked(tmp_path, flags):
    config = write_gate(tmp_path, delivery(1), GOLD | {"categories": ["a", "aa", 1, 2]}, **WORKERS)
    files = [f"r.{each}" for each in ("json", "txt", "html", "xml", "md")]
    env = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": "summary"}
    done = cli("run", config, *(f"--report={f}" for f in files), *flags, cwd=tmp_path, env=env)
    whole, *sent = ((tmp_path / each).read_text("utf-8") for each in (*files, "summary"))
    assert "zebra" in done.stdout
    assert "zebra" in whole
    assert {"zebra" in each for each in (*sent, done.stderr)} == {bool(flags)}


def test_items_that_versus_chooses_by_their_known_answers_are_not_named(tmp_path):
    given = {"x": "aabb" * 10, "y": "abab" * 10}
    rows = [
        f"{truth}-case{n},{rater},{labels[n]},{truth}\n"
        for truth in ("a", "b", "")
        for rater, labels in given.items()
        for n in range(40)
    ]
    check = {"versus": {"truth": "a"}, "min": 0.1}
    content = "item,rater,rating,truth\n" + "".join(rows)
    assert "-case" not in reports(tmp_path, content, **check)
    assert "-case" in reports(tmp_path, content, reveal_gold=True, **check)


def test_a_list_that_lacks_the_control_tasks_would_give_them_away(tmp_path):
    lines = ["INPUT:text\tOUTPUT:label\tGOLDEN:label\tASSIGNMENT:worker_id"]
    for item in range(40):
        for worker, label in (("x", "ab"[item % 2]), ("y", "ab"[item % 4 < 2])):
            lines.append(f"task{item}\t{label}\t{'a' * (item < 8)}\t{worker}")
    run = rc.run(write_gate(tmp_path, "\n".join(lines), {"format": "toloka"}))
    assert run.checks[0].reason == "below_min"
    assert "task11" in rc.render(run, "csv", reveal_gold=True)
    assert not any("task1" in rc.render(run, format) for format in ("csv", "html", "md"))
