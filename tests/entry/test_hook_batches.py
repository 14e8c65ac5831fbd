"""The hook on data that comes in batches, merges and pushes."""

import pytest
import yaml

from tests.command import ROOT
from tests.entry.gates import BAD, GOOD, config, shell, write

LONG = {"path": "data/{rater}/*.csv"}


def batch(name, content):
    header, *rows = content.splitlines()
    return "\n".join([header, *(f"{name}-{row}" for row in rows)]) + "\n"


@pytest.fixture
def repo(tmp_path):
    [shipped] = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    source = {"repo": "local", "hooks": [shipped | {"language": "system"}]}
    files = {f"data/{n}.csv": batch(n, GOOD) for n in range(10)}
    files["reliability.yaml"] = config(labels="data/*.csv")
    files[".pre-commit-config.yaml"] = yaml.safe_dump({"repos": [source]})
    write(folder := tmp_path / "repo", files | {"notes.txt": "Notes.\n"})
    assert run("git init -qb main; git add .; git commit -qm start", folder).returncode == 0
    return folder


def run(script, folder):
    return shell(script, folder, PRE_COMMIT_HOME=folder.parent / "home")


@pytest.mark.parametrize(
    ("content", "code"),
    [
        (BAD, 1),
        (GOOD, 0),
        ("item,r1,r2\n1,a,b\n2,b,a\n", 0),
        ("item,r1,r2\n" + "".join(f"{n},a,a\n" for n in range(30)), 0),
    ],
    ids=["noise", "sound", "too small to judge", "one label"],
)
def test_a_new_batch_is_judged_alone(repo, content, code):
    write(repo, {"data/new.csv": batch("new", content)})
    done = run("reliability-checks hook data/new.csv", repo)
    assert done.returncode == code
    assert "PASS" in done.stdout
    assert ("labels (data/new.csv alone)" in done.stdout) == bool(code)


def test_only_the_whole_must_meet_the_keys_that_ask_for_much_data(repo):
    check = {"name": "k", "min_items": 300, "gate_on": "lower_bound", "min": 0.8}
    write(repo, {"reliability.yaml": config(check, labels="data/*.csv")})
    assert run("reliability-checks hook data/1.csv", repo).returncode == 0


def test_files_that_share_no_items_alone_are_judged_together(tmp_path):
    files = {"reliability.yaml": config(labels=LONG)}
    for name, content in [*((n, GOOD) for n in range(10)), ("new", BAD)]:
        rows = [line.split(",") for line in batch(name, content).splitlines()[1:]]
        for at, rater in enumerate(("x", "y"), 1):
            lines = "".join(f"{row[0]},{row[at]}\n" for row in rows)
            files[f"data/{rater}/{name}.csv"] = f"item,rating\n{lines}"
    write(tmp_path, files)
    assert run("reliability-checks hook data/?/1.csv", tmp_path).returncode == 0
    done = run("reliability-checks hook data/?/new.csv", tmp_path)
    assert (done.returncode, "2 changed files alone" in done.stdout) == (1, True)


def test_a_merge_with_a_conflict_elsewhere_still_has_its_data_checked(repo):
    write(repo, {"data/new.csv": batch("new", BAD), "notes.txt": "Theirs.\n"})
    script = """
        git checkout -qb theirs; git add .; git commit -qm noise; git checkout -q main
        echo Ours. > notes.txt; git commit -qam notes; pre-commit install
        git merge theirs || echo Both. > notes.txt
        git commit -qam merge
    """
    done = run(script, repo)
    assert (done.returncode, "data/new.csv alone" in done.stdout) == (1, True)


@pytest.mark.parametrize(("name", "code"), [("-h", 1), ("--help", 1), ("--ignore", 2)])
def test_a_file_that_is_named_like_an_option_is_a_file(repo, name, code):
    write(repo, {name: "", "data/new.csv": batch("new", BAD)})
    assert run(f"reliability-checks hook {name} data/new.csv", repo).returncode == code


def test_a_push_is_judged_on_what_is_pushed_or_not_at_all(repo):
    run("git init -q --bare ../far; git remote add origin ../far; git push -q origin main", repo)
    write(repo, {"data/1.csv": batch(1, BAD)})
    run("git checkout -qb noise; git commit -qam noise; pre-commit install -t pre-push", repo)
    done = run("git push origin noise", repo)
    assert (done.returncode, "data/1.csv alone" in done.stdout) == (1, True)
    done = run("git checkout -q main; git push origin noise", repo)
    assert (done.returncode, "cannot be judged" in done.stdout) == (1, True)
    script = "git checkout -qb docs; echo More. >> notes.txt; git commit -qam docs"
    assert run(f"{script}; git checkout -q noise; git push origin docs", repo).returncode == 0
