"""Regions from each tool's export: the same result as from a table, or an error with its place."""

import json
import random
import zipfile

import pytest

import reliability_checks
from reliability_checks.sources import archives, decoding, json_stream
from tests.command import cli, gate, said, write_gate
from tests.sources.region_exports import (
    SPAN_EXPORTS,
    as_brat,
    as_doccano,
    as_label_studio,
    as_prodigy,
    as_table,
    checked,
    coco,
    drawn,
    lines,
    prodigy_record,
    save,
    simulated_spans,
    task,
    zipped,
)

BRAT = {"path": "*/*.ann", "format": "brat"}
COCO = {"path": "*.json", "format": "coco"}
CONLL = {"path": "*.conll", "format": "conll"}
DOCCANO = {"path": "*.jsonl", "format": "doccano"}
PRODIGY = {"path": "e.jsonl", "format": "prodigy"}
BOX = {"bbox": [0, 0, 4, 10]}
CAT = {"x": 0, "y": 0, "width": 10, "height": 10}
SPAN = {"start": 0, "end": 4, "label": "A"}


def studio(folder, tasks, regions, keys=None, **check):
    dataset = {"path": "e.json", "format": "label_studio"} | (keys or {})
    return checked(folder, {"e.json": json.dumps(tasks)}, dataset, regions, **check)


def twice(x, y):
    """Two tasks with these results of two raters."""
    return [task(1, x, y), task(2, x, y)]


def assert_refused(result, *words):
    assert result.status == "error"
    assert all(word in said(result) for word in words), said(result)


@pytest.mark.parametrize("export", SPAN_EXPORTS)
@pytest.mark.parametrize(("seed", "statistic"), [(1, "f1"), (2, "dice")])
def test_an_export_gives_what_a_table_of_its_spans_gives(tmp_path, export, seed, statistic):
    data = simulated_spans(seed)
    expected = checked(tmp_path, *as_table(*data), statistic=statistic)
    result = checked(tmp_path, *export(*data), statistic=statistic)
    assert 0.2 < expected.estimate < 0.9
    assert result.estimate == pytest.approx(expected.estimate)
    assert result.account.ratings_used == 36


@pytest.mark.parametrize("export", SPAN_EXPORTS)
def test_without_its_keys_the_error_says_what_to_set(tmp_path, export):
    files, dataset = export(*simulated_spans(1))
    save(tmp_path, files)
    if dataset["format"] in ("label_studio", "prodigy"):
        assert_refused(gate(tmp_path, None, dataset)[0], "`regions: spans`")
        return
    errors = reliability_checks.run(write_gate(tmp_path, None, dataset)).errors
    assert "`regions: spans`" in str(errors)
    (result,) = gate(tmp_path, None, {"path": dataset["path"]})
    assert_refused(result, f"`format: {dataset['format']}`")


def test_label_studio_joins_a_shape_to_its_labels_and_names_what_it_leaves(tmp_path):
    def box(label):
        return [
            drawn("rectangle", "rect", id="a", **CAT),
            drawn("labels", id="a", labels=[label], **CAT),
            drawn("choices", "blurred", id="a", choices=["yes"], **CAT),
            {"type": "relation", "from_id": "a", "to_id": "a"},
        ]

    bare = [drawn("rectangle", "rect", id="b", **CAT)]
    tasks = [task(1, box("cat"), box("cat")), task(2, box("cat"), box("dog") + bare)]
    for keys in ({}, {"rating": "label"}):
        result = studio(tmp_path, tasks, "boxes", keys)
        assert result.estimate == pytest.approx(2 / 5)
        assert "not compared: 4 per-region answers, 4 relations" in said(result)
    assert studio(tmp_path, tasks, "boxes", {"rating": "none"}).estimate == 1


@pytest.mark.parametrize(
    ("result", "name"),
    [
        (drawn("brushlabels", "other", rle=[0], brushlabels=["a"]), "brush masks"),
        (drawn("keypointlabels", "other", x=1, y=1, width=1, keypointlabels=["a"]), "keypoints"),
        (drawn("ellipselabels", "other", x=1, y=1, radiusX=1, ellipselabels=["a"]), "ellipses"),
        (drawn("videorectangle", "other", sequence=[], labels=["a"]), "video"),
        (drawn("labels", "other", labels=["a"], **CAT) | {"item_index": 1}, "several images"),
        (drawn("polygonlabels", "other", points=[], polygonlabels=["a"]), "`regions: polygons`"),
    ],
)
def test_label_studio_refuses_by_name_unless_another_control_is_chosen(tmp_path, result, name):
    box = drawn("rectanglelabels", rectanglelabels=["cat"], **CAT)
    tasks = twice([box, result], [box])
    assert_refused(studio(tmp_path, tasks, "boxes"), "task 1", name)
    assert_refused(studio(tmp_path, tasks, "boxes", {"rating": "other"}), name)
    chosen = studio(tmp_path, tasks, "boxes", {"rating": "label"})
    assert (chosen.estimate, "2 'other' regions" in said(chosen)) == (1, True)


def test_label_studio_wants_one_control_that_it_has(tmp_path):
    spans = [drawn("labels", name, start=0, end=4, labels=["A"]) for name in ("who", "where")]
    tasks = twice(spans, spans)
    assert_refused(studio(tmp_path, tasks, "spans"), "'who', 'where'", "`rating`")
    assert_refused(studio(tmp_path, tasks, "spans", {"rating": "whom"}), "Did you mean 'who'")


def test_label_studio_polygons_and_sound(tmp_path):
    def shape(points):
        return [drawn("polygonlabels", size=(300, 50), points=points, polygonlabels=["a"])]

    def sound(end):
        return [drawn("labels", start=0.5, end=end, channel=0, labels=["speech"])]

    square, half = [[0, 0], [40, 0], [40, 40], [0, 40]], [[0, 0], [40, 0], [0, 40]]
    for shapes, regions in [
        ((shape(square), shape(half)), "polygons"),
        (map(sound, (2.5, 1.5)), "segments"),
    ]:
        result = studio(tmp_path, twice(*shapes), regions, statistic="dice")
        assert result.estimate == pytest.approx(2 / 3)


def test_label_studio_cannot_turn_a_box_on_an_image_of_unknown_size(tmp_path):
    box = [drawn("rectanglelabels", rectanglelabels=["cat"], rotation=30, **CAT)]
    assert_refused(studio(tmp_path, twice(box, box), "boxes"), "task 1", "`original_width`")


@pytest.mark.parametrize("start", [4, 5, 3], ids=["code points", "UTF-16", "one for a line end"])
def test_label_studio_offsets_count_as_their_quotes_show(tmp_path, start):
    text = "😀\r\n Oslo is" if start < 5 else "😀\r\n Oslo"
    x, y = ([drawn("labels", start=at, end=at + 4, text="Oslo", labels=["A"])] for at in (4, start))
    assert studio(tmp_path, [task(n, x, y, text=text) for n in (1, 2)], "spans").estimate == 1


def test_label_studio_offsets_are_held_to_a_text_but_not_to_its_link(tmp_path):
    x = [drawn("labels", start=40, end=44, labels=["A"])]
    assert_refused(
        studio(tmp_path, [task(7, x, x, text="Oslo")], "spans"), "task 7", "past the end"
    )
    linked = [task(n, x, x, text="s3://texts/a.txt") for n in (1, 2)]
    assert studio(tmp_path, linked, "spans").estimate == 1


def test_skips_are_unanswered_and_other_fields_slice(tmp_path):
    data = simulated_spans(3)
    tasks = json.loads(as_label_studio(*data)[0]["e.json"])
    tasks[1]["annotations"][0]["was_cancelled"] = True
    result = studio(tmp_path, tasks, "spans", {"where": {"data.title": "A title"}})
    assert dict(result.account.ratings_dropped) == {"cancelled": 1}
    records = [*map(json.loads, as_prodigy(*data)[0]["e.jsonl"].splitlines())]
    records[3]["answer"], records[7]["answer"] = "ignore", "reject"
    result = checked(tmp_path, {"e.jsonl": lines(records)}, PRODIGY)
    assert dict(result.account.ratings_dropped) == {"ignored": 1, "skipped": 1}


def test_a_second_submission_is_a_duplicate_and_is_not_merged(tmp_path):
    records = [prodigy_record(item, rater, [SPAN]) for item in (1, 2) for rater in "xy"]
    files = {"e.jsonl": lines([prodigy_record(1, "x", [SPAN | {"end": 9}]), *records])}
    assert_refused(checked(tmp_path, files, PRODIGY), "`duplicates: last`")
    assert checked(tmp_path, files, PRODIGY | {"duplicates": "last"}).estimate == 1


@pytest.mark.parametrize("view", ["ner", "review", "blocks", None])
def test_prodigy_spans_that_were_only_shown_are_no_regions(tmp_path, view):
    records = [prodigy_record(item, rater, [SPAN], view) for item in (1, 2) for rater in "xy"]
    assert_refused(checked(tmp_path, {"e.jsonl": lines(records)}, PRODIGY), "not_a_drawing_task")


def test_prodigy_images_and_sound(tmp_path):
    def export(x, y, view="image_manual"):
        own = {"x": x, "y": y}
        records = (prodigy_record(n, r, [], view) | own[r] for n in (1, 2) for r in "xy")
        return {"e.jsonl": lines(records)}

    corners = {"label": "A", "points": [[0, 0], [0, 10], [10, 10], [10, 0]]}
    triangle = {"label": "A", "type": "polygon", "points": corners["points"][:3]}
    boxes = export({"spans": [corners]}, {"spans": [corners | CAT | {"type": "rect"}]})
    assert checked(tmp_path, boxes, PRODIGY, "boxes", "dice").estimate == 1
    mixed = export({"spans": [corners]}, {"spans": [triangle]})
    assert checked(tmp_path, mixed, PRODIGY, "polygons", "dice").estimate == pytest.approx(2 / 3)
    assert_refused(checked(tmp_path, mixed, PRODIGY, "boxes"), "line 2", "`regions: polygons`")
    sound = export({"audio_spans": [SPAN]}, {"audio_spans": [SPAN | {"end": 2.0}]}, "audio_manual")
    assert checked(tmp_path, sound, PRODIGY, "segments", "dice").estimate == pytest.approx(2 / 3)


@pytest.mark.parametrize(
    ("record", "words"),
    [
        ({"label": [[0, 99, "A"]]}, "past the end"),
        ({"label": [[None, None, "A"]]}, "no `start`"),
        ({"label": [[0, "four", "A"]]}, "not a number"),
        ({"label": ["positive"]}, "`multi_label: true`"),
        ({"label": [], "text": "another"}, "not the same"),
        ({"cats": []}, "no `label` or `entities`"),
    ],
)
def test_doccano_faults_have_their_line(tmp_path, record, words):
    good = [{"id": n, "text": "Oslo is", "label": [[0, 4, "A"]]} for n in (1, 2)]
    files = {
        "x.jsonl": lines(good),
        "y.jsonl": lines([good[0], {"id": 2, "text": "Oslo is"} | record]),
    }
    assert_refused(checked(tmp_path, files, DOCCANO), "y.jsonl, line 2", words)


def test_doccano_names_a_user_who_marked_nothing(tmp_path):
    tokens, marked = simulated_spans(1)
    expected = checked(tmp_path, *as_doccano(tokens, marked))
    files, _ = as_doccano(tokens, {(item, "admin"): [] for item in range(12)})
    result = checked(tmp_path, files, DOCCANO)
    assert result.estimate < expected.estimate
    assert "admin.jsonl has no span" in said(result)
    assert checked(tmp_path, {}, DOCCANO | {"raters": [*"xyz"]}).estimate == expected.estimate


def test_a_zip_that_cannot_be_read_whole_is_refused(tmp_path, monkeypatch):
    files, dataset = as_doccano(*simulated_spans(1))[0], DOCCANO | {"path": "a.zip"}
    stored = zipped(files, zipfile.ZIP_STORED)
    for content, words in [
        (stored[:-200], "cannot be unpacked"),
        (stored.replace(b"PER", b"ORG"), "CRC"),
        (zipped(files, zipfile.ZIP_BZIP2), "Deflate"),
        (zipped({"a.csv": "1,2,3"}), "no '.jsonl' file"),
    ]:
        assert_refused(checked(tmp_path, {"a.zip": content}, dataset), "a.zip", words)
    monkeypatch.setattr(archives, "MAX_UNPACKED_BYTES", 1000)
    assert_refused(checked(tmp_path, {"a.zip": stored}, dataset), "limit of 1,000 bytes")


@pytest.mark.parametrize("id", [int, str])
def test_coco_a_listed_image_was_seen_and_no_other(tmp_path, id):
    files = {
        "x.json": coco([(2, BOX), (1, BOX), (0, BOX)], ["p.jpg", "q.jpg", "r.jpg"], id),
        "y.json": coco([(1, BOX)], ["q.jpg", "p.jpg"], id),
    }
    assert checked(tmp_path, files, COCO, "boxes").estimate == pytest.approx(2 / 3)
    files = {"x.json": coco([(0, BOX), (1, BOX)], id=id), "y.json": coco([], id=id)}
    assert checked(tmp_path, files, COCO | {"where": {"batch": [0, 1]}}, "boxes").estimate == 0


@pytest.mark.parametrize(
    ("own", "regions", "dice"),
    [
        ({"bbox": [-3, 3, 10, 4], "attributes": {"rotation": 90}}, "boxes", 1),
        (BOX | {"iscrowd": 1}, "boxes", 0),
        ({"segmentation": [[0, 0, 4, 0, 4, 5, 0, 5]]}, "polygons", 2 / 3),
    ],
    ids=["turned about its centre", "a crowd", "polygons"],
)
def test_coco_shapes(tmp_path, own, regions, dice):
    whole = BOX | {"segmentation": [[0, 0, 4, 0, 4, 10, 0, 10]]}
    files = {
        f"{rater}/instances.json": coco([(0, each), (1, each)])
        for rater, each in (("x", whole), ("y", own))
    }
    result = checked(tmp_path, files, COCO | {"path": "*/*.json"}, regions, "dice")
    assert result.estimate == pytest.approx(dice)


@pytest.mark.parametrize(
    ("own", "regions", "words"),
    [
        ({"segmentation": {"counts": "0a", "size": [9, 9]}}, "polygons", "mask (RLE)"),
        (BOX | {"segmentation": []}, "polygons", "`regions: boxes`"),
        ({"keypoints": [1, 1, 2]}, "boxes", "Keypoints cannot"),
        ({"bbox": [0, 0, 4, 10, 45]}, "boxes", "four numbers"),
        ({"bbox": [""] * 4}, "boxes", "no `x`"),
        ({"bbox": [None] * 4}, "boxes", "four numbers"),
        ({"bbox": [0, 0, "wide", 10]}, "boxes", "not a number"),
        (BOX | {"image_id": 9}, "boxes", "`image_id`, '9'"),
        (BOX | {"category_id": 9}, "boxes", "`category_id`, '9'"),
    ],
)
def test_coco_faults_have_their_entry(tmp_path, own, regions, words):
    good = BOX | {"segmentation": [[0, 0, 4, 0, 4, 10]]}
    files = {"x.json": coco([(0, good)]), "y.json": coco([(1, good), (0, own)])}
    assert_refused(checked(tmp_path, files, COCO, regions), "y.json, entry 2 of `annot", words)


def test_a_mask_from_cvat_is_no_crowd(tmp_path):
    mask = BOX | {"segmentation": {"counts": "0"}, "iscrowd": 1}
    files = {"x.json": coco([(0, BOX), (1, BOX)]), "y.json": coco([(0, mask), (1, mask)])}
    assert checked(tmp_path, files, COCO, "boxes").estimate == 0
    brushed = mask | {"attributes": {"occluded": False}}
    result = checked(tmp_path, {"y.json": coco([(0, brushed), (1, brushed)])}, COCO, "boxes")
    assert result.estimate == 1
    assert "2 masks, 2 attribute sets" in said(result)


def test_coco_counts_masks_and_refuses_damage(tmp_path):
    whole = coco(
        [(n, BOX | {"segmentation": {"counts": "0"}, "keypoints": [1, 1, 2]}) for n in (0, 1)]
    )
    result = checked(tmp_path, {"x.json": whole, "y.json": whole}, COCO, "boxes")
    assert "not compared: 4 masks, 4 keypoint sets" in said(result)
    for content, words in [
        (whole[:-9], "not valid JSON"),
        (whole + whole, "the end of the file"),
        ('[{"image_id": 1}]', "one object with"),
        ('{"images": [{}], "version": 1}', "no list of `annotations`"),
        (coco([], ["p.jpg", "p.jpg"]), "same `file_name`"),
    ]:
        assert_refused(checked(tmp_path, {"y.json": content}, COCO, "boxes"), "y.json", words)


@pytest.mark.parametrize("indent", [None, 1])
def test_coco_reads_the_same_in_blocks_of_any_size(tmp_path, monkeypatch, indent):
    rng, images = random.Random(5), [f"{n}.jpg" for n in range(30)]
    odd = [{"note": "},{"}, {"parts": [{}, {}]}, {"iscrowd": True}, {"attributes": {"rotation": 5}}]
    files = {}
    for rater in "xy":
        boxes = [(n % 30, {"bbox": [n, rng.random(), 3, 4]}) for n in range(400)]
        for own in odd:
            rng.choice(boxes)[1].update(own)
        files[f"{rater}.json"] = json.dumps(json.loads(coco(boxes, images)), indent=indent)
    monkeypatch.setattr(json_stream, "BLOCK_CHARS", 150)
    monkeypatch.setattr(decoding, "BLOCK_BYTES", 150)
    monkeypatch.setattr(json_stream, "_ARROW_BLOCKS", 2)
    by_arrow = checked(tmp_path, files, COCO, "boxes", "dice").estimate
    monkeypatch.setattr(json_stream, "_SHORTCUT_BLOCKS", 0)
    assert 0.8 < by_arrow == pytest.approx(checked(tmp_path, {}, COCO, "boxes", "dice").estimate)


def brat(x, y, text_of_y="Oslo\nand Bergen"):
    files = {"x/{}.ann": x, "y/{}.ann": y, "x/{}.txt": "Oslo\nand Bergen", "y/{}.txt": text_of_y}
    return {name.format(n): content for name, content in files.items() for n in (1, 2)}


def test_brat_fragments_relations_and_line_ends(tmp_path):
    split = "T1\tLOC 0 4;9 15\tOslo Bergen\r\nR1\tNear Arg1:T1 Arg2:T1\r\nA1\tNegated T1\r\n"
    result = checked(tmp_path, brat(split, "T1\tLOC 0 15\tOslo and Bergen"), BRAT, statistic="dice")
    assert result.estimate == pytest.approx(20 / 25)
    assert "not compared: 2 relations, 2 attributes" in said(result)
    for offsets in ("9 15", "10 16"):
        files = brat("T1\tLOC 9 15\tBergen", f"T1\tLOC {offsets}\tBergen", "Oslo\r\nand Bergen")
        assert checked(tmp_path, files, BRAT).estimate == 1


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("T2\tLOC 5 8\tBergen", "has 'and' there"),
        ("T2\tLOC 90 96\tBergen", "ends before"),
        ("T2\tLOC 9", "no brat annotation"),
        ("<<<<<<< HEAD", "merge conflict"),
    ],
)
def test_brat_faults_have_their_line(tmp_path, line, words):
    files = brat("", f"T1\tLOC 0 4\tOslo\n{line}\n")
    assert_refused(checked(tmp_path, files, BRAT), "y/1.ann, line 2", words)


def test_folders_of_several_files_need_a_field_for_the_rater(tmp_path):
    files = {f"{rater}/{batch}.json": coco([(0, BOX)], [batch]) for rater in "xy" for batch in "ab"}
    assert_refused(checked(tmp_path, files, COCO | {"path": "*/*.json"}, "boxes"), "{rater}")
    assert checked(tmp_path, {}, COCO | {"path": "{rater}/*.json"}, "boxes").estimate == 1
    files = {f"{r}/{batch}/1.ann": "T1\tA 0 4\tOslo" for r in "xy" for batch in "ab"}
    assert_refused(checked(tmp_path, files, BRAT | {"path": "*/*/*.ann"}), "{rater}")
    keys = {"path": "{rater}/{batch}/*.ann", "item": ["batch", "item"]}
    assert checked(tmp_path, {}, BRAT | keys).account.ratings_used == 4


def test_brat_texts_are_hashed_and_watched_by_the_hook(tmp_path):
    files, dataset = as_brat(*simulated_spans(1, items=3))
    result = checked(tmp_path, files | {"notes.txt": "Notes."}, dataset, min=1)
    assert {each.name for each in result.account.inputs if each.sha256} == set(files)
    assert cli("hook", "notes.txt", cwd=tmp_path).returncode == 0
    assert cli("hook", "y/1.txt", cwd=tmp_path).returncode == 1


@pytest.mark.parametrize(
    ("x", "y", "f1"),
    [
        ("B-A I-A B-A O", "I-A E-A S-A O", 1),
        ("B-A I-A B-A O", "B-A L-A U-A O", 1),
        ("B-A B-B O B-A", "B-A I-B O I-A", 1),
        ("B-A I-A O B-A", "B-A B-A O B-A", 2 / 5),
        ("B I O O", "B I O B", 2 / 3),
    ],
)
def test_conll_schemes(tmp_path, x, y, f1):
    rows = zip("abcd", x.split(), y.split(), strict=True)
    sentence = "".join(f"{at} {' '.join(row)}\r\n" for at, row in enumerate(rows))
    files = {"t.conll": f"id token x y\n{sentence}\n \n{sentence}\n1 e B-A _\n2 f O _"}
    result = checked(tmp_path, files, CONLL | {"raters": ["x", "y"]})
    assert result.estimate == pytest.approx(f1)


def test_conll_tags_may_come_first_and_accents_in_either_form(tmp_path):
    files = {"x.conll": "B-A på\nO i\n\n" * 2, "y.conll": "pa\u030a B-A\ni O\n\n" * 2}
    assert checked(tmp_path, files, CONLL).estimate == 1
    assert_refused(checked(tmp_path, {"x.conll": "B-A O\n"}, CONLL), "every column holds tags")


def test_conll_layers_are_not_raters(tmp_path):
    text = "Oslo NNP B-NP B-LOC\nis VBZ B-VP {}\n\n" * 2
    files = {"x.conll": text.format("O", "O"), "y.conll": text.format("O", "B-LOC")}
    assert_refused(checked(tmp_path, files, CONLL), "`rating: column_4`")
    named = {"columns": ["word", "pos", "chunk", "ner"], "rating": "ner"}
    for keys in ({"rating": "column_4"}, named):
        assert checked(tmp_path, files, CONLL | keys).estimate == pytest.approx(4 / 5)


@pytest.mark.parametrize(
    ("last", "words"),
    [
        ("New B-A\nYork I-A\n's O\n", "not the same"),
        ("New B-A\n\nYork's I-A\n", "not the same"),
        ("New LOC\nYork's O\n", "'LOC' in column_2 is no BIO tag"),
        ("New _\nYork's O\n", "no BIO tag"),
        ("New\nYork's O\n", "1 column, not 2"),
    ],
)
def test_conll_faults_have_their_line(tmp_path, last, words):
    first = "Oslo B-A\nis O\n\n"
    files = {"x.conll": first + "New B-A\nYork's I-A\n", "y.conll": first + last}
    assert_refused(checked(tmp_path, files, CONLL), "y.conll", "line 4", words)
