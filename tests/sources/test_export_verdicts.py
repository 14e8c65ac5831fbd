"""Exports through the real gate: what is no rating must not reach the verdict."""

import csv
import io
import json

import pytest

from tests.command import gate, said

HALF = [(1, "x", "a"), (1, "y", "a"), (2, "x", "b"), (2, "y", "b")]
HALF += [(3, "x", "a"), (3, "y", "b"), (4, "x", "b"), (4, "y", "b")]
"""Cohen's kappa is 0.5."""
AGREED = [(item, rater, "ab"[item % 2]) for item in range(10, 30) for rater in "xy"]
"""With these counted too, it is 0.92."""


def mturk(rows):
    lines = (
        f"h{item},{rater},{status or 'Approved'},{tone}\n" for item, rater, tone, status in rows
    )
    return "HITId,WorkerId,AssignmentStatus,Answer.tone\n" + "".join(lines)


def toloka(rows):
    text = "OUTPUT:tone\tGOLDEN:tone\tASSIGNMENT:task_id\tASSIGNMENT:worker_id\tASSIGNMENT:status\n"
    for item, rater, tone, status in rows:
        known, status = (tone, None) if status == "control" else ("", status)
        text += f"{tone}\t{known}\tt{item}\t{rater}\t{status or 'APPROVED'}\n"
    return text


def label_studio(rows):
    tasks = {}
    for item, rater, tone, status in rows:
        result = [{"from_name": "tone", "value": {"choices": [tone]}}]
        flags = {status: True} if status else {}
        tasks.setdefault(item, []).append({"completed_by": rater, "result": result, **flags})
    return json.dumps([{"id": item, "annotations": each} for item, each in tasks.items()])


def prodigy(rows):
    records = (
        {
            "_input_hash": item,
            "_annotator_id": rater,
            "accept": [tone],
            "answer": status or "accept",
        }
        for item, rater, tone, status in rows
    )
    return "\n".join(map(json.dumps, records))


def marked(rows, status=None):
    return [(*row, status) for row in rows]


@pytest.mark.parametrize(
    ("export", "status", "reason"),
    [
        (mturk, "Rejected", "rejected"),
        (toloka, "REJECTED", "rejected"),
        (toloka, "SKIPPED", "skipped"),
        (toloka, "EXPIRED", "expired"),
        (toloka, "control", "control_task"),
        (label_studio, "was_cancelled", "cancelled"),
        (label_studio, "skipped", "cancelled"),
        (prodigy, "reject", "rejected"),
        (prodigy, "ignore", "ignored"),
    ],
)
def test_work_that_is_no_rating_cannot_lift_the_verdict(tmp_path, export, status, reason):
    dataset = {"format": export.__name__}
    (result,) = gate(tmp_path, export(marked(HALF) + marked(AGREED, status)), dataset)
    assert (result.status, result.estimate) == ("fail", pytest.approx(0.5)), said(result)
    assert result.account.ratings_dropped == {reason: 40}
    assert (result.account.ratings_read, result.account.ratings_used) == (48, 8)

    (result,) = gate(tmp_path, export(marked(HALF + AGREED)), dataset)
    assert (result.status, result.account.ratings_used) == ("pass", 48)


def test_control_tasks_serve_a_check_against_gold(tmp_path):
    content = toloka(marked(HALF) + marked(AGREED, "control"))
    (result,) = gate(tmp_path, content, {"format": "toloka"}, reference="gold")
    assert (result.status, result.estimate, result.counts.items) == ("pass", 1, 20)


def test_rejected_work_is_dropped_though_another_file_has_no_statuses(tmp_path):
    plain = mturk(marked(HALF)).replace("AssignmentStatus", "Other")
    (tmp_path / "plain.csv").write_text(plain)
    for path in (["plain.csv", "ratings.csv"], ["ratings.csv", "plain.csv"]):
        dataset = {"format": "mturk", "path": path}
        (result,) = gate(tmp_path, mturk(marked(AGREED, "Rejected")), dataset)
        assert result.estimate == pytest.approx(0.5)
        assert result.account.ratings_dropped == {"rejected": 40}


@pytest.mark.parametrize("heading", ["(frequency)", "(not a rating)"])
def test_no_column_of_a_plain_file_has_a_meaning_of_its_own(tmp_path, heading):
    rows = "".join(f"{item},{rater},{tone},500\n" for item, rater, tone in HALF)
    (result,) = gate(tmp_path, f"item,rater,rating,{heading}\n{rows}")
    assert (result.estimate, result.counts.items) == (pytest.approx(0.5), 4)


def csv_text(rows):
    stream = io.StringIO()
    csv.writer(stream).writerows(rows)
    return stream.getvalue()


def assert_half(result):
    assert result.estimate == pytest.approx(0.5), said(result)
    assert (result.counts.items, result.counts.raters) == (4, 2)


@pytest.mark.parametrize("export", [mturk, label_studio])
def test_nothing_ticked_is_the_empty_set(tmp_path, export):
    rows = [(item, rater, "" if tone == "a" else tone) for item, rater, tone in HALF]
    content = export([*marked(rows), (1, "z", "", "Rejected" if export is mturk else "skipped")])
    content = content.replace('{"from_name": "tone", "value": {"choices": [""]}}', "")
    dataset = {"format": export.__name__}
    (result,) = gate(tmp_path, content, dataset | {"multi_label": True})
    assert_half(result)
    (result,) = gate(tmp_path, content, dataset)
    assert result.account.ratings_dropped["missing"] == 3


@pytest.mark.parametrize(
    "results",
    [
        [{"from_name": "tone", "value": {"choices": ["a"], "imageDataURL": "data:"}}],
        [
            {"id": "r", "from_name": "tone", "value": {"choices": ["a"]}},
            {"id": "r", "from_name": "mask", "value": {"imageDataURL": "data:"}},
        ],
    ],
)
def test_an_answer_about_a_region_is_no_rating(tmp_path, results):
    tasks = [{"id": 1, "annotations": [{"completed_by": 1, "result": results}]}]
    (result,) = gate(tmp_path, json.dumps(tasks), {"format": "label_studio", "rating": "tone"})
    assert result.status == "error"
    assert "'tone' marks regions" in said(result)


def packed(answer):
    rows = [
        (f"h{item}", rater, "Approved", json.dumps([{"doc": item, **answer(tone)}]))
        for item, rater, tone in HALF
    ]
    header = ("HITId", "WorkerId", "AssignmentStatus", "Answer.taskAnswers", "Approve", "Reject")
    return csv_text([header, ("h1", "z", "Rejected", ""), *rows])


@pytest.mark.parametrize(
    ("answer", "rating"),
    [
        (lambda tone: {"tone": tone}, "Answer.tone"),
        (lambda tone: {"tone": {"label": tone}}, "Answer.tone.label"),
        (lambda tone: {"tone": {"a": tone == "a", "b": tone == "b"}}, "Answer.tone"),
        (lambda tone: {"a": {"on": tone == "a"}, "b": {"on": tone == "b"}}, "Answer.a.on"),
    ],
)
def test_packed_answers_are_columns(tmp_path, answer, rating):
    (result,) = gate(tmp_path, packed(answer), {"format": "mturk", "rating": rating})
    assert_half(result)
    assert result.account.ratings_dropped == {"rejected": 1}


@pytest.mark.parametrize(
    ("content", "rating", "cause"),
    [
        (packed(lambda tone: {"tone": tone}), None, "'Answer.doc', 'Answer.tone'"),
        (packed(lambda tone: {"tone": tone}), "Answer.taskAnswers", "'Answer.tone'"),
        (packed(lambda _: {"tone": {"a": True, "b": True}}), "Answer.tone", "multi_label"),
        (packed(lambda _: {}).replace("}]", "}", 1), "Answer.doc", "row 3: Answer.taskAnswers"),
    ],
    ids=range(4),
)
def test_packed_answers_are_never_one_label(tmp_path, content, rating, cause):
    (result,) = gate(
        tmp_path, content, {"format": "mturk"} | ({"rating": rating} if rating else {})
    )
    assert result.status == "error"
    assert cause in said(result)


def test_tolokas_inputs_name_the_task_where_it_has_no_id(tmp_path):
    header = ("INPUT:left", "INPUT:right", "OUTPUT:tone", "ASSIGNMENT:worker_id")
    rows = [(item % 2, "" if item > 2 else "r", tone, rater) for item, rater, tone in HALF]
    (result,) = gate(tmp_path, csv_text([header, *rows, ("",) * 4]), {"format": "toloka"})
    assert_half(result)
    assert result.account.rows_dropped == {"empty": 1}


def jsonl(records):
    return "\n".join(map(json.dumps, records))


@pytest.mark.parametrize(
    "question",
    [
        lambda item, rater: {"label": item},
        lambda item, rater: {"spans": [{"start": item, "end": 9}], "_view_id": "choice"},
        lambda item, rater: {"spans": [{"points": [[0, item], [5, 5]]}]},
        lambda item, rater: {"arcs": [{"head": 0, "child": item}]},
        lambda item, rater: {
            "options": [{"id": i} for i in ("a", "b", item)][:: -(rater == "x") or 1]
        },
        lambda item, rater: {"_input_hash": item, "_view_id": "blocks", "spans": [{"end": rater}]},
    ],
)
def test_a_prodigy_item_is_the_question_that_was_asked(tmp_path, question):
    records = (
        {"_input_hash": 1, "_annotator_id": rater, "answer": "accept", "accept": [tone]}
        | question(item, rater)
        for item, rater, tone in HALF
    )
    assert_half(*gate(tmp_path, jsonl(records), {"format": "prodigy"}))


@pytest.mark.parametrize(
    ("shown", "is_rating"),
    [
        ({"_view_id": "blocks", "spans": []}, False),
        ({"_view_id": "blocks", "tokens": []}, False),
        ({"_view_id": "blocks", "config": {"blocks": [{"view_id": "image_manual"}]}}, False),
        ({"_view_id": "pages"}, False),
        ({"_view_id": "blocks"}, True),
        ({"_view_id": "blocks", "spans": [], "config": {"blocks": [{"view_id": "ner"}]}}, True),
    ],
)
def test_accepting_a_drawing_is_no_rating(tmp_path, shown, is_rating):
    answer = {"a": "accept", "b": "reject"}
    records = (
        {"_input_hash": item, "_annotator_id": rater, "answer": answer[tone], **shown}
        for item, rater, tone in HALF
    )
    (result,) = gate(tmp_path, jsonl(records), {"format": "prodigy"})
    assert result.estimate == (pytest.approx(0.5) if is_rating else None)
    assert result.status == ("fail" if is_rating else "error")
    assert is_rating or "(region_task)" in said(result)
