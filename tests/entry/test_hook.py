import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import yaml

from reliability_checks.config.load import load_config
from reliability_checks.entry.changes import Changes
from tests.command import ROOT
from tests.entry.gates import BAD, GOOD, config, shell, write


@pytest.fixture
def repo(tmp_path):
    folder = tmp_path / "repo"
    files = {
        "reliability.yaml": config(top="top.csv"),
        "top.csv": GOOD,
        "team [a]/reliability-labels.yml": config(nested="data/**/*.csv", other="other.csv"),
        "team [a]/data/2024/one.csv": GOOD,
        "team [a]/other.csv": GOOD,
        ".github/workflows/reliability.yml": "on: push\n",
        "notes.txt": "Notes.\n",
    }
    write(folder, files)
    assert shell("git init -q; git add .; git commit -qm start", folder).returncode == 0
    return folder


def hook(folder, arguments="", **env):
    return shell(f"reliability-checks hook {arguments}", folder, **env)


def verdicts(done):
    words = (line.split() for line in done.stdout.splitlines())
    return {w[1]: w[0] for w in words if w and w[0] in ("PASS", "FAIL", "WARN", "ERROR")}


def test_only_the_checks_on_changed_data_run(repo):
    write(repo, {"top.csv": BAD, "team [a]/data/2024/one.csv": BAD})
    done = hook(repo, "notes.txt 'team [a]/data/2024/one.csv'")
    assert (done.returncode, verdicts(done)) == (1, {"nested": "FAIL"})


def test_a_changed_config_runs_all_its_checks_and_annotates_them(repo):
    write(repo, {"team [a]/other.csv": BAD})
    done = hook(repo, "'team [a]/reliability-labels.yml'", GITHUB_ACTIONS="true")
    assert verdicts(done) == {"nested": "PASS", "other": "FAIL"}
    assert done.stdout.startswith("::error file=team [a]/reliability-labels.yml,line=")


def test_with_nothing_to_do_it_is_silent_and_loads_no_numerical_library(repo):
    done = hook(repo, "notes.txt", PYTHONPROFILEIMPORTTIME=1)
    lines = done.stdout.splitlines()
    assert done.returncode == 0
    assert all(line.startswith("import time:") for line in lines)
    imported = {line.split("|")[-1].strip() for line in lines}
    assert "yaml" in imported
    assert not imported & {"numpy", "pyarrow", "pandas", "scipy", "sqlalchemy"}


@pytest.mark.parametrize("change", ["git rm -q team*/data/2024/*", "git mv team*/data moved"])
def test_deleted_and_renamed_data_is_noticed(repo, change):
    shell(change, repo)
    done = hook(repo)
    assert (done.returncode, verdicts(done)) == (2, {"nested": "ERROR"})
    assert "No file matches" in done.stdout


def test_a_push_sees_what_its_commits_deleted(repo):
    shell("git rm -q top.csv; git commit -qm gone", repo)
    done = hook(repo, PRE_COMMIT_FROM_REF="HEAD~1", PRE_COMMIT_TO_REF="HEAD")
    assert verdicts(done) == {"top": "ERROR"}
    done = hook(repo, PRE_COMMIT_FROM_REF="unfetched", PRE_COMMIT_TO_REF="HEAD")
    assert (done.returncode, "Fetch both" in done.stdout) == (2, True)


def test_an_invalid_config_blocks_unless_ignored_or_outside_the_commit(repo):
    write(repo, {"deploy/reliability.yaml": "kind: Dashboard\n"})
    assert hook(repo, "notes.txt", PRE_COMMIT=1).returncode == 0
    shell("git add deploy", repo)
    done = hook(repo, "notes.txt", PRE_COMMIT=1)
    assert (done.returncode, "deploy/reliability.yaml:1" in done.stdout) == (2, True)
    assert hook(repo, "--ignore 'deploy/*' notes.txt").returncode == 0


def test_without_git_or_a_config_of_the_usual_name(tmp_path):
    write(tmp_path, {"gate.yaml": config(named="a.csv"), "a.csv": BAD})
    done = hook(tmp_path, "a.csv")
    assert (done.returncode, "--config" in done.stdout) == (2, True)
    write(tmp_path, {"sub/reliability.yaml": config(found="../a.csv")})
    assert verdicts(hook(tmp_path, "--config gate.yaml a.csv")) == {
        "found": "FAIL",
        "named": "FAIL",
    }


def test_what_a_commit_cannot_decide_is_said_and_the_rest_is_enforced(repo):
    checks = [{"name": "drift", "dataset": "top", "max_drop": 0.1}]
    checks += [{"name": name, "dataset": name} for name in ("frame", "server")]
    server = {"sql": {"url": "${UNSET_DATABASE}", "query": "select 1"}}
    write(repo, {"reliability.yaml": config(*checks, top="top.csv", frame={}, server=server)})
    done = hook(repo, "reliability.yaml")
    assert (done.returncode, verdicts(done)) == (0, {"drift": "PASS"})
    assert "not in files: 'frame', 'server'" in done.stdout
    assert "not enforced without --baseline: 'drift'" in done.stdout
    shell("reliability-checks run --check drift --report base.json", repo)
    write(repo, {"top.csv": GOOD + "x,a,b\ny,b,a\nz,a,b\n"})
    done = hook(repo, "--baseline base.json top.csv")
    assert (done.returncode, "in the baseline" in done.stdout) == (1, True)


def test_a_sqlite_file_is_data(repo):
    pytest.importorskip("sqlalchemy")
    with closing(sqlite3.connect(repo / "r[1].db")) as database, database:
        database.execute("create table t (item, r1, r2)")
        rows = [line.split(",") for line in BAD.splitlines()[1:]]
        database.executemany("insert into t values (?, ?, ?)", rows)
    sql = {"url": "sqlite:///r[1].db", "query": "select * from t"}
    write(repo, {"reliability.yaml": config(db={"sql": sql, "layout": "wide", "item": "item"})})
    assert verdicts(hook(repo, "'r[1].db'")) == {"db": "FAIL"}


@pytest.mark.parametrize(
    ("changed", "affected"),
    [
        ("data/link.csv", ["linked"]),
        ("store/real.csv", ["linked"]),
        ("data/deleted.csv", ["linked"]),
        ("submodule", ["vendored"]),
        ("data/deeper/deleted.csv", []),
        ("data/notes.txt", []),
    ],
)
def test_links_and_submodules(tmp_path, changed, affected):
    text = config(linked="data/*.csv", vendored="submodule/*.csv")
    write(tmp_path, {"reliability.yaml": text, "store/real.csv": GOOD, "data/notes.txt": ""})
    (tmp_path / "data/link.csv").symlink_to("../store/real.csv")
    checks = Changes([tmp_path / changed]).affected(load_config(tmp_path / "reliability.yaml"))
    assert [check.name for check in checks] == affected


def commits_are_gated(repo, source):
    write(repo, {".pre-commit-config.yaml": yaml.safe_dump({"repos": [source]})})

    def commit(script):
        return shell(
            f"{script}; git commit -qam change", repo, PRE_COMMIT_HOME=repo.parent / "home"
        )

    write(repo, {"top.csv": GOOD + "x,a,a\n"})
    done = commit("pre-commit install; git add .")
    assert (done.returncode, verdicts(done)) == (0, {"top": "PASS"}), done.stdout
    write(repo, {"top.csv": BAD})
    done = commit("true")
    assert (done.returncode, "0.000 is below the minimum of 0.60" in done.stdout) == (1, True)
    done = commit("git rm -qf top.csv")
    assert (done.returncode, "No file matches 'top.csv'" in done.stdout) == (1, True)
    assert shell("git rev-list --count HEAD", repo).stdout == "2\n"


def test_real_commits_through_the_shipped_hook(repo):
    [shipped] = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    commits_are_gated(repo, {"repo": "local", "hooks": [shipped | {"language": "system"}]})


@pytest.mark.skipif(
    not os.environ.get("RELIABILITY_CHECKS_FULL_TESTS"),
    reason="It installs every dependency. Set RELIABILITY_CHECKS_FULL_TESTS=1 to run it.",
)
def test_real_commits_with_the_hook_installed_from_a_clone(repo):
    clone = Path(repo.parent, "clone")
    made = shell('git clone -q "$ROOT" clone; git -C clone rev-parse HEAD', repo.parent, ROOT=ROOT)
    hooks = [{"id": "reliability-checks"}]
    commits_are_gated(repo, {"repo": str(clone), "rev": made.stdout.split()[-1], "hooks": hooks})
