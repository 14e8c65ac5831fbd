"""Exports through the real gate: what is no rating must not reach the verdict."""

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
