"""Each recipe, followed from its guide in a copy of the examples."""

import json
import re
import shutil

import pytest
import yaml

import reliability_checks
from tests.command import ROOT, blocks, cli
from tests.entry.gates import shell

GUIDES = ROOT / "docs/guides"
RECIPES = ("first-check", "pre-commit", "nightly", "vendor", "llm-judge", "study", "regions")
WORKFLOW = ROOT / "examples/nightly/github-workflow.yml"


@pytest.fixture
def clone(tmp_path):
    leftovers = shutil.ignore_patterns("runs", "reports")
    for name in ("examples", "configs"):
        shutil.copytree(ROOT / name, tmp_path / "clone" / name, ignore=leftovers)
    return tmp_path / "clone"


@pytest.mark.parametrize("recipe", RECIPES)
def test_a_guide_gives_the_exit_codes_and_output_that_it_shows(clone, recipe):
    guide = GUIDES / f"{recipe}.md"
    script = re.sub(
        r"(.+)  # exits (\d)",
        r"code=0; \1 || code=$?; test $code = \2",
        "".join(blocks(guide, "sh")),
    )
    done = shell(script, clone, PRE_COMMIT_HOME=clone.parent / "home")
    assert done.returncode == 0, done.stdout
    for line in "".join(blocks(guide, "text")).splitlines():
        assert " ".join(line.split()) in " ".join(done.stdout.split())
    for report in re.findall(r"--report (\S+)", script):
        assert next(clone.parent.rglob(report)).stat().st_size


@pytest.mark.parametrize("path", sorted(ROOT.glob("configs/*.yaml")), ids=lambda path: path.name)
def test_every_ready_made_config_gives_a_verdict(path):
    assert reliability_checks.run(path).status in ("pass", "warn", "fail")


def test_the_data_is_what_the_script_simulates(tmp_path):
    assert shell(f"python examples/simulate.py '{tmp_path}'", ROOT).returncode == 0
    made = list(tmp_path.rglob("*.csv"))
    assert len(made) == 19
    for path in made:
        assert path.read_text() == (ROOT / "examples" / path.relative_to(tmp_path)).read_text()


def test_the_vendors_known_answers_are_for_the_audit_that_its_guide_draws(clone):
    folder = clone / "examples/vendor"
    known = (folder / "gold.csv").read_text().splitlines()
    (folder / "gold.csv").unlink()
    [command] = re.findall(r"reliability-checks (sample .*) >", (GUIDES / "vendor.md").read_text())
    drawn = cli(*command.split(), cwd=folder).stdout.removeprefix("\ufeff").splitlines()
    assert drawn[0] == known[0]
    assert [row.split(",")[0] for row in drawn] == [row.split(",")[0] for row in known]


def test_the_python_test_in_the_docs(monkeypatch):
    [code] = blocks(ROOT / "docs/reference/integrations.md", "python")
    monkeypatch.chdir(ROOT)
    exec(code, names := {})
    assert names["test_markers_agree"]() is None


def three_nights(clone, command, **env):
    """The first night, which begins the history; a night as good; and a worse one."""
    folder = clone / "examples/nightly"
    nights = []
    for before in ("true", "cp nights/2.csv labels.csv", "cp labels-later.csv labels.csv"):
        done = shell(f"{before}; {command}", folder, **env)
        assert (folder / "reports/tonight.json").exists(), done.stdout
        nights.append(done)
        status = json.loads((folder / "reports/tonight.json").read_text())["status"]
        assert status == ("pass", "pass", "fail")[len(nights) - 1], done.stdout
    return nights


def test_the_workflows_gate_step(clone):
    steps = yaml.safe_load(WORKFLOW.read_text())["jobs"]["gate"]["steps"]
    [gate] = [step["run"] for step in steps if step.get("name") == "Gate"]
    nights = three_nights(clone, gate, GITHUB_ACTIONS="true")
    assert [night.returncode for night in nights] == [0, 0, 1]
    assert "::error file=reliability.yaml,line=11," in nights[2].stdout


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not on PATH.")
def test_the_workflow_passes_actionlint():
    done = shell(f"actionlint '{WORKFLOW}'", ROOT)
    assert (done.returncode, done.stdout) == (0, "")


def test_dagster_publishes_only_after_a_pass(clone):
    pytest.importorskip("dagster")
    command = "dagster asset materialize -f dagster_checks.py --select '*'"
    nights = three_nights(clone, command, DAGSTER_DISABLE_TELEMETRY=1)
    assert [night.returncode == 0 for night in nights] == [True, True, False]
    assert ["published - STEP_SUCCESS" in night.stdout for night in nights] == [True, True, False]


def test_airflow_publishes_only_after_a_pass(clone, monkeypatch):
    monkeypatch.setenv("AIRFLOW_HOME", str(clone.parent / "airflow"))
    monkeypatch.setenv("AIRFLOW__CORE__LOAD_EXAMPLES", "false")
    pytest.importorskip("airflow")
    assert shell("airflow db migrate", clone).returncode == 0
    command = "AIRFLOW__CORE__DAGS_FOLDER=$PWD airflow dags test nightly_reliability"
    nights = three_nights(clone, command)
    assert [night.returncode == 0 for night in nights] == [True, True, False]
    assert ["Publish the labels here" in night.stdout for night in nights] == [True, True, False]
