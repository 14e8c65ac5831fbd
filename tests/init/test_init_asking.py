"""What a file leaves open is asked, and every answer that is offered runs."""

import os
import shutil
import subprocess

import pandas as pd
import pytest
import yaml

from reliability_checks.init.choice import Undecided, find_datasets
from reliability_checks.init.reading import Flags
from tests.command import COMMAND, cli
from tests.init.simulated import (
    ITEMS,
    LIKERT,
    THREE,
    counts,
    grades,
    long,
    panel,
    scores,
    stacked,
    survey,
    with_ids,
)
from tests.init.test_init_command import attempt, initialised, refused, write

CODES = with_ids(panel([1, 2, 3]))
LONG = long(panel())


def with_first(frame, value):
    frame = frame.astype(object)
    frame.iloc[0, 0] = value
    return with_ids(frame)


OPEN = {
    "scores or codes": (CODES, {"statistic": "icc"}, {"statistic": "fleiss_kappa"}),
    "numbered steps or numbered classes": (
        long(panel(["2. flu", "10. cold", "1. asthma"])),
        {"categories": ["1. asthma", "2. flu", "10. cold"], "level": "ordinal"},
        {"statistic": "fleiss_kappa"},
    ),
    "a rater or a condition": (
        stacked("lighting", "xy", lambda seed: long(scores(seed=seed), "product", "guest", "z")),
        {"rater": "guest"},
        {"rater": "lighting"},
    ),
    "a named rater who repeats": (
        pd.concat([long(scores(seed=seed), "machine", "worker", "score") for seed in (1, 2)]),
        {"item": "machine", "rater": "worker", "duplicates": "mean"},
    ),
    "two questions or two raters": (with_ids(grades(["fluency", "accuracy"])), {"layout": "wide"}),
    "numbered questions": (with_ids(grades(["q1", "q2", "q3"])), {"layout": "wide"}),
    "raters who do not agree": (with_ids(panel(noise=1)), {"raters": THREE}),
    "a reader or the truth": (
        with_ids(panel(raters=["Reader 1", "Reader 2", "Histology"]), "Case"),
        {"raters": ["Reader 1", "Reader 2"]},
        {"raters": ["Reader 1", "Reader 2", "Histology"]},
    ),
    "which half of a heading is the rater": (
        with_ids(grades(["ann_look", "bob_look", "ann_feel", "bob_feel"])),
        {"raters": ["ann_look", "bob_look"]},
        {"raters": ["ann_look", "ann_feel"]},
    ),
    "rows or columns as raters": (survey(panel(items=8), "{}", "x"), {"headings": "{item:d}"}),
    "a form whose headings are the items' texts": (
        survey(panel(items=5), "{}")
        .set_axis(["Name", "Win cash", "See you", "Big sale", "Call mum", "Act now"], axis=1)
        .assign(Timestamp="2024-05-01 10:00:00"),
        {"headings": "{item}", "rater": "Name", "where": {"item": {"not": ["Timestamp"]}}},
    ),
    "meters or runs as raters": (
        stacked("run", [1, 2], lambda _: long(scores("AB"), "subject", "measure", "value")),
        {"rater": "run", "by": "measure"},
        {"rater": "measure", "by": "run"},
    ),
    "percentages": (with_ids(counts(panel(raters="abcd")) * 25), {"layout": "counts"}),
    "a row per label": (
        pd.concat([LONG, long(panel(seed=2))]),
        {"duplicates": "union"},
        {"duplicates": "last"},
    ),
    "scores given twice": (
        pd.concat([long(scores()), long(scores(seed=5))[:1]]),
        {"duplicates": "mean"},
    ),
    "a rating with no rater": (pd.concat([LONG, LONG[:1].assign(rater="")]), {"invalid": "drop"}),
    "a word among scores": (
        with_first(scores(), "absent"),
        {"missing": ["absent"], "statistic": "icc"},
    ),
    "a typo among grades": (
        with_first(panel(LIKERT), "Agre"),
        {"missing": ["Agre"], "categories": LIKERT},
        {"missing": None, "statistic": "fleiss_kappa"},
    ),
}


@pytest.mark.parametrize("case", OPEN)
def test_each_likely_reading_is_a_command_that_runs(tmp_path, case):
    frame, *expected = OPEN[case]
    path = write(tmp_path, frame.to_csv(index=False))
    config, said, offers = attempt(path)
    assert not config.exists(), said
    started = [initialised(path, output=f"{at}.yaml", flags=each) for at, each in enumerate(offers)]
    assert all(not each.result.errors for each in started)
    for keys in expected:
        assert keys in [{key: each.keys.get(key) for key in keys} for each in started], said


@pytest.mark.parametrize(
    "frame", [with_ids(panel(raters=["label"])), pd.concat([with_ids(panel(raters=["label"]))] * 2)]
)
def test_one_rater_gets_no_config(tmp_path, frame):
    assert "Found: 'id', 'label'" in refused(write(tmp_path, frame.to_csv(index=False)))


GRID = with_ids(
    scores(["size_ann", "size_bo"]).join(panel(raters=["kind_ann", "kind_bo"])), "doc_id"
)
TICKS = pd.get_dummies(LONG, columns=["rating"], prefix_sep=".", dtype=int)
TOLD = {
    "long": (
        long(panel(), "a", "b", "c"),
        "--item b --rater a --rating c",
        {"item": "b", "rater": "a", "rating": "c"},
    ),
    "some raters": (with_ids(panel()), "--rater Ann --rater Cy", {"raters": ["Ann", "Cy"]}),
    "grades": (CODES, "--scale grades", {"level": "ordinal"}),
    "an order": (
        LONG,
        "--scale grades --set categories=[ham,promo,spam]",
        {"categories": ["ham", "promo", "spam"], "level": "ordinal"},
    ),
    "labels": (with_ids(panel(LIKERT)), "--scale labels", {"statistic": "fleiss_kappa"}),
    "a template": (
        GRID,
        "--headings {question}_{rater}",
        {"item": "doc_id", "where": {"question": "size"}, "statistic": "icc"},
    ),
    "ticks": (TICKS, "--headings rating.{rating}", {"categories": ["ham", "promo", "spam"]}),
    "a filter": (LONG, "--set where={rater:\t[Ann,Bob]}", {"statistic": "cohen_kappa"}),
}


@pytest.mark.parametrize("case", TOLD)
def test_flags_settle_it(tmp_path, case):
    frame, flags, expected = TOLD[case]
    flags = [each.replace("\t", " ") for each in flags.split(" ")]
    started = initialised(write(tmp_path, frame.to_csv(index=False)), flags=flags)
    assert {key: started.keys.get(key) for key in expected} == expected
    assert started.result.status != "error"


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--rater ratr", "Did you mean 'rater'?"),
        ("--scale scores", "The order of 'ham', 'promo', 'spam' is not known"),
        ("--headings {item", "Write a field as"),
        ("--headings nothing{item}", "Found: 'item', 'rater', 'rating'"),
        ("--set sheet", "KEY=VALUE"),
        ("--set duplicats=last", "Did you mean 'duplicates'?"),
        ("--set item=x", "--item"),
    ],
)
def test_a_wrong_flag_is_explained(tmp_path, flags, words):
    assert words in refused(write(tmp_path, LONG.to_csv(index=False)), flags=flags.split())


@pytest.mark.skipif(not shutil.which("bash") or os.name == "nt", reason="needs a POSIX shell")
def test_headings_stay_text_in_a_pasted_command(tmp_path):
    names = ["$(touch made)", 'it\'s, "so"', "\x1b[31m;", "two\nlines"]
    write(tmp_path, with_ids(panel(raters=names, noise=1)).to_csv(index=False), "my file.csv")
    asked = cli("init", "my file.csv", cwd=tmp_path).stderr
    assert "\x1b" not in asked
    command = next(line for line in asked.splitlines() if "reliability-checks init" in line)
    script = f'reliability-checks() {{ "{COMMAND[0]}" -m reliability_checks "$@"; }}; {command}'
    subprocess.run(["bash", "-c", script], cwd=tmp_path, check=True, capture_output=True)
    (dataset,) = yaml.safe_load((tmp_path / "reliability.yaml").read_text())["datasets"].values()
    assert dataset["raters"] == names
    assert not (tmp_path / "made").exists()


def on_a_terminal(folder, typed):
    pty = pytest.importorskip("pty")
    keyboard, terminal = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    with subprocess.Popen([*COMMAND, "init", "ratings.csv"], cwd=folder, **streams) as process:
        os.close(terminal)
        os.write(keyboard, typed)
        shown = b""
        try:
            while chunk := os.read(keyboard, 4096):
                shown += chunk
        except OSError:  # How Linux says that the other end has closed.
            pass
        os.close(keyboard)
    return process.returncode, shown.decode()


def test_a_terminal_is_asked_until_it_answers(tmp_path):
    write(tmp_path, CODES.to_csv(index=False))
    code, shown = on_a_terminal(tmp_path, b"\n7\n2\n")
    assert (code, shown.count("Which is right?")) == (0, 3)
    assert "2. The numbers are codes with no order." in shown
    assert "fleiss_kappa" in (tmp_path / "reliability.yaml").read_text()


@pytest.mark.parametrize("typed", [b"q\n", b"\x04"])
def test_no_answer_writes_nothing(tmp_path, typed):
    write(tmp_path, CODES.to_csv(index=False))
    code, shown = on_a_terminal(tmp_path, typed)
    assert code == 2
    assert "reliability-checks init ratings.csv --scale scores" in shown
    assert [each.name for each in tmp_path.iterdir()] == ["ratings.csv"]


def test_a_file_and_flags_give_datasets_with_no_command(tmp_path):
    write(tmp_path, CODES.to_csv(index=False))
    with pytest.raises(Undecided) as undecided:
        find_datasets(["ratings.csv"], tmp_path, Flags())
    (proposal,) = find_datasets(["ratings.csv"], tmp_path, undecided.value.options[0].flags)
    assert (proposal.dataset["raters"], proposal.scale) == (THREE, "scores")
    assert proposal.size == f"{3 * ITEMS} ratings of {ITEMS} items by 3 raters"


def test_an_offered_command_is_not_met_with_the_same_question(tmp_path):
    path = write(tmp_path, "x\tgold\t\t\n\ty\t\tx\nx\t\n\tx\t\tz")
    _, _, [flags] = attempt(path)
    assert initialised(path, flags=flags).keys["gold"] == "gold"
