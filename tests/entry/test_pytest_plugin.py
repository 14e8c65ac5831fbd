import re
from xml.etree import ElementTree

import pandas as pd
import pytest

from reliability_checks import assert_reliable, run, write_report
from tests.command import ROOT
from tests.entry.gates import GOOD, config, mixed, shell, write


def run_pytest(folder, arguments="", **env):
    plugin = "-p reliability_checks -p no:cacheprovider"
    done = shell(f"pytest {plugin} {arguments}", folder, PYTEST_DISABLE_PLUGIN_AUTOLOAD=1, **env)
    assert not re.search(r"Traceback|\.py:\d+: ", done.stdout), done.stdout
    return done


def test_a_test_for_each_check_under_xdist(tmp_path):
    mixed(tmp_path / "deep")
    write(tmp_path, {"other.yaml": "not: ours\n"})
    done = run_pytest(tmp_path, "-p xdist -n 2 --junitxml out.xml")
    assert done.returncode == 1
    assert "1 failed, 2 passed, 1 warning" in done.stdout
    assert "FAILED deep/reliability.yaml::poor" in done.stdout
    cases = {c.get("name"): c for c in ElementTree.parse(tmp_path / "out.xml").iter("testcase")}
    assert cases.keys() == {"steady", "shaky", "poor"}
    assert "0.000 is below the minimum of 0.60" in cases["poor"].find("failure").text


@pytest.mark.parametrize(
    ("arguments", "code", "said"),
    [
        ("-k steady", 0, "1 passed, 2 deselected"),
        ("-x --reliability-strict", 1, "1 failed, 1 passed"),
        ("-k shaky -W error::UserWarning", 1, "1 failed"),
        ("-k poor --reliability-data bad=good.csv", 0, "1 passed"),
        ("-k steady --reliability-data god=bad.csv", 1, "Did you mean 'good'?"),
        ("-k steady --reliability-data good", 1, "NAME=PATH"),
        ("-k steady --reliability-data good=absent.csv", 1, "No file matches"),
        ("-m 'not reliability'", 5, "3 deselected"),
    ],
)
def test_options(tmp_path, arguments, code, said):
    mixed(tmp_path)
    done = run_pytest(tmp_path, f"reliability.yaml {arguments}")
    assert (done.returncode, said in done.stdout) == (code, True), done.stdout


def test_a_drop_from_the_baseline_fails(tmp_path):
    text = config({"name": "drift", "max_drop": 0.05}, d="d.csv")
    write(tmp_path, {"reliability-night.yml": text, "d.csv": GOOD})
    write_report(run(tmp_path / "reliability-night.yml"), tmp_path / "base.json")
    write(tmp_path, {"d.csv": GOOD + "x,a,b\ny,b,a\nz,a,b\n"})
    done = run_pytest(tmp_path, "--reliability-baseline base.json")
    assert (done.returncode, "more than the 0.05 allowed" in done.stdout) == (1, True)


def test_an_invalid_config_is_a_collection_error(tmp_path):
    write(tmp_path, {"reliability.yaml": config({"name": "c", "statistic": "kappa"}, d="d.csv")})
    done = run_pytest(tmp_path, "-k unrelated")
    assert (done.returncode, "reliability.yaml:7: " in done.stdout) == (2, True), done.stdout


def test_a_dataset_is_read_once(tmp_path):
    removal = (
        "import pathlib\n"
        "def pytest_runtest_teardown():\n"
        "    pathlib.Path('good.csv').unlink(missing_ok=True)\n"
    )
    mixed(tmp_path)
    write(tmp_path, {"conftest.py": removal})
    assert "2 passed" in run_pytest(tmp_path, "-k 'not poor'").stdout
    assert not (tmp_path / "good.csv").exists()


def test_unused_it_imports_nothing_more(tmp_path):
    test = (
        "import sys\n"
        "def test_light():\n"
        "    ours = [m for m in sys.modules if m.startswith('reliability_checks')]\n"
        "    assert len(ours) == 3, ours\n"
        "    assert not {'numpy', 'pydantic_core', 'yaml', 'click'} & set(sys.modules)\n"
    )
    write(tmp_path, {"test_light.py": test, "settings.yaml": ""})
    assert "1 passed" in run_pytest(tmp_path).stdout


@pytest.fixture
def essays():
    return pd.read_csv(ROOT / "examples/data/essays.csv")


def test_assert_reliable_passes_warns_and_fails(essays):
    keys = {"layout": "wide", "item": "essay"}
    assert assert_reliable(essays, "icc", min=0.7, **keys).status == "pass"
    with pytest.warns(UserWarning, match="WARN"):
        assert_reliable(essays, "icc", min=0.7, warn_below=0.99, **keys)
    with pytest.raises(AssertionError, match="WARN"):
        assert_reliable(essays, "icc", min=0.7, warn_below=0.99, strict=True, **keys)
    with pytest.raises(AssertionError, match=r"below the minimum of 0\.99"):
        assert_reliable(essays, "icc", min=0.99, **keys)


def test_assert_reliable_does_not_pass_what_it_cannot_read(essays):
    with pytest.raises(AssertionError, match="No verdict"):
        assert_reliable(essays, "icc", min=-1)


@pytest.mark.parametrize("workers", ["", "-n 1"])
def test_naming_data_that_no_check_will_read_is_a_usage_error(tmp_path, workers):
    write(tmp_path, {"test_other.py": "def test_other():\n    assert 1 + 1 == 2\n"})
    done = shell(f"python -m pytest {workers} --reliability-data labels=a.csv", tmp_path)
    assert done.returncode == 4
    assert "no reliability check was collected" in done.stdout
