"""What the tools write beyond their plainest export. The data is made up; the keys are theirs."""

import json

import pytest
import yaml

from tests.command import cli, said
from tests.sources.region_exports import checked, coco, drawn, lines, prodigy_record, save, task
from tests.sources.test_region_exports import (
    BOX,
    BRAT,
    CAT,
    CONLL,
    PRODIGY,
    SPAN,
    assert_refused,
    studio,
    twice,
)


def proposed(folder, files, path):
    save(folder, files)
    done = cli("init", path, cwd=folder)
    assert done.returncode == 0, done.stderr
    return [*yaml.safe_load((folder / "reliability.yaml").read_text())["datasets"].values()]


def period(start, end):
    value = {"start": start, "end": end, "instant": start == end, "timeserieslabels": ["Run"]}
    return [drawn("timeserieslabels", **value)]


def test_label_studio_dates_are_times(tmp_path):
    x = period("2024-02-28 00:00:00.000000", "2024-03-01 00:00:00.000000")
    y = period("2024-02-29T01:00:00+01:00", "2024-03-01")
    result = studio(tmp_path, twice(x, y), "segments", statistic="dice")
    assert result.estimate == pytest.approx(2 / 3)
    unclear = period("01/02/2024", "03/02/2024")
    assert_refused(studio(tmp_path, twice(x, unclear), "segments"), "task 1", "'01/02/2024'")


def test_label_studio_instants_are_refused_and_not_dropped(tmp_path):
    tasks = twice(period(0, 5) + period(7, 7), period(0, 5) + period(9, 9))
    assert_refused(studio(tmp_path, tasks, "segments"), "task 1", "instants of a time series")


def test_label_studio_a_choice_about_each_region_can_be_its_label(tmp_path):
    def segment(intent):
        place = {"id": "a", "start": 0.5, "end": 2.0, "channel": 0}
        return [
            drawn("labels", labels=["Segment"], **place),
            drawn("choices", "intent", choices=[intent], **place),
        ]

    tasks = [task(1, segment("Ask"), segment("Ask")), task(2, segment("Ask"), segment("Tell"))]
    assert studio(tmp_path, tasks, "segments").estimate == 1
    assert studio(tmp_path, tasks, "segments", {"rating": "intent"}).estimate == 0.5
    datasets = proposed(tmp_path / "new", {"e.json": json.dumps(tasks)}, "e.json")
    assert [each["rating"] for each in datasets] == ["label", "intent"]


def test_label_studio_a_taxonomy_can_draw(tmp_path):
    def span(*path):
        return [drawn("taxonomy", id="a", start=0, end=4, taxonomy=[path])]

    city = span("Place", "City")
    tasks = [task(1, city, city), task(2, city, span("Team", "City"))]
    assert studio(tmp_path, tasks, "spans").estimate == 0.5


@pytest.mark.parametrize("is_kept", [True, False])
def test_suggestions_that_were_left_unchanged_are_counted(tmp_path, is_kept):
    def box(origin):
        return [drawn("rectanglelabels", rectanglelabels=["cat"], **CAT) | {"origin": origin}]

    tasks = twice(box("prediction" if is_kept else "prediction-changed"), box("manual"))
    spans = {"x": SPAN | ({"source": "a_model"} if is_kept else {}), "y": SPAN}
    records = [prodigy_record(item, rater, [spans[rater]]) for item in (1, 2) for rater in "xy"]
    for result in (
        studio(tmp_path, tasks, "boxes"),
        checked(tmp_path, {"e.jsonl": lines(records)}, PRODIGY),
    ):
        assert ("a model drew 2 of 4 regions" in said(result)) == is_kept


@pytest.mark.parametrize(
    ("session", "rater_from"), [(None, "file"), ("2024-01-3{0}_09-00-00", "file"), ("{1}", None)]
)
def test_prodigy_files_are_raters_unless_sessions_have_names(tmp_path, session, rater_from):
    files = {
        f"{rater}.jsonl": lines(
            prodigy_record(n, session and session.format(n, rater), [SPAN]) for n in (0, 1)
        )
        for rater in "xy"
    }
    (dataset,) = proposed(tmp_path, files, "*.jsonl")
    assert dataset.get("rater_from") == rater_from


def test_prodigy_is_recognised_behind_an_embedded_image(tmp_path):
    records = [prodigy_record(n, r, [CAT], "image_manual") for n in (1, 2) for r in "xy"]
    records[0] = {"image": "data:image/png;base64," + "A" * 1_100_000} | records[0]
    (dataset,) = proposed(tmp_path, {"e.jsonl": lines(records)}, "e.jsonl")
    assert (dataset["format"], dataset["regions"]) == ("prodigy", "boxes")


def test_a_glob_passes_over_the_schema_that_init_writes(tmp_path):
    files = {"x.json": coco([(0, BOX), (1, BOX)]), "y.json": coco([(1, BOX), (0, BOX)])}
    proposed(tmp_path, files, "*.json")
    assert (tmp_path / "reliability.schema.json").exists()
    assert cli("run", cwd=tmp_path).returncode == 0


@pytest.mark.parametrize(
    ("line", "is_read"),
    [
        ("0 4 \tOslo", True),
        ("0 4\tOslo\tsure", True),
        ("0 4\tOslo sure", True),
        ("0 3\tOslo", False),
    ],
)
def test_brat_lets_a_remark_follow_the_text(tmp_path, line, is_read):
    own = {"x/{}.ann": "T1\tA 0 4\tOslo", "y/{}.ann": f"T1\tA {line}", "y/{}.txt": "Oslo is"}
    result = checked(tmp_path, {k.format(n): v for k, v in own.items() for n in (1, 2)}, BRAT)
    if is_read:
        assert result.estimate == 1
    else:
        assert_refused(result, "has 'Osl' there")


def test_conll_middle_tags_and_comments_after_a_tab(tmp_path):
    def file(*tags):
        tokens = "".join(f"w{at}\t{tag}\n" for at, tag in enumerate(tags))
        return f"#\ta source\t[2024-01-31]\n{tokens}\n" * 2

    files = {"x.conll": file("B-A", "M-A", "M-A", "E-A"), "y.conll": file("B-A", *["I-A"] * 3)}
    assert checked(tmp_path, files, CONLL).estimate == 1


def test_conll_is_recognised_with_its_tags_in_any_column(tmp_path):
    sentences = "1\tOslo\tB-A\t+\n2\tis\tO\t+\n\n" * 2
    files = {"x.tsv": sentences, "y.tsv": sentences.replace("B-A", "O", 1)}
    assert proposed(tmp_path, files, "*.tsv")[0]["format"] == "conll"
