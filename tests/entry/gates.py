"""Small gates on disk, and the environment of a user who has the command installed."""

import os
import subprocess
import sysconfig

import yaml

from tests.command import wide

GOOD = wide("a,a*20 b,b*20 a,b*2")
BAD = wide("a,a*10 b,b*10 a,b*10 b,a*10")


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content, encoding="utf-8")


def config(*checks, **datasets):
    """A dataset is a wide file's path, or its keys. A check is its own keys, over kappa of 0.6."""
    datasets = {
        name: {"path": each, "layout": "wide", "item": "item"} if isinstance(each, str) else each
        for name, each in datasets.items()
    }
    checks = checks or [{"name": name, "dataset": name} for name in datasets]
    checks = [{"statistic": "cohen_kappa", "min": 0.6} | each for each in checks]
    return yaml.safe_dump({"datasets": datasets, "checks": checks}, sort_keys=False)


def mixed(folder):
    """A check that passes, one that warns and one that fails."""
    checks = (
        {"name": "steady", "dataset": "good"},
        {"name": "shaky", "dataset": "good", "warn_below": 0.95},
        {"name": "poor", "dataset": "bad"},
    )
    text = config(*checks, good="good.csv", bad="bad.csv")
    write(folder, {"reliability.yaml": text, "good.csv": GOOD, "bad.csv": BAD})
    return folder / "reliability.yaml"


def user_environment(**extra):
    foreign = ("GIT_", "GITHUB_", "PRE_COMMIT", "PYTEST_", "NO_COLOR")
    own = {key: value for key, value in os.environ.items() if not key.startswith(foreign)}
    own["PATH"] = sysconfig.get_path("scripts") + os.pathsep + own["PATH"]
    for role in ("AUTHOR", "COMMITTER"):
        own |= {f"GIT_{role}_NAME": "test", f"GIT_{role}_EMAIL": "test@example.com"}
    return own | {"GIT_CONFIG_GLOBAL": os.devnull} | {k: str(v) for k, v in extra.items()}


def shell(script, folder, **env):
    """Run a script as a user would. Both streams arrive in `stdout`."""
    return subprocess.run(
        ["bash", "-ec", script],
        cwd=folder,
        env=user_environment(**env),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
