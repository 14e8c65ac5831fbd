"""Files that change, mislead or are no data: each gets exit 2 and its true cause."""

import hashlib
import os
import subprocess
import sys
from pathlib import PureWindowsPath

import numpy as np
import pytest

from reliability_checks.config.load import load_config
from reliability_checks.errors import DataError
from reliability_checks.sources.column_plan import ColumnPlan
from reliability_checks.sources.paths import matches_glob
from reliability_checks.sources.reading import read_dataset
from tests.command import cli, gate, said, write_gate

RATINGS = "item,rater,rating\n1,x,a\n1,y,a\n2,x,b\n2,y,b\n"


def overwrite(path):
    with path.open("r+") as stream:
        stream.write(RATINGS.replace("y,a", "y,b"))


def overwrite_keeping_the_date(path):
    status = path.stat()
    while path.stat().st_ctime_ns == status.st_ctime_ns:
        overwrite(path)
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def replace(path):
    path.with_name("new").write_text(RATINGS)
    path.with_name("new").replace(path)


def read_while(folder, change):
    config = load_config(write_gate(folder, RATINGS))
    os.utime(folder / "ratings.csv", (0, 0))
    plan, pending = ColumnPlan(config.datasets["d"], config.checks), [change]

    def on_progress(share):
        while pending:
            pending.pop()(folder / "ratings.csv")

    return read_dataset("d", plan, folder, None, on_progress)


@pytest.mark.skipif(os.name != "posix", reason="Windows keeps an open file from changing")
@pytest.mark.parametrize(
    "change",
    [
        overwrite,
        overwrite_keeping_the_date,
        replace,
        os.unlink,
        lambda p: p.write_text(RATINGS * 2),
    ],
)
def test_a_file_that_changes_while_it_is_read_is_refused(tmp_path, change):
    with pytest.raises(DataError, match="changed while it was being read"):
        read_while(tmp_path, change)


def test_a_file_that_another_program_reads_is_hashed_as_used(tmp_path):
    table, (read,) = read_while(tmp_path, lambda path: path.read_bytes())
    assert (table.size, read.sha256) == (4, hashlib.sha256(RATINGS.encode()).hexdigest())


@pytest.mark.parametrize(
    ("head", "line", "tail", "dataset"),
    [
        ("item,rater,rating\n", "1,x,a\n", "", {}),
        ("", RATINGS, "", {}),
        ("rating\n", "a|b\n", "", {"layout": "lists"}),
        ("", '{"item": 1}\n', "", {"format": "jsonl"}),
        ('[\n{"item": 1,\n', '"rating": 2\n', "}]", {}),
    ],
)
def test_a_merge_conflict_is_named(tmp_path, head, line, tail, dataset):
    content = f"{head}<<<<<<< HEAD\n{line}=======\n{line}>>>>>>> other\n{tail}"
    (result,) = gate(tmp_path, content, dataset, statistic="fleiss_kappa")
    assert result.status == "error"
    assert "merge conflict" in said(result)


def test_a_conflict_may_be_the_text_that_was_rated(tmp_path):
    diff = '"a\n<<<<<<< HEAD\nb\n=======\nc\n>>>>>>> other"'
    (result,) = gate(tmp_path, RATINGS.replace("1,", f"{diff},"))
    assert (result.estimate, result.counts.items) == (1, 2)


@pytest.mark.parametrize("path", ["ratings.csv", "*.csv"])
def test_a_loop_of_links_is_named(tmp_path, path):
    (tmp_path / "ratings.csv").symlink_to("ratings.csv")
    done = cli("run", write_gate(tmp_path, None, {"path": path}), "--report", tmp_path / "r.json")
    assert done.returncode == 2
    assert "symbolic link" in done.stdout + done.stderr


def test_a_numpy_file_is_named(tmp_path):
    np.save(tmp_path / "r.npy", np.eye(3))
    (result,) = gate(tmp_path, None, {"path": "r.npy"})
    assert "NumPy array" in said(result)


@pytest.mark.parametrize("mark", "|;,")
def test_a_file_of_one_column_of_lists(tmp_path, mark):
    content = "rating\na|a\nb|b\na|b\nb|b\n".replace("|", mark)
    (result,) = gate(tmp_path, content, {"layout": "lists"}, statistic="percent_agreement")
    assert (result.estimate, result.counts.ratings) == (0.75, 8), said(result)


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:Tr0ub4dor@db.invalid/labels",
        "postgresql://me:a/b@Tr0ub4dor@db.invalid/labels",
        "postgresql://db.invalid/labels?password=Tr0ub4dor",
        "host=db.invalid password=Tr0ub4dor",
    ],
)
@pytest.mark.parametrize("given_as", ["path", "--data"])
def test_a_url_in_place_of_a_file_keeps_its_password(tmp_path, url, given_as):
    config = write_gate(tmp_path, RATINGS, {"path": url} if given_as == "path" else {})
    reports = [tmp_path / f"report.{kind}" for kind in ("json", "html", "md", "xml", "csv", "txt")]
    options = [f"--report={report}" for report in reports]
    done = cli("run", config, *options, *(["--data", f"d={url}"] if given_as == "--data" else []))
    assert done.returncode == 2
    assert "Tr0ub4dor" not in done.stdout + done.stderr + "".join(r.read_text() for r in reports)


def test_paths_on_another_drive():
    path, base = PureWindowsPath("D:/data/a.csv"), PureWindowsPath("C:/project [1]")
    assert matches_glob([path.parts], PureWindowsPath("D:/data/*.csv"), base)
    assert not matches_glob([path.parts], base / "*.csv", base)
    assert matches_glob([(base / "a.csv").parts], base / "*.csv", base)


def test_the_hooks_globs_are_not_expanded_on_windows(tmp_path):
    as_on_windows = (
        "import os, types, click.core; from reliability_checks.entry.cli import main;"
        "click.core.os = types.SimpleNamespace(**{**vars(os), 'name': 'nt'}); main()"
    )
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    for name in "ab":
        (tmp_path / name).mkdir()
        (tmp_path / name / "reliability.yaml").write_text("not a config")
    subprocess.run(["git", "add", "."], cwd=tmp_path, check=True)
    arguments = ["hook", "--ignore", "*/reliability.yaml", "b/reliability.yaml"]
    done = subprocess.run(
        [sys.executable, "-c", as_on_windows, *arguments], cwd=tmp_path, capture_output=True
    )
    assert b"b/reliability.yaml" not in done.stdout + done.stderr
