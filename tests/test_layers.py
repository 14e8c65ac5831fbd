"""Imports follow the order of the layers, and heavy ones are made only where they are used."""

import ast
import subprocess
import sys

import pytest

from tests.command import ROOT

PACKAGE = ROOT / "reliability_checks"
CORE = [
    "frozen",
    "errors",
    "findings",
    "text",
    "periods",
    "threads",
    "codes",
    "ratings",
    "grouped",
    "arrays",
    "distributions",
]
LAYERS = [
    *CORE,
    *("config", "kinds", "sources", "cleaning", "stats", "guards", "diagnosis", "planning"),
    *("gate", "reports", "init", "entry"),
]
TABLES = ("reliability_checks.stats.catalog.", "reliability_checks.sources.formats.")
"""The names that a config may use. Validating it needs them, and they import nothing heavy."""


def imported_modules(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_no_layer_imports_a_later_one():
    upward = []
    for path in PACKAGE.rglob("*.py"):
        layer = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        allowed = LAYERS if layer.startswith("__") else LAYERS[: LAYERS.index(layer) + 1]
        for name in imported_modules(path):
            package, *inside = name.split(".")
            is_ours = package == PACKAGE.name and not name.startswith(TABLES)
            if is_ours and inside[0] not in (*allowed, "__version__"):
                upward.append((path.name, name))
    assert sorted(upward) == [
        ("findings.py", "reliability_checks.reports.wording.sentence"),
        ("tables.py", "reliability_checks.reports.notebook_charts.figures_of"),
    ]


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"pydantic_core", "numpy"}),
        (["validate", "configs/quickstart.yaml"], {"numpy", "pyarrow"}),
        (["run", "configs/pilot.yaml"], {"pandas", "pydantic", "scipy.special", "matplotlib"}),
    ],
)
def test_commands_import_only_what_they_use(arguments, unwanted):
    command = [sys.executable, "-X", "importtime", "-m", "reliability_checks", *arguments]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in imported
    assert not imported & unwanted


def test_the_distribution_functions_are_scipys_own_and_leave_it_whole():
    program = (
        "import reliability_checks.distributions as ours, scipy.special, scipy.stats\n"
        "for name in ('ndtri', 'stdtrit', 'fdtri', 'gammaincinv', 'logsumexp'):\n"
        "    assert getattr(ours, name) is getattr(scipy.special, name), name\n"
        "assert scipy.stats.t.ppf(0.9, 3) == ours.stdtrit(3, 0.9)\n"
    )
    subprocess.run([sys.executable, "-c", program], cwd=ROOT, check=True)
