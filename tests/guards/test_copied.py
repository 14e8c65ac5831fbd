import tracemalloc

import numpy as np
import pytest

import reliability_checks
from benchmarks.copies import COPIES, HONEST, changed, is_suspected
from benchmarks.crowds import labelled, scored
from benchmarks.diagnosis import kind_for
from reliability_checks.guards.copied import copied_pairs
from reliability_checks.kinds.labels import Labels
from tests.builders import from_long, from_wide
from tests.command import gate, said, wide, write_gate

WIDE = {"layout": "wide"}
FLAWLESS = "a,a*170 b,b*170 c,c*160"
# The first two raters are identical, and the third has a kappa of 0.38 with them.
ONE_COPY = "a,a,a*60 b,b,b*60 c,c,c*60 a,a,b*21 b,b,c*21 c,c,a*21 a,a,c*21 b,b,a*21 c,c,b*21"


def copies(crowd):
    ratings = crowd.ratings()
    return copied_pairs(ratings, kind_for(ratings))


def as_file(crowd):
    return wide(" ".join(",".join(map(str, row)) for row in crowd.value.tolist()))


@pytest.mark.parametrize(
    ("items", "raters", "each"), [(300, 3, 3), (200, 5, 5), (3000, 60, 5), (300, 200, 200)]
)
def test_a_copy_is_found(items, raters, each):
    found = copies(labelled(0, items, raters, each).copy(1, 2))
    assert [pair.raters for pair in found] == [("r1", "r2")]


@pytest.mark.parametrize(
    "design", ["5 raters, 3% changed", "5 raters, 30% hard items, 3% changed", "5 raters, 2 labels"]
)
def test_changing_a_few_answers_does_not_hide_a_copy(design):
    assert all(is_suspected(COPIES[design](seed, 1000)) for seed in range(5))


def test_a_changed_copy_is_found_among_hundreds_of_raters_to_an_item():
    assert [pair.raters for pair in copies(changed(labelled(0, 400, 200), 0.03))] == [("r0", "r1")]


@pytest.mark.parametrize("design", HONEST)
def test_honest_raters_are_left_alone(design):
    sizes = (50, 300, 2000)
    assert not any(is_suspected(HONEST[design](seed, n)) for seed in range(3) for n in sizes)


def test_a_pair_from_the_sample_is_counted_on_every_item():
    crowd = labelled(0, 100_000, 200, 5).copy(7, 9, share=0.95)
    both = crowd.of(7).any(axis=1)
    identical = crowd.value[crowd.of(7)] == crowd.value[crowd.of(9) & both[:, None]]
    (pair,) = copies(crowd)
    assert (pair.items, pair.identical) == (both.sum(), identical.sum())
    assert f"{pair.identical:,} of {pair.items:,} shared items" in pair.sentence


def test_a_few_identical_measurements_are_enough():
    (pair,) = copies(scored(0, 40, 2).copy(0, 1))
    assert pair.others_agreement is None and "all 40 shared items." in pair.sentence
    assert not copies(scored(0, 40, 2).likert().copy(0, 1))


@pytest.mark.parametrize("items", [400, 40_000])
def test_frequencies_count_as_items(items):
    rows = changed(labelled(0, items, 7), 0.02).value
    patterns, frequency = np.unique(rows, axis=0, return_counts=True)
    (pair,) = copied_pairs(from_wide(patterns.tolist(), frequency=frequency), Labels("nominal"))
    assert (pair.items, pair.identical) == (items, (rows[:, 0] == rows[:, 1]).sum())


def test_an_item_that_everyone_rated_takes_little_memory():
    crowd = labelled(0, 20_000, 5000, 5).copy(1, 2)
    item = np.append(np.zeros(5000), np.arange(1, 20_001).repeat(5))
    rater, value = np.append(np.arange(5000), crowd.rater), np.append(np.zeros(5000), crowd.value)
    ratings = from_long(item, rater, value.tolist())
    tracemalloc.start()
    copied_pairs(ratings, Labels("nominal"))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 50e6


def test_a_pass_that_rests_on_a_copy_is_held(tmp_path):
    (result,) = gate(tmp_path, wide(ONE_COPY), WIDE, statistic="fleiss_kappa", min=0.5)
    assert (result.status, result.reason) == ("error", "copied")
    assert result.estimate == pytest.approx(10 / 17)
    assert "With the copies counted as one rater the result would be 0.382" in said(result)
    assert said(result).count("'r1' and 'r2' gave identical ratings to all 306 shared items") == 1
    assert "`allow: [copied]`" in said(result)


@pytest.mark.parametrize(("least", "status"), [(0.3, "pass"), (0.9, "fail")])
def test_a_copy_that_decides_nothing_is_only_mentioned(tmp_path, least, status):
    (result,) = gate(tmp_path, wide(ONE_COPY), WIDE, statistic="fleiss_kappa", min=least)
    assert result.status == status and "identical ratings" in said(result)
    assert [pair.raters for pair in result.copied] == [("r1", "r2")]


def test_someone_who_has_looked_can_allow_it(tmp_path):
    (result,) = gate(tmp_path, wide(FLAWLESS), WIDE | {"allow": ["copied"]})
    assert (result.status, result.copied) == ("pass", ())


def test_a_ring_of_copies_counts_once(tmp_path):
    crowd = labelled(0, 600, 12)
    for copier in range(1, 9):
        changed(crowd, 0.005, copier=copier)
    (result,) = gate(tmp_path, as_file(crowd), WIDE, statistic="fleiss_kappa", min=0.67)
    crowd.value = crowd.value[:, [0, 9, 10, 11]]
    (honest,) = gate(tmp_path, as_file(crowd), WIDE, statistic="fleiss_kappa", min=0.67)
    assert (result.reason, len(result.copied)) == ("copied", 8)
    assert f"would be {honest.estimate:.3f}" in said(result)


@pytest.mark.parametrize(
    ("keys", "statuses"),
    [
        ({"per": "pair"}, ["error", "pass", "pass"]),
        ({"per": "rater", "reference": "r3"}, ["pass", "pass"]),
        ({"per": "rater", "reference": "r2"}, ["error", "pass"]),
        ({"per": "rater"}, ["pass", "pass", "pass"]),
        ({"per": "rater", "min": 0.5}, ["error", "error", "fail"]),
        ({"reference": "consensus", "candidates": ["r2"], "min": 0.5}, ["error"]),
    ],
)
def test_only_the_slices_that_rest_on_the_copy_are_held(tmp_path, keys, statuses):
    results = gate(tmp_path, wide(ONE_COPY), WIDE, **{"min": 0.3} | keys)
    assert [each.status for each in results] == statuses


@pytest.mark.parametrize(
    ("rows", "reason"),
    [
        (FLAWLESS, "copied"),
        ("a,a*150 b,b*150", "copied"),
        ("a,a*149 b,b*149", None),
        (f"{FLAWLESS} a,b", None),
        ("ok,ok*490 bad,bad*10", None),
    ],
)
def test_two_raters_who_never_differ(tmp_path, rows, reason):
    (result,) = gate(tmp_path, wide(rows), WIDE)
    assert (result.status, result.reason) == ("error" if reason else "pass", reason)


@pytest.mark.parametrize("anonymous", [False, True])
def test_a_crowd_that_never_differs_is_held_whoever_rated(tmp_path, anonymous):
    rows = (f"{n // 2},w{n},{'abc'[n // 2 % 3]}\n" for n in range(600))
    content, keys = "item,rater,rating\n" + "".join(rows), {"anonymous": anonymous}
    (result,) = gate(tmp_path, content, keys, statistic="fleiss_kappa")
    assert result.reason == "copied" and "any of 300 shared items" in said(result)


def test_flawless_work_against_gold_is_no_copy(tmp_path):
    content = wide("a,a,a*170 b,b,b*170 c,c,c*160")
    (result,) = gate(tmp_path, content, WIDE | {"gold": "r3"}, reference="gold")
    assert (result.status, result.copied) == ("pass", ())


def test_one_file_under_two_names_is_held(tmp_path):
    content, dataset = "item,rating\n1,a\n2,b\n3,a\n4,b\n", {"path": "*.csv", "rater_from": "file"}
    for name in ("ann", "bob"):
        (tmp_path / f"{name}.csv").write_text(content)
    (result,) = gate(tmp_path, None, dataset)
    assert result.reason == "copied" and "files of 'ann' and 'bob' are the same" in said(result)
    (tmp_path / "bob.csv").write_text("item,rating\n2,b\n1,a\n3,a\n4,b\n")
    assert gate(tmp_path, None, dataset)[0].status == "pass"


def test_a_lazy_frame_is_held_as_its_file_is(tmp_path):
    polars = pytest.importorskip("polars")
    content = as_file(changed(labelled(0, 30_000, 5), 0.02))
    config = write_gate(tmp_path, content, WIDE, statistic="fleiss_kappa", min=0.6)
    frame = polars.scan_csv(tmp_path / "ratings.csv")
    (lazy,), (plain,) = (
        reliability_checks.run(config, data=each).checks for each in ({"d": frame}, None)
    )
    assert lazy.account.inputs[0].patterns < 3200
    assert (lazy.reason, lazy.messages[0]) == ("copied", plain.messages[0])
    assert lazy.copied[0].identical == plain.copied[0].identical
