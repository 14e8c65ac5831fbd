import json
import subprocess
import sys

import pandas as pd
import pytest

from reliability_checks.errors import DataError
from reliability_checks.sources.exports import EXPORT_FORMATS, recognise
from reliability_checks.sources.source import InputFile, Request
from tests.sources.reading import EXCLUSIONS, cells, saved

MTURK = """"HITId","WorkerId","AssignmentStatus","Input.text","Answer.tone","Approve","Reject"
"h1","x","Submitted","one","a","",""
"h1","y","Rejected","one","b","",""
"h1","z","Approved","one","a","",""
"""
TOLOKA = (
    "INPUT:text\tOUTPUT:tone\tGOLDEN:tone\tASSIGNMENT:task_id\tASSIGNMENT:worker_id\t"
    "ASSIGNMENT:status\none\ta\t\tt1\tx\tAPPROVED\ntwo\tb\ta\tt2\tx\tREJECTED\n"
    "two\t\ta\tt2\ty\tEXPIRED\n"
)


def result(name, **value):
    return {"from_name": name, "to_name": "text", "value": value}


TASKS = [
    {
        "id": 7,
        "data": {"key": "k7"},
        "predictions": [{"result": [result("tone", choices=["model"])]}],
        "annotations": [
            {
                "completed_by": {"id": 1, "email": "one@example.org"},
                "ground_truth": True,
                "result": [
                    result("tone", choices=["a"]),
                    result("topic", taxonomy=[["sport", "golf"], ["news"]]),
                    result("names", start=0, end=3, labels=["person"]),
                    result("mood", start=0, end=3, choices=["calm"]),
                    result("comment", text=["unsure"]),
                    {"type": "relation", "from_id": "p", "to_id": "q"},
                ],
            },
            {
                "completed_by": 2,
                "result": [result("stars", rating=4), result("topic", taxonomy=[])],
            },
            {"completed_by": 3, "was_cancelled": True, "result": [result("tone", choices=["b"])]},
        ],
    },
    {"id": 8, "data": {"key": "k8"}, "annotations": []},
]


def prodigy(*records):
    return "\n".join(json.dumps({"_input_hash": -5, "_session_id": "s", **r}) for r in records)


CHOICES = prodigy(
    {"answer": "accept", "accept": ["a"], "_annotator_id": "x"},
    {"answer": "accept", "accept": []},
    {"answer": "reject", "accept": ["a"]},
    {"answer": "ignore", "options": []},
)


@pytest.fixture
def read(tmp_path):
    def opened(tool, content, *required, name="export.txt", **keys):
        preset = EXPORT_FORMATS[tool]
        request = Request((preset.item, preset.rater, *required), **keys)
        return preset.open(saved(tmp_path, name, content), request)

    return opened


@pytest.mark.parametrize("content", [MTURK, MTURK.replace(',"",""\n', "\n")])
def test_mturk_marks_rejected_work_whether_or_not_rows_have_review_cells(read, content):
    source = read("mturk", content)
    assert EXPORT_FORMATS["mturk"].questions(source.columns) == ["Answer.tone"]
    assert cells(source, EXCLUSIONS, "Answer.tone") == {
        EXCLUSIONS: [None, "rejected", None],
        "Answer.tone": ["a", "b", "a"],
    }


def test_mturk_saved_as_a_workbook(tmp_path):
    pd.read_csv(saved(tmp_path, "e.csv", MTURK).path).to_excel(tmp_path / "e.xlsx", index=False)
    file = InputFile("e.xlsx", tmp_path / "e.xlsx")
    assert recognise(file) == "mturk"
    assert cells(EXPORT_FORMATS["mturk"].open(file, Request()))[EXCLUSIONS] == [
        None,
        "rejected",
        None,
    ]


def test_toloka(read):
    source, preset = read("toloka", TOLOKA), EXPORT_FORMATS["toloka"]
    assert preset.questions(source.columns) == ["OUTPUT:tone"]
    assert preset.gold("output:tone") == "GOLDEN:tone"
    assert preset.gold("INPUT:text") is None
    assert cells(source, EXCLUSIONS)[EXCLUSIONS] == [None, "rejected", "expired"]


def test_label_studio_has_a_row_for_each_annotation(read):
    source = read("label_studio", json.dumps(TASKS))
    assert EXPORT_FORMATS["label_studio"].questions(source.columns) == ["tone", "topic", "stars"]
    assert source.place(2) == "task 7"
    assert cells(source) == {
        "id": ["7"] * 3,
        "completed_by": ["1", "2", "3"],
        "tone": ["a", None, "b"],
        "topic": [["sport > golf", "news"], None, None],
        "stars": [None, "4", None],
        "data.key": ["k7"] * 3,
        "annotation.ground_truth": ["true", None, None],
        EXCLUSIONS: [None, None, "cancelled"],
    }


def test_label_studio_sets_from_a_file_of_one_task(read):
    table = cells(read("label_studio", json.dumps(TASKS[0]), multi_label=True))
    assert table["tone"] == [["a"], None, ["b"]]
    assert table["topic"] == [["sport > golf", "news"], [], None]


@pytest.mark.parametrize(
    ("tasks", "rating", "message"),
    [
        (TASKS, "mood", "'mood' marks regions"),
        (TASKS[1:], "tone", "none of its tasks has an annotation"),
        ([{"id": 1, "annotator": 1, "tone": "a"}], "tone", "record 1: .* not JSON-MIN"),
        ([{"id": 1, "annotations": [{"result": [5]}]}], "tone", "not a Label Studio task"),
    ],
)
def test_label_studio_faults(read, tasks, rating, message):
    with pytest.raises(DataError, match=message):
        read("label_studio", json.dumps(tasks), rating)


def test_prodigy_choices(read):
    source = read("prodigy", CHOICES)
    assert EXPORT_FORMATS["prodigy"].questions(source.columns) == ["accept"]
    assert cells(source, "_annotator_id", "accept", EXCLUSIONS) == {
        "_annotator_id": ["x", "s", "s", "s"],
        "accept": ["a", None, "a", None],
        EXCLUSIONS: [None, None, "rejected", "ignored"],
    }
    assert cells(read("prodigy", CHOICES, multi_label=True))["accept"] == [["a"], [], ["a"], []]


def test_prodigy_binary_questions_about_one_input_are_different_items(read):
    content = prodigy(
        {"answer": "reject", "label": "SPORT"},
        {"answer": "accept", "spans": [{"start": 0, "end": 3, "label": "ORG"}]},
        {"answer": "accept", "_view_id": "ner_manual"},
    )
    source = read("prodigy", content)
    assert EXPORT_FORMATS["prodigy"].questions(source.columns) == ["answer"]
    assert cells(source, "_item", EXCLUSIONS) == {
        "_item": ["-5 SPORT", "-5 ORG:0-3", "-5"],
        EXCLUSIONS: [None, None, "region_task"],
    }


@pytest.mark.parametrize(
    ("content", "tool"),
    [
        (MTURK, "mturk"),
        (TOLOKA.encode("utf-16"), "toloka"),
        (json.dumps(TASKS, indent=2), "label_studio"),
        (CHOICES, "prodigy"),
        ('{"HITId": 1, "WorkerId": 2, "Answer.tone": 3}', None),
        ('[{"item": 1, "completed_by": "x", "result": "pass"}]', None),
        ("item,rater,rating\n", None),
        (b"\x1f\x8b\x00", None),
        (b"", None),
    ],
    ids=range(9),
)
def test_recognise(tmp_path, content, tool):
    assert recognise(saved(tmp_path, "export", content)) == tool


def test_listing_the_presets_imports_no_reader():
    code = (
        "import sys, reliability_checks.sources.exports;"
        "sys.exit(bool({'pyarrow', 'numpy', 'orjson'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
