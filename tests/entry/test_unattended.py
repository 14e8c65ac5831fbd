"""The real command under a scheduler, on a terminal, and when its surroundings fail."""

import json
import os
import re
import select
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from tests.command import COMMAND, ROOT, cli
from tests.entry.gates import BAD, GOOD, config, mixed, shell, user_environment, write

pty = pytest.importorskip("pty")
termios = pytest.importorskip("termios")
needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="It uses Linux's files.")


@pytest.fixture
def folder(tmp_path):
    return mixed(tmp_path).parent


def start(folder, arguments, env=None, **streams):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    env = user_environment(TERM="xterm", **env or {})
    return subprocess.Popen([*COMMAND, *arguments.split()], cwd=folder, env=env, **streams)


def on_terminal(folder, arguments, env=None, *, streams=("stdout", "stderr")):
    screen, device = pty.openpty()
    termios.tcsetwinsize(device, (24, 80))
    process = start(folder, arguments, env, stdin=subprocess.PIPE, **dict.fromkeys(streams, device))
    os.close(device)
    return process, screen


def read_screen(screen, until=None):
    seen = b""
    with suppress(OSError):
        while not (until and until in seen) and select.select([screen], [], [], 60)[0]:
            if not (more := os.read(screen, 4096)):
                break
            seen += more
    if not until:
        os.close(screen)
    return seen


@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("0", False)])
def test_colour_on_a_terminal_unless_refused(folder, no_color, coloured):
    process, screen = on_terminal(folder, "run", {"NO_COLOR": no_color})
    seen = read_screen(screen)
    process.communicate()
    assert (process.returncode, b"FAIL" in seen, b"\x1b[" in seen) == (1, True, coloured)


def test_a_slow_read_shows_progress_on_the_terminal_only(folder):
    arguments = "run --check steady --data good=- --format json"
    logged = start(folder, arguments, stdin=subprocess.PIPE)
    process, screen = on_terminal(folder, arguments, streams=["stderr"])
    assert b"%|" in read_screen(screen, until=b"%|")
    assert json.loads(process.communicate(GOOD.encode())[0])["status"] == "pass"
    assert read_screen(screen).endswith(b" \r")
    assert logged.communicate(GOOD.encode())[1] == b""


def open_once_read(fifo, process):
    """A plain `open` would wait for ever if the command ended without reading."""
    while process.poll() is None:
        with suppress(OSError):
            return os.fdopen(os.open(fifo, os.O_WRONLY | os.O_NONBLOCK), "w")
        time.sleep(0.02)
    pytest.fail(str(process.communicate()))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_is_no_verdict_and_leaves_nothing(folder, number):
    os.mkfifo(folder / "slow.csv")
    (folder / "scratch").mkdir()
    before = set(folder.rglob("*"))
    process = start(
        folder,
        "run --data good=slow.csv --report out.json",
        {"TMPDIR": folder / "scratch"},
        # A test run in the background would hand down an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    with open_once_read(folder / "slow.csv", process):
        process.send_signal(number)
    out, err = process.communicate(timeout=60)
    assert (process.returncode, out) == (2, b"")
    assert err.strip() == b"reliability-checks: Interrupted, so there is no verdict."
    assert set(folder.rglob("*")) == before


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ("run", 1),
        ("run --check steady --format json", 0),
        ("run absent.yaml", 2),
        ("--help", 0),
        ("plan --lower-bound 0.5 --target 0.8", 0),
        ("schema", 0),
    ],
)
def test_a_closed_pipe_keeps_the_exit_code(folder, arguments, code):
    reader, writer = os.pipe()
    os.close(reader)
    process = start(folder, arguments, stdout=writer)
    os.close(writer)
    assert (process.communicate()[1], process.returncode) == (b"", code)


@needs_linux
@pytest.mark.parametrize(
    ("command", "code", "said"),
    [
        ("run --check steady >/dev/full", 2, "(No space left on device). Passed: 1 passed."),
        ("--help >/dev/full", 2, "No space left on device"),
        ("run >&- 2>&-", 1, ""),
        ("run --no-such-flag 2>/dev/full", 2, ""),
    ],
)
def test_a_full_or_missing_console(folder, command, code, said):
    done = shell(f"reliability-checks {command}", folder)
    assert (done.returncode, said in done.stdout) == (code, True), done.stdout
    assert len(done.stdout.splitlines()) <= 1


def test_a_full_disk_keeps_the_earlier_report_whole(folder):
    earlier = '{\n  "schema_version": 1}'
    write(folder, {"out.json": earlier})
    before = set(folder.iterdir())
    command = "reliability-checks run --check steady --report out.json --report out.md"
    done = shell(f"ulimit -f 1; {command}", folder, PYTHONDONTWRITEBYTECODE=1)
    assert done.returncode == 2
    assert "out.json: The report cannot be written (File too large)" in done.stdout
    assert "PASS  steady" in done.stdout
    assert (folder / "out.json").read_text() == earlier
    assert set(folder.iterdir()) - before == {folder / "out.md"}


def test_a_crash_in_one_report_loses_neither_the_results_nor_the_others(folder):
    program = (
        "from reliability_checks.reports import junit; junit.render = lambda run: 1 / 0;"
        "from reliability_checks.entry.cli import main; main()"
    )
    done = shell(f"python -c '{program}' run --report out.xml --report out.json", folder)
    assert done.returncode == 2
    assert "ZeroDivisionError" in done.stdout
    assert "FAIL  poor" in done.stdout
    assert json.loads((folder / "out.json").read_text())["status"] == "fail"
    assert not (folder / "out.xml").exists()


def test_without_a_home_folder_the_log_is_clean_and_nothing_is_left(folder):
    (folder / "scratch").mkdir()
    env = {"HOME": str(folder / "good.csv"), "TMPDIR": str(folder / "scratch")}
    done = cli("run", "--report", "out.html", cwd=folder, env=env)
    assert (done.returncode, done.stderr) == (1, "")
    assert not list((folder / "scratch").iterdir())


def test_an_ascii_console(tmp_path):
    write(tmp_path, {"reliability.yaml": config({"name": "naïve"}, d="d.csv"), "d.csv": BAD})
    ascii_only = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    done = cli("run", "--report", "out.md", cwd=tmp_path, env=ascii_only)
    assert (done.returncode, done.stdout.isascii()) == (1, True)
    assert r"na\xefve" in done.stdout
    assert "naïve" in (tmp_path / "out.md").read_text(encoding="utf-8")


@needs_linux
@pytest.mark.parametrize(
    "extensions",
    [
        "xml md txt html",
        "json",
    ],
)
def test_file_names_that_are_not_utf8(tmp_path, extensions):
    name = os.fsdecode(b"caf\xe9")
    write(tmp_path, {f"{name}.yaml": config(d="caf*.csv"), f"{name}.csv": BAD})
    reports = [tmp_path / f"{name}.{extension}" for extension in extensions.split()]
    options = [f"--report={report}" for report in reports]
    done = cli("run", f"{name}.yaml", *options, cwd=tmp_path, env={"GITHUB_ACTIONS": "true"})
    assert done.returncode == 1, done.stdout
    assert all("below the minimum" in report.read_text(encoding="utf-8") for report in reports)


@pytest.mark.parametrize("report", ["good.csv", "link.md", "base.json", "out.pdf"])
def test_a_refused_report_harms_nothing_and_the_others_say_so(folder, report):
    (folder / "link.md").symlink_to("good.csv")
    options = ["--baseline", "base.json", "--report", report, "--report", "out.json"]
    done = cli("run", *options, cwd=folder)
    assert done.returncode == 2
    assert (folder / "good.csv").read_text() == GOOD
    assert not (folder / "base.json").exists()
    assert json.loads((folder / "out.json").read_text())["status"] == "error"


@pytest.mark.parametrize("data", ["d.csv", "d.txt"])
def test_a_broken_config_still_writes_reports_but_not_over_its_data(tmp_path, data):
    write(tmp_path, {"reliability.yaml": config({"name": "c", "min": 80}, d=data), data: GOOD})
    assert cli("run", "--report", data, "--report", "out.xml", cwd=tmp_path).returncode == 2
    assert (tmp_path / data).read_text() == GOOD
    assert "<error " in (tmp_path / "out.xml").read_text()


def test_the_same_input_gives_the_same_bytes(folder):
    reports = [Path(folder, f"out.{each}") for each in ("json", "xml", "md", "txt", "csv", "html")]
    configs = [ROOT / "configs" / name for name in ("vendor.yaml", "llm_judge.yaml")]

    def outputs(seed):
        options = [f"--report={report}" for report in reports]
        env = {"PYTHONHASHSEED": seed, "GITHUB_ACTIONS": "true"}
        done = cli("run", "reliability.yaml", *configs, *options, cwd=folder, env=env)
        assert done.returncode == 1, done.stdout
        texts = [done.stdout, done.stderr, *(each.read_text("utf-8") for each in reports)]
        return [re.sub(r"\d{4}-\d\d-\d\d.\d\d:\d\d(:\d\d)?", "", text) for text in texts]

    assert outputs("1") == outputs("2")
