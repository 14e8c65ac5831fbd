import pytest

import reliability_checks
from tests.command import gate, said, write_gate

RUBRIC = (
    "item,rater,safety,harm,known\n1,x,ok,,ok\n1,y,ok,,ok\n2,x,bad,p,bad\n2,y,bad,p,bad\n"
    "3,x,bad,q,bad\n3,y,bad,q,bad\n4,x,ok,,ok\n4,y,bad,p,ok\n"
)
QUESTIONS = {
    "safety": {"categories": ["ok", "bad"], "gold": "known"},
    "harm": {"categories": ["p", "q"], "where": {"safety": "bad"}},
}


def rubric(**disagreements):
    """Forty items and two raters, who differ on so many items of each question."""
    rows = [
        f"{item},{rater},{'en' if item % 4 < 2 else 'de'},"
        + ",".join("ab"[(item + (rater == "y" and item < n)) % 2] for n in disagreements.values())
        for item in range(40)
        for rater in "xy"
    ]
    return "\n".join([f"item,rater,language,{','.join(disagreements)}", *rows])


def faults(folder, dataset, **check):
    run = reliability_checks.run(write_gate(folder, RUBRIC, dataset, **check))
    return " ".join(map(str, run.errors))


def test_each_question_has_a_result_by_its_own_keys(tmp_path):
    safety, harm = gate(tmp_path, RUBRIC, {"questions": QUESTIONS})
    assert (safety.slice, safety.status, safety.estimate) == ({"question": "safety"}, "fail", 0.5)
    assert (harm.slice, harm.status, harm.estimate) == ({"question": "harm"}, "pass", 1)
    assert harm.check.fingerprint.where == {"safety": ["bad"]}
    (alone,) = gate(tmp_path, RUBRIC, {"questions": QUESTIONS}, rating="Harm")
    assert (alone.slice, alone.status) == ({}, "pass")


def test_a_list_equals_a_check_for_each_column(tmp_path):
    content = rubric(p=2, q=9)
    together = gate(tmp_path, content, rating=["p", "q"], by="language", per="rater")
    apart = [r for q in "pq" for r in gate(tmp_path, content, rating=q, by="language", per="rater")]
    assert [r.interval for r in together] == [r.interval for r in apart]
    assert list(together[0].slice) == ["question", "language", "rater"]


def test_questions_differ_in_kind_and_one_error_stops_no_other(tmp_path):
    content = "item,rater,tags,tone,size\n" + "".join(
        f"{item},{rater},{'a|b' if item % 2 else 'c'},{'uv'[item % 2]},{item}\n"
        for item in range(6)
        for rater in "xy"
    )
    questions = {"tags": {"multi_label": True}, "size": {"range": [0, 3]}, "tone": None, "no": None}
    results = gate(tmp_path, content, {"questions": questions}, statistic="krippendorff_alpha")
    assert [r.status for r in results] == ["pass", "error", "pass", "error"]
    assert [r.check.kind for r in results][::2] == ["sets", "labels"]


def test_gold_belongs_to_one_question(tmp_path):
    against = {"statistic": "percent_agreement", "reference": "gold"}
    (only,) = gate(tmp_path, RUBRIC, {"questions": QUESTIONS}, **against)
    assert (only.slice, only.estimate) == ({"question": "safety"}, 0.875)
    own = {"rating": "safety", "gold": "known"}
    assert gate(tmp_path, RUBRIC, own, rating="Safety", **against)[0].estimate == 0.875
    assert "questions: {harm: {gold" in faults(tmp_path, own, rating="harm", **against)
    assert "harm" in faults(tmp_path, {"questions": QUESTIONS}, rating=["harm"], **against)
    assert "Move `gold`" in faults(tmp_path, {"questions": ["safety"], "gold": "known"})


@pytest.mark.parametrize(
    ("dataset", "check", "message"),
    [
        ({"questions": {"harm": {"range": [5, 1]}}}, {}, "Question 'harm': `range`"),
        ({"questions": {"harm": {"rater": "x"}}}, {}, "A question has no key"),
        ({"questions": {"harm": {"multi_label": "so"}}}, {}, "`multi_label` cannot be"),
        ({"questions": [{"harm": {}}]}, {}, "with no `-`"),
        ({"questions": ["harm"], "layout": "wide"}, {}, "does not apply"),
        ({"questions": {"harm": {"multi_label": True}}}, {"statistic": "icc"}, "Question 'harm'"),
        ({}, {"rating": ["harm", "Harm"]}, "twice"),
        ({}, {"rating": []}, "empty"),
        ({}, {"rating": ["harm"], "by": "question"}, "already have a slice"),
    ],
)
def test_faults_of_the_config(tmp_path, dataset, check, message):
    assert message in faults(tmp_path, dataset, **check).replace('"', "'")


def test_the_allowance_is_over_all_questions(tmp_path):
    content, keys = rubric(p=9, **dict.fromkeys("qrstuvw", 1)), {"gate_on": "upper_bound"}
    upper = gate(tmp_path, content, rating="p")[0].interval.upper
    assert gate(tmp_path, content, rating=["p"], min=upper + 0.01, **keys)[0].status == "fail"
    assert (
        gate(tmp_path, content, rating=[*"pqrstuvw"], min=upper + 0.01, **keys)[0].status == "pass"
    )


def test_a_rare_question_is_skipped_but_not_an_unanswered_one(tmp_path):
    def statuses(questions, least):
        results = gate(tmp_path, RUBRIC, {"questions": questions}, skip_under=least, min=0.4)
        return [each.status for each in results]

    assert statuses(QUESTIONS, 3) == ["pass", "skip"]
    assert statuses(["safety", "harm"], 3) == ["pass", "fail"]
    assert statuses(QUESTIONS, 5) == ["fail", "fail"]


def test_questions_drop_appear_and_vanish(tmp_path):
    def night(baseline, limit=0.1, **questions):
        keys = {"max_drop": limit} if baseline and limit else {}
        config = write_gate(tmp_path, rubric(**questions), {"questions": [*questions]}, **keys)
        return reliability_checks.run(config, baseline=baseline)

    before = tmp_path / "before.json"
    reliability_checks.write_report(night(None, p=2, q=2, r=2), before)
    results = night(before, p=2, q=6, s=2).checks
    assert [(r.slice["question"], r.reason) for r in results] == [
        ("p", None),
        ("q", "dropped"),
        ("s", None),
        ("r", "vanished"),
    ]
    assert "New since" in said(results[2])
    assert "Gone since the baseline: question=r" in said(night(before, None, p=2, q=2).checks[0])


@pytest.mark.parametrize("suffix", ["html", "md", "xml", "csv", "txt", "json"])
def test_every_report_names_the_failing_question(tmp_path, suffix):
    run = reliability_checks.run(write_gate(tmp_path, RUBRIC, {"questions": QUESTIONS}))
    reliability_checks.write_report(run, tmp_path / f"report.{suffix}")
    assert "safety" in (tmp_path / f"report.{suffix}").read_text(encoding="utf-8")


def test_python_takes_questions(tmp_path):
    (path := tmp_path / "rubric.csv").write_text(RUBRIC)
    assert (
        reliability_checks.measure(path, "cohen_kappa", questions=QUESTIONS, rating="harm").value
        == 1
    )
    with pytest.raises(AssertionError, match="safety"):
        reliability_checks.assert_reliable(path, "cohen_kappa", min=0.6, rating=["safety", "harm"])
