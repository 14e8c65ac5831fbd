"""`versus`, and a `reference` that lists its raters."""

import json

import duckdb
import numpy as np
import pandas as pd
import pytest
from scipy.stats import t

from reliability_checks import run
from tests.command import cli, gate, said, wide, write_gate

WIDE = {"layout": "wide"}
HUMANS = ["ann", "bo", "cy"]
GOLD = {"layout": "wide", "gold": "truth"}
AGAINST_GOLD = {"statistic": "accuracy", "candidates": "new", "versus": "old"}


def panel(items=400, seed=0, **accuracy):
    """Simulated yes/no labels, with a column for each rater."""
    rng = np.random.default_rng(seed)
    truth = rng.integers(2, size=items)
    columns = {name: truth ^ (rng.random(items) > right) for name, right in accuracy.items()}
    return pd.DataFrame({"item": np.arange(items), "truth": truth, **columns})


def results(frame, dataset, **check):
    check = {"name": "c", "statistic": "cohen_kappa", "min": -0.05} | check
    found = run({"datasets": {"d": dataset}, "checks": [check]}, {"d": frame})
    assert not found.errors, found.errors
    assert not any("Internal error" in said(each) for each in found.checks), found.remarks()
    return found.checks


def versions(before, after, *, items=300, same_items=True):
    """Two raters' long ratings under guidelines v1 and v2."""
    first = panel(items, 1, ann=before, bo=before).assign(guideline="v1")
    second = panel(items, 2, ann=after, bo=after).assign(guideline="v2")
    second["item"] += 0 if same_items else items
    both = pd.concat([first, second]).drop(columns="truth")
    return both.melt(["item", "guideline"], var_name="rater", value_name="rating")


def test_a_listed_consensus_leaves_other_models_out():
    frame = panel(ann=0.9, bo=0.9, cy=0.9, judge=0.7).drop(columns="truth")
    (alone,) = results(frame, WIDE, reference="consensus", candidates="judge")
    rng = np.random.default_rng(1)
    models = {f"model{n}": frame.judge ^ (rng.random(400) > 0.85) for n in range(5)}
    frame = frame.assign(**models)
    (joined,) = results(frame, WIDE, reference="consensus", candidates="judge")
    (listed,) = results(frame, WIDE, reference=HUMANS, candidates="judge")
    assert listed.estimate == pytest.approx(alone.estimate)
    assert joined.estimate > alone.estimate + 0.2
    assert (listed.consensus.raters, listed.peers.raters) == (tuple(HUMANS), 3)
    assert "'model4'" in said(joined)


def test_without_candidates_the_others_are_judged_or_else_the_members():
    frame = panel(ann=0.9, bo=0.9, cy=0.9, judge=0.7).drop(columns="truth")
    for data, judged in ((frame, ["judge"]), (frame.drop(columns="judge"), HUMANS)):
        found = results(data, WIDE, reference=HUMANS, per="rater")
        assert [each.slice["rater"] for each in found] == judged


def test_every_report_names_the_members(tmp_path):
    text = panel(ann=0.9, bo=0.9, cy=0.9, judge=0.9).drop(columns="truth").to_csv(index=False)
    write_gate(tmp_path, text, WIDE, reference=HUMANS, candidates="judge")
    files = [tmp_path / f"r.{kind}" for kind in ("json", "md", "html", "xml")]
    done = cli("run", *(each for file in files for each in ("--report", file)), cwd=tmp_path)
    assert done.returncode == 0
    for report in (done.stdout, *(file.read_text() for file in files)):
        assert all(name in report.partition("consensus is that of")[2][:150] for name in HUMANS)
    assert json.loads(files[0].read_text())["checks"][0]["consensus"]["raters"] == HUMANS


def test_the_classic_difference_of_accuracies_is_the_paired_t_interval():
    frame = panel(new=0.9, old=0.8)
    (result,) = results(frame, GOLD, **AGAINST_GOLD, interval="classic")
    gain = 1 * (frame.new == frame.truth) - (frame.old == frame.truth)
    limits = t.interval(0.95, len(gain) - 1, gain.mean(), gain.sem())
    assert result.estimate == pytest.approx(gain.mean())
    assert (result.interval.lower, result.interval.upper) == pytest.approx(limits, abs=1e-4)
    assert result.measured.versus.rival.estimate == pytest.approx((frame.old == frame.truth).mean())
    assert (result.band, result.settled) == (None, True)


def test_pairing_shows_a_small_gain_that_separate_samples_cannot():
    frame = panel(1000, old=0.7)
    frame["new"] = np.where(frame.index < 100, frame.truth, frame.old)
    check = AGAINST_GOLD | {"min": 0, "gate_on": "lower_bound"}
    apart = pd.concat([frame.assign(old=None), frame.assign(new=None, item=frame.item + 1000)])
    (paired,), (unpaired,) = results(frame, GOLD, **check), results(apart, GOLD, **check)
    assert paired.estimate == pytest.approx(unpaired.estimate)
    assert (paired.status, unpaired.reason) == ("pass", "inconclusive")
    assert "on 1,000 others" in said(unpaired)


def test_sides_that_never_differ_may_differ_on_the_next_item():
    frame = panel(60, old=0.8).assign(new=lambda rows: rows.old)
    (result,) = results(frame, GOLD, **AGAINST_GOLD)
    assert result.interval.lower < -3 / 60


@pytest.mark.parametrize("same_items", [True, False])
def test_other_rows_are_subtracted(same_items):
    frame = versions(0.8, 0.95, same_items=same_items)
    old, new = results(frame, {}, by="guideline")
    for where in ({"guideline": "v2"}, {}):
        (result,) = results(frame, {}, where=where, versus={"guideline": "V1"})
        assert result.estimate == pytest.approx(new.estimate - old.estimate)
        assert result.measured.versus.shared_items == 300 * same_items
        assert result.account.ratings_dropped == {"where": 600}


def test_each_slice_meets_its_own_rival():
    frame = versions(0.8, 0.95).assign(part=lambda rows: rows.item % 3)
    frame = frame.query("not (part == 2 and guideline == 'v1')")
    alone = [each.estimate for each in results(frame, {}, by=["guideline", "part"])]
    found = results(frame, {}, by=["guideline", "part"], versus={"guideline": "v1"})
    assert [each.estimate for each in found[:2]] == pytest.approx(
        [alone[2] - alone[0], alone[3] - alone[1]]
    )
    assert (found[2].reason, "no result for guideline 'v1'" in said(found[2])) == ("undefined", 1)


@pytest.mark.parametrize(
    "keys",
    [
        {"per": "rater"},
        {"per": "category"},
        {"statistic": "f1", "label": "1"},
        {"statistic": "icc", "per": "rater"},
        {"by": "part", "skip_under": 60},
        {"per": "rater", "by": "part", "gate_on": "upper_bound", "min": 0.9},
    ],
)
def test_it_is_the_result_minus_the_rivals_however_it_is_sliced(keys):
    frame = panel(ann=0.9, bo=0.9, cy=0.9, new=0.9, old=0.8).drop(columns="truth")
    frame = frame.assign(part=frame.item % 8) if "by" in keys else frame
    ours, theirs = (
        results(frame, WIDE, reference=HUMANS, candidates=n, **keys) for n in ("new", "old")
    )
    found = results(frame, WIDE, reference=HUMANS, candidates="new", versus="old", **keys)
    expected = [a.estimate - b.estimate for a, b in zip(ours, theirs, strict=True) if a.measured]
    assert expected
    assert [each.estimate for each in found if each.measured] == pytest.approx(expected)


def test_a_named_rival_stays_out_of_the_consensus():
    frame = panel(ann=0.9, bo=0.9, cy=0.9, new=0.9, old=0.8).drop(columns="truth")
    (result,) = results(frame, WIDE, reference="consensus", candidates="new", versus="old")
    assert result.consensus.raters == tuple(HUMANS)


@pytest.mark.parametrize(("accuracy", "reason"), [(0.75, "uneven_sides"), (0.85, None)])
def test_a_judge_must_match_its_peers_against_the_consensus_that_they_meet(accuracy, reason):
    frame = panel(4000, ann=0.8, bo=0.8, cy=0.8, judge=accuracy).drop(columns="truth")
    check = {"reference": HUMANS, "candidates": "judge"}
    (alone,), (result,) = (
        results(frame, WIDE, **check),
        results(frame, WIDE, **check, versus="peers", min=-0.03),
    )
    assert result.estimate == pytest.approx(alone.estimate - alone.peers.estimate)
    assert (result.estimate > -0.03, result.reason) == (True, reason)
    if reason:
        pairs = [[name for name in HUMANS if name != out] for out in HUMANS]
        even = np.mean(
            [results(frame, WIDE, **check | {"reference": p})[0].estimate for p in pairs]
        )
        held = result.findings[0].data["value"]
        assert held == pytest.approx(even - alone.peers.estimate, abs=1e-3)


def test_rating_only_the_easy_items_wins_nothing():
    frame = panel(old=0.7)
    is_easy = frame.old == frame.truth
    frame["new"] = np.where(frame.index % 5, frame.truth, 1 - frame.truth)
    frame["new"] = frame.new.where(is_easy)
    (held,) = results(frame, GOLD, **AGAINST_GOLD)
    (allowed,) = results(frame, GOLD | {"allow": "uneven_sides"}, **AGAINST_GOLD)
    assert (held.status, held.reason, held.estimate > 0) == ("fail", "uneven_sides", True)
    assert allowed.status == "pass"


def test_blanks_count_against_this_side_only():
    frame = versions(0.9, 0.9).astype({"rating": float})
    check = {"versus": {"guideline": "v1"}, "min": -0.15}
    for side, reason in (("v2", "unanswered"), ("v1", None)):
        is_blank = (frame.guideline == side) & (frame.rater == "bo") & (frame.item % 5 < 2)
        (result,) = results(frame.assign(rating=frame.rating.mask(is_blank)), {}, **check)
        assert result.reason == reason
    frame = panel(new=0.9, old=0.85).melt(["item", "truth"], var_name="rater", value_name="rating")
    for side, reason in (("new", "unanswered"), ("old", None)):
        blanked = frame.assign(rating=frame.rating.mask((frame.rater == side) & (frame.item < 90)))
        (result,) = results(blanked, {"gold": "truth"}, **AGAINST_GOLD)
        assert result.reason == reason


def test_a_slip_that_lowers_the_rival_holds_the_pass():
    rng = np.random.default_rng(0)
    errors = np.repeat([0.3, 1.0], 100)[:, None]
    scores = (rng.normal(10, 1, (200, 1)) + errors * rng.normal(size=(200, 2))).round(2)
    scores[0, 0] = 999
    frame = pd.DataFrame(scores, columns=["a", "b"]).assign(item=range(200), kit=errors.ravel())
    (result,) = results(frame, WIDE, statistic="icc", versus={"kit": 0.3}, min=0)
    assert (result.estimate > 0, result.reason) == (True, "suspect_values")


def test_clusters_widen_a_difference():
    frame = panel(2000, old=0.8).assign(doc=lambda rows: rows.item // 100)
    frame["new"] = np.where(frame.doc < 3, frame.truth, frame.old)
    check = AGAINST_GOLD | {"min": 0, "gate_on": "lower_bound"}
    (plain,) = results(frame.drop(columns="doc"), GOLD, **check)
    (clustered,) = results(frame, GOLD | {"cluster": "doc"}, **check)
    assert (plain.status, clustered.reason) == ("pass", "inconclusive")


def test_a_lazy_frame_gives_the_same_difference():
    frame = versions(0.8, 0.9)
    (eager,), (lazy,) = (
        results(each, {}, versus={"guideline": "v1"}) for each in (frame, duckdb.from_df(frame))
    )
    assert lazy.account.inputs[0].patterns
    assert (lazy.estimate, lazy.interval.lower) == pytest.approx(
        (eager.estimate, eager.interval.lower)
    )


def test_a_baseline_without_versus_does_not_serve(tmp_path):
    text, report = wide("a,a,a*20 b,b,b*20 a,b,a*3 a,a,b*4"), tmp_path / "before.json"
    check = {"reference": "r1", "candidates": "r2", "min": -0.5}
    cli("run", write_gate(tmp_path, text, WIDE, **check), "--report", report)
    config = write_gate(tmp_path, None, WIDE, **check, versus="r3", max_drop=0.1)
    assert "versus none" in said(run(config, baseline=report).checks[0])


@pytest.mark.parametrize(
    ("check", "words"),
    [
        ({"versus": "r2"}, "both sides need a `reference`"),
        ({"versus": "peers", "reference": "consensus"}, "as `candidates`"),
        ({"versus": "r1", "reference": "r1"}, "always matches itself"),
        ({"versus": "r2", "reference": "r1", "candidates": "r2"}, "compared with itself"),
        ({"reference": ["r1", "r2"], "candidates": "r2"}, "cannot be in the consensus"),
        ({"versus": {"a": 1, "b": 2}}, "one column's value"),
        ({"versus": ["r1", "r2"]}, "one rater's name"),
        ({"versus": {"a": 1}, "where": {"a": 1}}, "the same rows"),
    ],
)
def test_a_config_that_compares_nothing_is_refused(tmp_path, check, words):
    (error,) = run(write_gate(tmp_path, wide("a,a,b"), WIDE, **check)).errors
    assert words in str(error)


@pytest.mark.parametrize(
    ("check", "words"),
    [
        ({"versus": "r9", "reference": "r1"}, "no rater 'r9'"),
        ({"reference": ["r1", "r9"]}, "no rater 'r9'"),
        ({"versus": {"r3": "c"}}, "In the rows of `versus`"),
    ],
)
def test_a_rival_that_the_data_lacks_is_an_error(tmp_path, check, words):
    (result,) = gate(tmp_path, wide("a,a,b*20 b,b,b*20"), WIDE, **check)
    assert (result.status, words in said(result)) == ("error", True)
