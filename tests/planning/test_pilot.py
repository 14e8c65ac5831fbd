import pytest

from benchmarks.crowds import EVEN, labelled, scored
from benchmarks.diagnosis import VOTES, panel_kappa
from reliability_checks.frozen import replace
from reliability_checks.kinds.labels import Labels
from reliability_checks.kinds.scores import Scores
from reliability_checks.planning.formulas import items_for_threshold
from reliability_checks.planning.pilot import plan_items, plan_judges
from reliability_checks.stats.catalog import STATISTICS
from tests.builders import SHROUT_FLEISS, compute, from_wide


def judges(name, ratings, *, target=0.8, detailed=True, **options):
    estimate = compute(name, ratings, **options)
    kind = Scores("interval") if name == "icc" else Labels("nominal")
    return plan_judges(estimate, ratings if detailed else None, target=target, kind=kind)


def items(name, ratings, threshold, **options):
    estimate = compute(name, ratings, **options)
    assert estimate.interval.lower < threshold <= estimate.value
    return plan_items(estimate, threshold=threshold, options=STATISTICS[name].options | options)


@pytest.mark.parametrize("unit", ["single", "average"])
def test_judges_come_from_a_single_ratings_lower_limit(unit):
    plan = judges("icc", from_wide(SHROUT_FLEISS), interval="classic", unit=unit)
    assert (plan.needed, plan.from_estimate, plan.in_use) == (209, 10, 4)
    assert {10, 209} <= {point.judges for point in plan.curve}
    (sentence,) = plan.sentences
    assert "their mean to reach 0.8: 209 (10 by the estimate; 4 in use)." in sentence
    assert ("single rating" in sentence) == (unit == "single")
    assert plan.majority is None


def test_a_limit_under_zero_is_explained():
    unsure = judges("icc", from_wide([[1, 2], [2, 1], [3, 4], [4, 2]]))
    assert unsure.needed is None and unsure.from_estimate
    assert "more items" in unsure.explanation
    opposed = judges("icc", from_wide([[1, 4], [2, 3], [3, 1], [4, 2]]))
    assert opposed.from_estimate is None and "chance" in opposed.explanation


@pytest.mark.parametrize("name", ["percent_agreement", "gwet_ac", "brennan_prediger"])
def test_no_judges_where_spearman_brown_does_not_hold(name):
    assert judges(name, labelled(0, 50, 3).ratings()) is None


def test_fewer_judges_than_are_in_use_are_not_called_needed():
    plan = judges("icc", scored(0, 200, 3).ratings(), model="oneway")
    assert (plan.needed, plan.in_use) == (2, 3)
    assert "already reaches 0.8 (2 would do), but this check is not of" in plan.sentences[0]


def test_only_a_detailed_plan_simulates():
    ratings = labelled(0, 200, 3).ratings()
    full = judges("fleiss_kappa", ratings)
    brief = judges("fleiss_kappa", ratings, detailed=False)
    assert "averaged ratings" in full.sentences[1]
    assert brief == replace(
        full,
        majority=None,
        majority_if_ambiguous=None,
        curve=(),
        sentences=(),
        findings=full.findings[:1],
    )


@pytest.mark.parametrize("design", ["2 even labels", "5 uneven labels", "90/10 labels"])
def test_the_majority_is_the_smallest_panel_that_reaches_the_target(design):
    make = VOTES[design]
    plan = judges("fleiss_kappa", make(0, 5000, 3).ratings(), target=0.85)
    assert panel_kappa(make, plan.majority - 2) < 0.86
    assert panel_kappa(make, plan.majority) > 0.84


@pytest.mark.parametrize("design", ["5 labels, 30% hard items", "2 labels cut from a continuum"])
def test_the_two_majorities_bracket_items_of_mixed_difficulty(design):
    make = VOTES[design]
    plan = judges("fleiss_kappa", make(0, 5000, 3).ratings())
    assert panel_kappa(make, plan.majority) < 0.8 < panel_kappa(make, plan.majority_if_ambiguous)


def test_more_items_for_an_icc_are_close_to_a_fresh_study():
    ratings = scored(1, 30, 3).ratings()
    value = compute("icc", ratings, model="oneway").value
    plan = items("icc", ratings, value - 0.04, model="oneway", interval="classic")
    fresh = items_for_threshold(value, raters=3, threshold=value - 0.04)
    assert plan.total == 30 + plan.more == pytest.approx(fresh, rel=0.25)
    assert f"{plan.more} more items" in plan.sentence


@pytest.mark.parametrize("table", [(22, 3, 3, 22), (10, 0, 0, 10)])
def test_the_items_asked_for_settle_a_kappa_that_holds(table):
    rows = [["a", "a"], ["a", "b"], ["b", "a"], ["b", "b"]]
    rows, counts = zip(*((r, n) for r, n in zip(rows, table, strict=True) if n), strict=True)
    bar = compute("cohen_kappa", from_wide(rows, frequency=counts)).value - 0.1
    plan = items("cohen_kappa", from_wide(rows, frequency=counts), bar)

    def lower(growth):
        grown = [round(count * growth * plan.total / sum(counts) + 0.5) for count in counts]
        return compute("cohen_kappa", from_wide(rows, frequency=grown)).interval.lower

    assert lower(0.3) < bar <= lower(1)


def test_few_raters_who_differ_in_level_cannot_be_settled_by_items():
    ratings = scored(0, 300, 3, levels=0).shift(0, 0.5).ratings()
    plan = items("icc", ratings, 0.6)
    assert plan.needs_raters and plan.more is None
    assert "More raters would (at least" in plan.sentence


def test_an_estimate_on_the_bar_cannot_be_settled():
    ratings = labelled(0, 100, 2, shares=EVEN).ratings()
    plan = items("cohen_kappa", ratings, compute("cohen_kappa", ratings).value)
    assert plan.more is None and not plan.needs_raters
