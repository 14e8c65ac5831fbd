"""JUnit, Markdown and GitHub's annotations."""

import json
import re
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reliability_checks import CheckResult, RunResult, render, run
from reliability_checks.errors import Problem
from reliability_checks.findings import Finding
from reliability_checks.frozen import replace
from reliability_checks.reports.escaping import escape_ci_commands, escape_ci_commands_in_json
from reliability_checks.reports.github import annotations
from tests.command import ROOT, cli
from tests.entry.gates import BAD, config, mixed, shell, write

PIECES = ["`", "```", "|", "\\", "\n", "\r", " ", "<b>", "]]>", "&", "[a](b)", "*", "@a", "::"]
PIECES += ["##[", "#", "%0A", ",", "\x1b", "\ufffe", "\udce9", "\u2028", "www.example.com"]
awkward = st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join)
ACTIONS = {"GITHUB_ACTIONS": "true"}


TEMPLATE = run(ROOT / "configs/pilot.yaml").checks[0].check


def result(name="c", status="fail", text="Too low.", config=None, line=None, **fields):
    check = replace(TEMPLATE, name=name, config=config, line=line)
    findings = (Finding.of("error", message=text),)
    return CheckResult(check=check, status=status, findings=findings, **fields)


def run_of(text):
    only = result(text, text=text, slice={"group": text}, config=text.replace("\n", ""), line=3)
    return RunResult(checks=(only,), errors=(Problem(text),))


def junit(outcome):
    return ElementTree.fromstring(render(outcome, "xml").encode())


@pytest.mark.parametrize(("strict", "shaky"), [(False, "system-out"), (True, "failure")])
def test_junit_has_a_case_for_each_result(tmp_path, strict, shaky):
    path = mixed(tmp_path)
    root = junit(run(path, strict=strict))
    cases = {case.get("name"): case for case in root.findall("testsuite/testcase")}
    assert [case[0].tag for case in cases.values()] == ["system-out", shaky, "failure"]
    assert (root.get("tests"), root.get("failures")) == ("3", str(1 + strict))
    poor = cases["poor"]
    assert poor[0].get("message") == "0.000 is below the minimum of 0.60."
    assert poor[0].get("message") in poor[0].text
    assert (poor.get("file"), poor.get("line")) == (str(path), "20")
    assert poor.get("classname").count(".") == 1


def test_junit_shows_errors_and_skips_under_names_that_differ():
    names = {"pass": "c", "skip": "c (2)", "fail": "c", "error": "c"}
    checks = tuple(result(name, status) for status, name in names.items())
    root = junit(RunResult(checks=checks, errors=(Problem("One."), Problem("Two."))))
    assert len({case.get("name") for case in root.iter("testcase")}) == 6
    assert [root[0].get(key) for key in ("errors", "failures", "skipped")] == ["3", "1", "1"]
    assert junit(RunResult()).get("errors") == "1"


@given(awkward)
def test_junit_stays_xml(text):
    assert len(list(junit(run_of(text)).iter("testcase"))) == 2


def test_junit_attaches_no_file_that_a_label_names():
    outcome = RunResult(checks=(result(status="pass", text="[[ATTACHMENT|ratings.csv]]"),))
    assert junit(outcome).findtext(".//system-out") == "[[ ATTACHMENT|ratings.csv]]"


def test_markdown_puts_the_worst_first(tmp_path):
    page = render(run(mixed(tmp_path)), "md")
    assert "**Failed: 1 failed, 1 warned, 1 passed.**" in page
    assert re.findall(r"\| `(\w+)` \|", page) == ["poor", "shaky", "steady"]
    assert "0.000 is below the minimum of 0.60." in page


def test_markdown_shows_users_text_only_as_code():
    parser = pytest.importorskip("markdown_it").MarkdownIt().enable("table")

    def outside_code(text):
        page = parser.render(render(run_of(text), "md"))
        return re.sub(r"<code.*?</code>", "CODE", page, flags=re.DOTALL)

    @given(awkward)
    def same_page(text):
        assert outside_code(text) == outside_code("plain")

    same_page()


def test_a_large_run_fits_a_comment_and_githubs_limits():
    first = result("x" * 5000, text="word " * 5000)
    slices = [
        CheckResult(check=first.check, status="fail", slice={"g": str(n)}) for n in range(999)
    ]
    others = [result("`" * (500 + n), text="`" * 5000) for n in range(30)]
    outcome = RunResult(checks=(first, *slices, *others, result("broken", "error")))
    page = render(outcome, "md")
    assert len(page) < 65_536
    assert "`broken`" in page
    assert "Not shown: " in page
    lines = annotations(outcome, ROOT).splitlines()
    assert len(lines) == 10
    assert "title=ERROR broken" in lines[0]


@given(awkward)
def test_an_annotation_is_one_command_whatever_the_text(text):
    lines = annotations(run_of(text), ROOT).splitlines()
    assert len(lines) == 2
    for line in lines:
        assert re.fullmatch(r"::error (file=[^:,]*,line=3,)?title=[^:,]*::.*", line), line
        assert not re.search("%(?!25|0A|3A|2C)", line.replace("%25", ""))


@given(awkward)
def test_a_log_holds_no_command(text):
    log = escape_ci_commands(render(run_of(text)))
    assert "##[" not in log
    assert not any(line.lstrip().startswith("::") for line in log.splitlines())
    assert "##[" not in escape_ci_commands_in_json(json.dumps(text))
    assert json.loads(escape_ci_commands_in_json(json.dumps(text))) == text


def test_in_actions_json_stays_json_and_the_summary_is_appended(tmp_path):
    mixed(tmp_path / "sub")
    write(tmp_path, {"summary.md": "Earlier."})
    env = ACTIONS | {"GITHUB_WORKSPACE": str(tmp_path), "GITHUB_STEP_SUMMARY": "../summary.md"}
    done = cli("run", "--format", "json", cwd=tmp_path / "sub", env=env)
    assert (done.returncode, json.loads(done.stdout)["status"]) == (1, "fail")
    assert [line.split("::")[1] for line in done.stderr.splitlines()] == [
        "error file=sub/reliability.yaml,line=20,title=FAIL poor",
        "warning file=sub/reliability.yaml,line=15,title=WARN shaky",
    ]
    assert (tmp_path / "summary.md").read_text().startswith("Earlier.\n## Reliability checks")


def test_a_summary_that_cannot_be_written_changes_nothing(tmp_path):
    mixed(tmp_path)
    write(tmp_path, {"summary.md": "x" * 1000})
    env = ACTIONS | {"GITHUB_STEP_SUMMARY": "summary.md", "PYTHONDONTWRITEBYTECODE": 1}
    done = shell("ulimit -f 1; reliability-checks run", tmp_path, **env)
    assert done.returncode == 1
    assert "The step summary could not be written" in done.stdout
    assert done.stdout.splitlines()[-1] == "Failed: 1 failed, 1 warned, 1 passed."
    assert (tmp_path / "summary.md").read_text() == "x" * 1000


@pytest.mark.parametrize("command", ["reliability-checks run", "pytest"])
def test_a_name_in_the_real_output_is_no_command(tmp_path, command):
    name = "w" * 70 + " ::notice::hello ##[group]\n::notice::again"
    checks = {"name": name, "by": "g"}
    data = "g," + BAD.replace("\ni", "\n::notice::cell,i")
    write(tmp_path, {"reliability.yaml": config(checks, d="d.csv"), "d.csv": data})
    done = shell(command, tmp_path)
    assert (done.returncode, ":notice::cell" in done.stdout) == (1, True)
    assert not re.search(r"^\s*::|##\[", done.stdout, re.MULTILINE)
