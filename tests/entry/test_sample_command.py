"""`sample`: an audit that is fair, repeatable, and can be joined once it is filled in."""

import csv
import io
import json
from collections import Counter
from hashlib import sha256

import pytest
from click.testing import CliRunner

from reliability_checks.entry.sample_command import sample
from tests.command import cli, gate, write_gate

AUDITED = {"join": ["audit.csv"], "gold": "truth"}
AWKWARD = ["007", "7", "1e5", "1.50", "MAR1", "1-2", "3/4", "TRUE", "12:30", "123456789012345678"]
AWKWARD += ["=1+1", "@x", "-3", "+a", "'tis", "a,b", 'say "x"', "été", "doc-12", "3f2a-9b"]


def as_csv(rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def delivery(ids=range(1, 101), step=1):
    """Two ratings an item. Of 100 items, 1 is in French, 29 in German and 70 in English."""
    rows = [
        (item, rater, "ab"[at % 2], "fr" if at < 1 else "de" if at < 30 else "en")
        for at, item in enumerate(ids)
        for rater in "xy"
    ]
    return as_csv([("item", "rater", "rating", "language"), *rows[::step]])


def ask(folder, line):
    return CliRunner().invoke(sample, [*line.split(), "--config", str(folder / "reliability.yaml")])


def drawn(folder, line):
    done = ask(folder, line)
    assert done.stderr.startswith("Drew"), done.output
    return [*csv.reader(io.StringIO(done.stdout.removeprefix("\ufeff")))]


def ids(folder, line):
    return [row[0] for row in drawn(folder, line)[1:]]


def test_the_draw_is_the_documented_one_whatever_the_order_of_rows(tmp_path):
    expected = sorted(map(str, range(1, 101)), key=lambda id: sha256(f"7:{id}".encode()).digest())
    stratified = []
    for step in (1, -1):
        write_gate(tmp_path, delivery(step=step))
        assert drawn(tmp_path, "d --size 9 --seed 7") == [
            ["item", "gold"],
            *([each, ""] for each in expected[:9]),
        ]
        stratified.append(ids(tmp_path, "d --size 9 --seed 7 --by language"))
    assert stratified[0] == stratified[1]


def test_strata_are_in_proportion_and_even_the_smallest_has_its_chance(tmp_path):
    write_gate(tmp_path, delivery())
    french = 0
    for seed in range(60):
        items = [*map(int, ids(tmp_path, f"d --size 25 --seed {seed} --by language"))]
        sizes = Counter("fr" if item == 1 else "de" if item <= 30 else "en" for item in items)
        assert len(set(items)) == 25
        assert sizes["de"] in (7, 8) and sizes["en"] in (17, 18)
        french += sizes["fr"]
    assert 8 <= french <= 22


def test_an_item_in_several_strata_is_drawn_once(tmp_path):
    write_gate(tmp_path, delivery())
    assert len(set(ids(tmp_path, "d --size 100 --seed 1 --by rater"))) == 100


@pytest.mark.parametrize("keeps_apostrophes", [True, False])
def test_awkward_ids_stay_text_and_join_as_gold(tmp_path, keeps_apostrophes):
    write_gate(tmp_path, delivery(AWKWARD), AUDITED, statistic="accuracy")
    written = ids(tmp_path, "d --size 20 --seed 1")
    plain = {each for each in written if each[0] != "'"}
    assert plain == {"7", "a,b", 'say "x"', "été", "doc-12", "3f2a-9b"}
    truth = {each: "ab"[at % 2] for at, each in enumerate(AWKWARD)}
    filled = [
        (each if keeps_apostrophes else each.removeprefix("'"), truth[each.removeprefix("'")])
        for each in written
    ]
    (tmp_path / "audit.csv").write_text(as_csv([("item", "truth"), *filled]), encoding="utf-8-sig")
    (result,) = gate(tmp_path, None, AUDITED, statistic="accuracy")
    assert (result.status, result.estimate, result.counts.items) == ("pass", 1, 20)


def test_items_that_were_left_out_are_drawn_too(tmp_path):
    order = [("doc", "line", "language"), *(("0" + d, n, "de") for d in "12" for n in "1234")]
    (tmp_path / "order.csv").write_text(as_csv([*order, ("03", "1", "en")]))
    content = "doc,line,rater,rating\n01,1,x,a\n01,2,x,b\n01,3,x,\n"
    dataset = AUDITED | {"item": ["doc", "line"], "manifest": "order.csv"}
    dataset["where"] = {"language": "de"}
    write_gate(tmp_path, content, dataset, statistic="accuracy")
    header, *rows = drawn(tmp_path, "d --size 8 --seed 1 --by doc")
    assert sorted(rows) == [[f"'{doc}", line, ""] for doc, line, _ in order[1:]]
    filled = [(doc, line, "ba"[line == "1"]) for doc, line, _ in rows]
    (tmp_path / "audit.csv").write_text(as_csv([header, *filled]))
    (result,) = gate(tmp_path, None, dataset, statistic="accuracy", min_items=2)
    assert (result.estimate, result.reason) == (1, "unanswered")


def test_a_rubric_gets_a_column_for_each_known_answer_and_strata_may_be_joined(tmp_path):
    (tmp_path / "meta.csv").write_text("item,language\n1,de\n2,en\n")
    (tmp_path / "audit.csv").touch()  # As the shell leaves it under `> audit.csv`.
    questions = {"safe": {"gold": "is_safe"}, "harm": {"gold": "is_harm", "where": {"safe": "no"}}}
    dataset = {"questions": questions, "join": ["audit.csv", "meta.csv"]}
    write_gate(tmp_path, "item,rater,safe,harm\n1,x,yes,\n2,x,no,p\n", dataset)
    header, *rows = drawn(tmp_path, "d --size 2 --seed 1 --by language")
    assert (header, sorted(rows)) == (
        ["item", "is_safe", "is_harm"],
        [["1", "", ""], ["2", "", ""]],
    )


@pytest.mark.parametrize(
    ("content", "dataset"),
    [
        ("item,language,x,y\nq1,de,a,b\nq2,en,a,a\n", {"layout": "wide"}),
        ("rater,language,Clip q1,Clip q2\nx,de,a,b\ny,de,a,a\n", {"headings": "Clip {item}"}),
    ],
)
def test_other_layouts(tmp_path, content, dataset):
    write_gate(tmp_path, content, dataset)
    assert sorted(ids(tmp_path, "d --size 2 --seed 1 --by language")) == ["q1", "q2"]


@pytest.mark.parametrize(
    ("content", "dataset", "line", "message"),
    [
        (delivery(), {}, "d --size 101", "has 100 items"),
        (delivery(), {}, "ratings.csv --size 1", "not a file"),
        (delivery(), {}, "d --size 1 --by langauge", "Did you mean 'language'"),
        (delivery(["007", "'007"]), {}, "d --size 2", "apostrophe"),
        (delivery(["a##[error]", "b"]), {}, "d --size 2", "Use --output"),
        ("x,y\na,b\nb,b\n", {"layout": "wide", "raters": ["x", "y"]}, "d --size 1", "names its"),
    ],
)
def test_refusals(tmp_path, content, dataset, line, message):
    write_gate(tmp_path, content, dataset)
    done = ask(tmp_path, f"{line} --seed 1")
    assert (done.stdout, message in done.stderr) == ("", True)


def test_the_command_writes_a_new_file_and_never_over_answers(tmp_path):
    write_gate(tmp_path, delivery(), AUDITED)
    (tmp_path / "next.json").write_text(json.dumps([{"item": "n", "rater": "x", "rating": "a"}]))
    line = [
        "sample",
        "d",
        "--size",
        "1",
        "--seed",
        "1",
        "--data",
        "d=next.json",
        "--output",
        "audit.csv",
    ]
    assert cli(*line, cwd=tmp_path).returncode == 0
    assert (tmp_path / "audit.csv").read_bytes() == b"\xef\xbb\xbfitem,truth\r\nn,\r\n"
    again = cli(*line, cwd=tmp_path)
    assert (again.returncode, "exists" in again.stderr) == (2, True)
