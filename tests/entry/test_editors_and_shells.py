import json
from importlib.resources import files

import pytest
import yaml
from jsonschema import Draft202012Validator

from reliability_checks import __version__
from reliability_checks.config.schema import schema_text
from reliability_checks.entry.cli import command
from tests.command import ROOT, cli
from tests.entry.gates import config, mixed, shell

SHIPPED = (files("reliability_checks") / "reliability.schema.json").read_text(encoding="utf-8")
SCHEMA = json.loads(SHIPPED)
CONFIGS = sorted([*ROOT.glob("configs/*.yaml"), *ROOT.glob("examples/*/reliability*.yaml")])


def test_the_shipped_schema_is_current():
    is_current = schema_text() == SHIPPED
    assert is_current, "Run: reliability-checks schema > reliability_checks/reliability.schema.json"


def test_every_key_has_a_description():
    Draft202012Validator.check_schema(SCHEMA)
    for section in (SCHEMA, *SCHEMA["$defs"].values()):
        assert [key for key, of in section["properties"].items() if not of.get("description")] == []


@pytest.mark.parametrize("path", CONFIGS, ids=lambda path: str(path.relative_to(ROOT)))
def test_the_schema_accepts_every_shipped_config(path):
    Draft202012Validator(SCHEMA).validate(yaml.safe_load(path.read_text(encoding="utf-8")))


@pytest.mark.parametrize("keys", [{"minimum": 0.8}, {"min": 80}, {"statistic": "kappa"}])
def test_the_schema_flags_mistakes(keys):
    document = yaml.safe_load(config({"name": "c"} | keys, d="d.csv"))
    assert not Draft202012Validator(SCHEMA).is_valid(document)


@pytest.mark.parametrize("name", ["", *command.commands])
def test_help_has_an_example_and_fits_any_console(name):
    done = cli(*name.split(), "--help", env={"COLUMNS": "80"})
    assert done.returncode == 0
    assert f"  reliability-checks {name}" in done.stdout
    assert done.stdout.isascii()
    assert max(map(len, done.stdout.splitlines())) <= 80


def test_version():
    assert cli("--version").stdout == f"reliability-checks, version {__version__}\n"


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("ho", "hook"),
        ("run --str", "--strict"),
        ("run --check s", "steady shaky"),
        ("run other.yaml --check p", "pilot"),
    ],
)
def test_completion_in_bash(tmp_path, typed, offered):
    mixed(tmp_path)
    (tmp_path / "other.yaml").write_text(config(pilot="absent.csv"))
    script = f"""
        eval "$(_RELIABILITY_CHECKS_COMPLETE=bash_source reliability-checks)"
        COMP_WORDS=(reliability-checks {typed}) COMP_CWORD={len(typed.split())}
        _reliability_checks_completion reliability-checks
        echo "${{COMPREPLY[@]}}"
    """
    assert shell(script, tmp_path).stdout.strip() == offered
