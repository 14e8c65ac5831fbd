import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.crowds import RARE, labelled, scored
from reliability_checks.diagnosis.diagnose import diagnose
from reliability_checks.diagnosis.items import disputed_codes
from reliability_checks.frozen import asdict
from reliability_checks.guards.copied import copied_pairs
from reliability_checks.kinds.resolve import KINDS
from reliability_checks.stats.catalog import METRICS
from tests.builders import SHROUT_FLEISS, compute, from_long, from_wide


def kind_with(metric):
    name = next((name for name, metrics in METRICS.items() if metric in metrics), "labels")
    return KINDS[name](metric)


def diagnosed(ratings, level="nominal", **keys):
    return diagnose(ratings, kind_with(level), refit=lambda _: None, **keys)


def faults(crowd, level="nominal", **keys):
    suspects = diagnosed(crowd.ratings(), level, **keys).raters.suspects
    return {suspect.rater: suspect.fault for suspect in suspects}


@pytest.mark.parametrize("each", [2, 5])
@pytest.mark.parametrize("seed", range(5))
def test_three_bad_raters_of_sixty_are_named_and_nobody_else(seed, each):
    crowd = labelled(seed, 12_000 // each, 60, each, hard=0.2).guess(7).repeat(8).swap(9)
    assert faults(crowd) == {"r7": "random", "r8": "near_constant", "r9": "swapped"}


@pytest.mark.parametrize("level", ["interval", "ordinal", "linear"])
def test_faults_of_scores(level):
    crowd = scored(0, 1800, 60, 5).guess(0).repeat(1).shift(2, -2).shift(3, 2)
    crowd.value[crowd.of(4)] *= -1
    crowd.value[crowd.of(5)] = crowd.rng.normal(0, 0.05, crowd.of(5).sum())
    expected = ["random", "near_constant", "harsh", "lenient", "swapped", "near_constant"]
    assert faults(crowd, level) == {f"r{n}": fault for n, fault in enumerate(expected)}


def test_faults_of_amounts():
    crowd = scored(0, 1800, 60, 5).guess(0).shift(1, -2).shift(2, 2)
    crowd.value[crowd.of(3)] *= -1
    crowd.value = np.exp(crowd.value / 2)
    assert faults(crowd, "ratio") == {
        "r0": "random",
        "r1": "harsh",
        "r2": "lenient",
        "r3": "swapped",
    }


def test_confusing_labels_that_the_weights_call_alike_is_not_blamed():
    a_is_like_b = ((0, 0.02, 1, 1), (0.02, 0, 1, 1), (1, 1, 0, 1), (1, 1, 1, 0))
    crowd = labelled(0, 600, 5, shares=(0.3, 0.3, 0.2, 0.2), skill=(0.9, 0.9)).swap(0).guess(1)
    assert faults(crowd) == {"r0": "swapped", "r1": "random"}
    assert faults(crowd, a_is_like_b) == {"r1": "random"}

    ratings = from_wide(["aa", "bb", "cc", "dd", "ab", "cd"], frequency=[20, 20, 20, 20, 40, 10])
    plain, weighted = diagnosed(ratings), diagnosed(ratings, a_is_like_b)
    assert (plain.labels.confused[0].labels, plain.items.to_redo) == (("a", "b"), 50)
    assert (weighted.labels.confused[0].labels, weighted.items.to_redo) == (("c", "d"), 10)
    assert weighted.labels.confused[0].share == pytest.approx(10 / (10 + 40 * 0.02))
    assert {each.label for each in weighted.labels.least_reliable[:2]} == {"c", "d"}
    assert list(disputed_codes(ratings, kind_with(a_is_like_b))[0]) == [5]


@pytest.mark.parametrize(
    ("metric", "rows", "worst"),
    [
        ("linear", [[1, 1, 1, 5], [1, 2, 4, 4.5]], "i2"),
        ("quadratic", [[1, 1, 1, 5], [1, 2, 4, 4.5]], "i1"),
        ("ratio", [[1, 1, 1, 5000], [1, 1, 9, 9], [1, 4, 20, 90]], "i3"),
    ],
)
def test_items_are_ranked_by_the_distance_of_the_check(metric, rows, worst):
    agreed = [[n] * 4 for n in range(1, 6)] * 4
    assert diagnosed(from_wide(rows + agreed), metric).items.most_disputed[0].item == worst


def test_a_value_that_the_statistic_never_saw_is_no_obstacle():
    ratings = from_wide([[-1, None], [1, 9], [2, 2], [5, 5], [7, 7]])
    assert diagnosed(ratings, "ratio").items.most_disputed[0].item == "i2"
    assert list(disputed_codes(ratings, kind_with("ratio"))[0]) == [1]


def test_sound_crowds_have_no_suspects():
    for seed in range(15):
        assert not faults(labelled(seed, 400, 60, 3, hard=0.3, uneven=True))
        assert not faults(labelled(seed, 400, 20, 4, shares=RARE))
        assert not faults(scored(seed, 200, 20, 4).likert(), "interval")
        assert not faults(scored(seed, 1200, 60, 5).likert(), "linear")


def test_a_rater_who_was_given_the_hard_items_is_not_blamed():
    crowd = labelled(0, 3000, 30, 4)
    hard = crowd.of(0).any(axis=1)
    crowd.value[hard] = crowd.rng.integers(5, size=(hard.sum(), 4))
    assert not faults(crowd)


def test_a_careful_rater_of_a_rare_label_is_not_near_constant():
    crowd = labelled(0, 2000, 5, shares=(0.98, 0.02))
    for rater in range(5):
        crowd.excel(rater, 0.85 if rater else 1)
    assert not faults(crowd)


def test_guessers_do_not_make_sound_raters_of_a_rare_label_look_constant():
    crowd = labelled(0, 600, 4, shares=(0.95, 0.05), skill=(0.9, 0.9)).guess(0).guess(1)
    assert set(faults(crowd)) == {"r0", "r1"}


def test_constant_raters_who_outnumber_a_sound_one_do_not_frame_them():
    crowd = labelled(0, 300, 7).repeat(0).repeat(1).repeat(2).repeat(3)
    assert faults(crowd) == dict.fromkeys(["r0", "r1", "r2", "r3"], "near_constant")


def test_a_swap_of_two_labels_among_many_is_spelled_out():
    crowd = labelled(0, 400, 5, shares=np.ones(10) / 10).swap(3, 4, 7)
    assert "'r3' swaps 'E' and 'H'." in diagnosed(crowd.ratings()).sentences


def test_the_statistic_is_refitted_once_without_the_suspects():
    seen = []

    def refit(ratings):
        seen.append(list(ratings.rater_names))
        return compute("fleiss_kappa", ratings).value

    ratings = labelled(0, 200, 5).guess(1).repeat(3).ratings()
    diagnosis = diagnose(ratings, kind_with("nominal"), refit=refit)
    assert seen == [["r0", "r2", "r4"]]
    assert diagnosis.raters.estimate_without > 0.5 > compute("fleiss_kappa", ratings).value
    assert diagnosis.sentences[0].startswith("2 of 5 raters stand out, with 40% of the ratings.")
    assert {row.rater for row in diagnosis.raters.table[:2]} == {"r1", "r3"}


def test_of_two_raters_neither_is_blamed_but_an_offset_is_reported():
    assert not faults(labelled(0, 500, 2).guess(0))
    raters = diagnosed(from_wide([[n, n + 2 + n % 2] for n in range(20)]), "interval").raters
    assert not raters.suspects
    assert (raters.offset.higher, raters.offset.difference) == ("r2", pytest.approx(2.5))


def test_a_small_pilot_shows_its_offset_without_accusing_anyone():
    diagnosis = diagnosed(from_wide(SHROUT_FLEISS), "interval")
    assert diagnosis.raters.too_few_ratings == 4
    assert "'r1' scores 5.2 higher than 'r2'" in diagnosis.sentences[0]


@pytest.mark.parametrize("each", [2, 8])
def test_harshness_costs_a_consistency_statistic_nothing(each):
    crowd = scored(0, 400, 8, each).guess(1)
    before = diagnosed(crowd.ratings(), "interval", ignore_offsets=True)
    after = diagnosed(crowd.shift(0, 3).ratings(), "interval", ignore_offsets=True)
    assert [suspect.rater for suspect in after.raters.suspects] == ["r1"]
    assert after.items.to_redo == pytest.approx(before.items.to_redo, abs=3)


def test_a_large_crowd_is_sampled_without_losing_a_small_rater():
    crowd = labelled(0, 130_000, 60, 5).swap(5)
    crowd.rater[::2000, 0] = 60
    found = diagnosed(crowd.guess(60).ratings()).raters
    assert [(each.rater, each.ratings) for each in found.suspects] == [
        ("r5", crowd.of(5).sum()),
        ("r60", 65),
    ]


def test_labels_match_a_count_by_hand():
    ratings = from_wide(["aab", "aaa", "bbb", "ccc", "abc"], frequency=[4, 5, 5, 5, 1])
    labels = diagnosed(ratings).labels
    assert labels.confusion.counts == ((19, 4.5, 0.5), (4.5, 15, 0.5), (0.5, 0.5, 15))
    assert (labels.confused[0].labels, labels.confused[0].items) == (("a", "b"), 5)
    assert labels.confused[0].share == pytest.approx(9 / 11)
    assert labels.least_reliable[0].label == "b"
    assert labels.least_reliable[0].reliability == pytest.approx(1 - 5 / (20 * 40 / 60))


def test_the_confused_pair_is_found_among_thousands_of_labels():
    rows = [[f"L{n}"] * 3 for n in range(2000)] * 2 + [["L7", "L1500", "L7"]] * 5
    item = np.arange(len(rows)).repeat(3)
    labels = diagnosed(from_long(item, None, np.ravel(rows).tolist())).labels
    assert (labels.confused[0].labels, labels.confused[0].items) == (("L1500", "L7"), 5)
    assert labels.least_reliable[0].label == "L1500"
    assert labels.confusion.labels_left_out == 2000 - len(labels.confusion.labels)


def test_strays_are_labels_that_nobody_shares_beside_well_used_ones():
    rows = [["A", "A"], ["B", "B"], ["A", "B"], ["A", "19"], ["5", "B"], ["C", "C"]]
    diagnosis = diagnosed(from_wide(rows[:5], frequency=[160, 160, 60, 1, 5]))
    assert [(stray.label, stray.ratings) for stray in diagnosis.labels.strays] == [
        ("19", 1),
        ("5", 5),
    ]
    assert "'19', '5' are hardly used" in diagnosis.sentences[0]
    assert not diagnosed(from_wide(rows)).labels.strays
    agreed = from_wide([*rows[:3], rows[5]], frequency=[160, 160, 60, 2])
    assert not diagnosed(agreed).labels.strays


def test_label_sets_are_judged_label_by_label():
    rng = np.random.default_rng(0)
    rows = [
        [frozenset({"abc"[n % 3]} | ({"x"} if rng.random() < 0.3 else set())) for _ in range(4)]
        + [frozenset({"abc"[rng.integers(3)]})]
        for n in range(150)
    ]
    diagnosis = diagnosed(from_wide(rows), "masi")
    assert diagnosis.labels.least_reliable[0].label == "x"
    assert [suspect.rater for suspect in diagnosis.raters.suspects] == ["r5"]


def test_disputed_items_come_worst_first_with_their_ratings():
    ratings = from_wide(["aaa", "aab", "abc", ["b", None, None], "bbb"], frequency=[1, 3, 1, 1, 1])
    items = diagnosed(ratings).items
    worst, second = items.most_disputed
    assert (worst.item, worst.disagreement, second.item, second.frequency) == ("i3", 1, "i2", 3)
    assert [(r.rater, r.rating) for r in worst.ratings] == [("r1", "a"), ("r2", "b"), ("r3", "c")]
    assert items.to_redo == 4
    assert list(disputed_codes(ratings, kind_with("nominal"))[0]) == [2, 1]


@pytest.mark.parametrize("coarse", [False, True])
def test_a_wild_score_is_pointed_out_and_frames_nobody(coarse):
    crowd = scored(0, 100, 5).likert() if coarse else scored(0, 100, 5)
    crowd.value[40, 2] = 1177
    diagnosis = diagnosed(crowd.ratings(), "interval")
    assert not diagnosis.raters.suspects
    assert "'1177'" in diagnosis.sentences[0] and "'i40'" in diagnosis.sentences[1]


@pytest.mark.parametrize(("scale", "shift"), [(1e-150, 0), (1e150, 0), (1, 1e8)])
def test_units_do_not_matter(scale, shift):
    crowd = scored(0, 100, 5).shift(0, 2)
    before = diagnosed(crowd.ratings(), "interval")
    crowd.value = crowd.value * scale + shift
    after = diagnosed(crowd.ratings(), "interval")
    assert after.items.to_redo == before.items.to_redo
    assert after.raters.table[0].fault == "lenient"
    assert after.raters.table[0].offset == pytest.approx(before.raters.table[0].offset * scale)


def test_a_frequency_of_three_is_three_copies():
    rows = labelled(0, 30, 4).guess(0).value.tolist()
    counted, copied = diagnosed(from_wide(rows, frequency=[3] * 30)), diagnosed(from_wide(rows * 3))
    assert counted.raters.suspects == copied.raters.suspects != ()
    assert counted.sentences[:-2] == copied.sentences[:-2]
    assert counted.items.to_redo == copied.items.to_redo


CELLS = st.sampled_from([None, 0, 0, 1, 2, 50])
TABLES = st.lists(st.lists(CELLS, min_size=1, max_size=5), min_size=1, max_size=8)
LEVELS = st.sampled_from(["nominal", "ordinal", "interval", "ratio", "linear", "jaccard"])


@settings(derandomize=True, max_examples=300, deadline=None)
@given(TABLES, LEVELS, st.sampled_from([1, 40]), st.booleans(), st.booleans())
def test_any_table_gives_plain_finite_findings(rows, level, times, anonymous, ignore_offsets):
    cells = [(i, r, v) for i, row in enumerate(rows) for r, v in enumerate(row) if v is not None]
    item, rater, values = zip(*cells or [(0, 0, 0)], strict=True)
    if level == "jaccard":
        values = [frozenset("abc"[:value]) for value in values]
    ratings = from_long(item, None if anonymous else rater, values, frequency=[times] * len(rows))
    diagnosis = diagnosed(ratings, level, ignore_offsets=ignore_offsets)
    found = [diagnosis, *copied_pairs(ratings, kind_with(level))]
    assert json.dumps(found, allow_nan=False, default=asdict)
    redo, _ = disputed_codes(ratings, kind_with(level), ignore_offsets=ignore_offsets)
    assert ratings.frequency[redo].sum() == diagnosis.items.to_redo
