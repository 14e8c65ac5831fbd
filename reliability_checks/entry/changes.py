"""What a commit changes, as git tells it, and which checks that can affect."""

import glob
import os
import re
import subprocess
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from reliability_checks.config.load import Config
from reliability_checks.config.models import Check, Dataset
from reliability_checks.errors import ConfigError, DataError
from reliability_checks.sources.paths import covers, find_files

_CONFIG_NAMES = ("reliability*.yaml", "reliability*.yml")
_DATABASE_FILE = re.compile(r"(?:sqlite|duckdb)(?:\+\w+)?:///(?:file:)?([^?]+)")


def file_patterns(dataset: Dataset) -> tuple[str, ...]:
    """Empty when the ratings are on a server, or come from the caller."""
    if dataset.sql and (found := _DATABASE_FILE.match(os.path.expandvars(dataset.sql.url).strip())):
        return (glob.escape(found[1]),)
    return dataset.path


class Changes:
    def __init__(self, files: Iterable[Path]) -> None:
        self._paths = {Path(os.path.realpath(each)) for each in files}
        self._gone = [path for path in self._paths if not path.exists()]

    def affected(self, config: Config) -> list[Check]:
        if config.file and self._reach(Path(config.file)):
            return list(config.checks)
        touched = {
            name
            for name, dataset in config.datasets.items()
            if any(self._touch(pattern, config.base) for pattern in file_patterns(dataset))
        }
        return [check for check in config.checks if check.dataset in touched]

    def _touch(self, pattern: str, base: Path) -> bool:
        # Listing the files follows links, which their names alone would not.
        with suppress(DataError):
            if any(self._reach(file.path) for file in find_files([pattern], base)):
                return True
        return self._reach(base / pattern) or any(covers([pattern], base, p) for p in self._gone)

    def _reach(self, path: Path) -> bool:
        """A changed folder is a submodule or a link, and stands for all that is in it."""
        real = Path(os.path.realpath(path))
        return not self._paths.isdisjoint((real, *real.parents))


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
