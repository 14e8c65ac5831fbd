"""What the docs show is what the product does."""

import re
import shlex
import shutil

import pytest

from reliability_checks.config.load import load_config
from tests import doc_tables
from tests.command import ROOT, blocks, cli

README = ROOT / "README.md"
PAGES = [README, *sorted(ROOT.glob("docs/**/*.md")), *sorted(ROOT.glob("examples/**/*.md"))]
CONFIGS = [text for page in PAGES for text in blocks(page, "yaml") if "datasets:" in text]


@pytest.mark.parametrize("page", doc_tables.PAGES, ids=lambda page: page.name)
def test_generated_tables_are_current(page):
    assert page.read_text(encoding="utf-8") == doc_tables.current(page), (
        "python -m tests.doc_tables"
    )


@pytest.mark.parametrize("text", CONFIGS, ids=range(len(CONFIGS)))
def test_configs_are_valid(tmp_path, text):
    if "checks:" not in text:
        name = re.search(r"datasets:\n +(\w+):", text)[1]
        text += f"checks: [{{name: c, dataset: {name}, statistic: fleiss_kappa, min: 0.6}}]\n"
    (tmp_path / "shown.yaml").write_text(text, encoding="utf-8")
    assert load_config(tmp_path / "shown.yaml").checks


@pytest.mark.parametrize(
    "page", [README, ROOT / "docs/reference/python.md"], ids=lambda page: page.name
)
def test_python_examples_run(page, monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    exec("".join(blocks(page, "python")), {})
    assert "ICC(A,1)" in capsys.readouterr().out


def test_the_readme_shows_a_real_config_and_its_real_output():
    command, _, output = blocks(README, "console")[0].partition("\n")
    arguments = shlex.split(command)[2:]
    assert blocks(README, "yaml")[0] in (ROOT / arguments[-1]).read_text(encoding="utf-8")
    assert cli(*arguments, cwd=ROOT).stdout == output


def test_the_quick_start_passes():
    done = cli(*shlex.split(blocks(README, "sh")[0].rpartition("reliability-checks")[2]), cwd=ROOT)
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "Passed: 1 passed.")


def test_the_two_commands_for_your_own_data(tmp_path):
    shutil.copy(ROOT / "examples/data/essays.csv", tmp_path / "ratings.csv")
    for line in blocks(README, "sh")[2].splitlines():
        assert cli(*shlex.split(line, comments=True)[1:], cwd=tmp_path).returncode == 0
    assert "<svg" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
