"""Running the product as a user does, on files in a folder."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import reliability_checks

ROOT = Path(__file__).parent.parent
COMMAND = [sys.executable, "-m", "reliability_checks"]


def cli(*args, cwd=None, env=None, stdin=None):
    """The real command, outside GitHub Actions unless `env` says otherwise."""
    plain = {key: value for key, value in os.environ.items() if not key.startswith("GITHUB_")}
    done = subprocess.run(
        [*COMMAND, *map(str, args)],
        cwd=cwd,
        env=plain | (env or {}),
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    assert "Traceback" not in done.stderr + done.stdout
    return done


def wide(rows):
    """A wide CSV from one word per item: `a,b*3` is three items, and `_` is no rating."""
    lines = []
    for word in rows.split():
        cells, _, times = word.partition("*")
        lines += [cells.replace("_", "")] * int(times or 1)
    raters = ",".join(f"r{at + 1}" for at in range(lines[0].count(",") + 1))
    return f"item,{raters}\n" + "".join(f"i{at + 1},{line}\n" for at, line in enumerate(lines))


def write_gate(folder, content, dataset=None, **check):
    """Write `ratings.csv` (text or bytes) and a config with one check on it."""
    if content is not None:
        data = content.encode() if isinstance(content, str) else content
        (folder / "ratings.csv").write_bytes(data)
    bar = {} if "max" in check else {"min": 0.6}
    config = {
        "datasets": {"d": {"path": "ratings.csv"} | (dataset or {})},
        "checks": [{"name": "c", "statistic": "cohen_kappa"} | bar | check],
    }
    path = folder / "reliability.yaml"
    path.write_text(json.dumps(config, indent=1, ensure_ascii=False), encoding="utf-8")
    return path


def gate(folder, content, dataset=None, **check):
    """The results of that check."""
    run = reliability_checks.run(write_gate(folder, content, dataset, **check))
    assert not run.errors, run.errors
    assert not any("Internal error" in said(result) for result in run.checks), run.remarks()
    return run.checks


def said(result):
    return " ".join(result.messages)


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
