"""What the hook asks of git, beyond the file names that pre-commit passes."""

import os
import subprocess
from pathlib import Path

from reliability_checks.errors import ConfigError

_CONFIG_NAMES = ("reliability*.yaml", "reliability*.yml")
_DIFF = ("diff", "-z", "--name-only", "--relative", "--no-renames")
_UNTRACKED = ("--others", "--exclude-standard")


def is_config(path: Path) -> bool:
    """Hidden folders hold other tools' YAML, such as workflows."""
    is_hidden = any(part.startswith(".") for part in path.parts)
    return any(map(path.match, _CONFIG_NAMES)) and not is_hidden


def find_configs() -> list[Path]:
    """In this folder and below."""
    # A draft that is not part of the commit must not block it.
    drafts = () if os.environ.get("PRE_COMMIT") else _UNTRACKED
    found = _git("ls-files", "-z", "--cached", *drafts, "--", "*reliability*.y*ml")
    if found is None:
        found = list(Path().rglob("reliability*.y*ml"))
    return sorted(path for path in set(found) if is_config(path) and path.exists())


def pushed_commit() -> str | None:
    """The commit that pre-commit asks about, if that is not the one being made."""
    return os.environ.get("PRE_COMMIT_TO_REF") or os.environ.get("PRE_COMMIT_LOCAL_BRANCH")


def unlisted_changes() -> list[Path]:
    """pre-commit passes no deleted file, nor what a merge with conflicts brings in cleanly."""
    old, new = os.environ.get("PRE_COMMIT_FROM_REF"), pushed_commit()
    if not new:
        is_merge = _git("rev-parse", "-q", "--verify", "MERGE_HEAD") is not None
        return _git(*_DIFF, "--cached", *([] if is_merge else ["--diff-filter=D"])) or []
    if not old:
        # For a first push it lists the files of the branch that is checked out, whichever it is.
        return _git("ls-tree", "-z", "-r", "--name-only", "--end-of-options", new) or []
    # A shallow clone has no common ancestor to start from.
    for span in (f"{old}...{new}", f"{old}..{new}"):
        if (gone := _git(*_DIFF, "--diff-filter=D", "--end-of-options", span, "--")) is not None:
            return gone
    raise ConfigError(f"git cannot compare {old!r} with {new!r}. Fetch both.")


def unlike(commit: str) -> list[Path]:
    """The files of the working folder that are not as this commit has them."""
    if (tracked := _git(*_DIFF, "--end-of-options", commit, "--")) is None:
        raise ConfigError(f"git does not know {commit!r}. Fetch it.")
    return tracked


def untracked() -> list[Path]:
    return _git("ls-files", "-z", *_UNTRACKED) or []


def _git(*arguments: str) -> list[Path] | None:
    """The files that git lists; None without git, or outside a repository."""
    try:
        done = subprocess.run(["git", *arguments], capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return None
    return [Path(os.fsdecode(name)) for name in done.stdout.split(b"\0") if name]
