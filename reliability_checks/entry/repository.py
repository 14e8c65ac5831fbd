"""What the hook asks of git: where the configs are, and which files a commit removes."""

import os
import subprocess
from pathlib import Path

from reliability_checks.errors import ConfigError

_CONFIG_NAMES = ("reliability*.yaml", "reliability*.yml")


def find_configs() -> list[Path]:
    """In this folder and below. Hidden folders hold other tools' YAML, such as workflows."""
    # A draft that is not part of the commit must not block it.
    drafts = [] if os.environ.get("PRE_COMMIT") else ["--others", "--exclude-standard"]
    found = _git("ls-files", "-z", "--cached", *drafts, "--", "*reliability*.y*ml")
    if found is None:
        found = list(Path().rglob("reliability*.y*ml"))
    return sorted(
        path
        for path in set(found)
        if any(map(path.match, _CONFIG_NAMES))
        and not any(part.startswith(".") for part in path.parts)
        and path.exists()
    )


def deleted_files() -> list[Path]:
    """With the old names of renamed files. pre-commit passes neither."""
    diff = ("diff", "-z", "--name-only", "--relative", "--no-renames", "--diff-filter=D")
    old, new = (os.environ.get(f"PRE_COMMIT_{end}_REF") for end in ("FROM", "TO"))
    if not (old and new):
        return _git(*diff, "--cached") or []
    # A shallow clone has no common ancestor to start from.
    for dots in ("...", ".."):
        if (deleted := _git(*diff, "--end-of-options", f"{old}{dots}{new}", "--")) is not None:
            return deleted
    raise ConfigError(f"git cannot compare {old!r} with {new!r}. Fetch both.")


def _git(*arguments: str) -> list[Path] | None:
    """The files that git lists; None without git, or outside a repository."""
    try:
        done = subprocess.run(["git", *arguments], capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return None
    return [Path(os.fsdecode(name)) for name in done.stdout.split(b"\0") if name]
