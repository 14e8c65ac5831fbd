"""Which files a dataset's `path` means."""

import glob
import os
from collections.abc import Iterable
from fnmatch import fnmatch
from pathlib import Path

from reliability_checks.config.templates import Template, as_glob
from reliability_checks.errors import DataError, did_you_mean, quoted
from reliability_checks.sources.source import InputFile
from reliability_checks.text import natural_order


def find_files(patterns: Iterable[str], base: Path) -> list[InputFile]:
    """Every file once: in the patterns' order, and within a glob in natural order."""
    files: dict[Path, InputFile] = {}
    for pattern in patterns:
        for name in _matches(pattern, base):
            files.setdefault(
                (base / name).resolve(),
                InputFile(name, base / name, fields=_fields(pattern, name) or {}),
            )
    return list(files.values())


def _matches(pattern: str, base: Path) -> list[str]:
    pattern = os.path.expanduser(pattern)  # noqa: PTH111 (keeps the spelling for messages)
    path = base / pattern
    if path.is_dir():
        example = quoted(str(Path(pattern, "*.csv")))
        raise DataError(f"{quoted(pattern)} is a folder. Name its files, such as {example}.")
    if path.exists():
        return [pattern]
    names = glob.glob(as_glob(pattern), root_dir=base, recursive=True)  # noqa: PTH207 (takes absolute ones)
    # Office keeps a lock file beside a workbook that is open.
    names = [n for n in names if not (base / n).is_dir() and not Path(n).name.startswith("~$")]
    names = [name for name in names if _fields(pattern, name) is not None]
    if not names:
        nearby = [each.name for each in path.parent.glob("*")]
        raise DataError(
            f"No file matches {quoted(pattern, 200)}.{did_you_mean(path.name, nearby)} "
            "A config's paths start from the folder that it is in."
        )
    return sorted(names, key=lambda name: (natural_order(name), name))


def _fields(pattern: str, name: str) -> dict[str, str] | None:
    """What the pattern's fields hold in this name; None if one does not fit, as `{n:d}` may not."""
    if name == pattern or as_glob(pattern) == pattern:
        return {}
    return Template.of_path(Path(pattern).expanduser().as_posix()).match(Path(name).as_posix())


def covers(patterns: Iterable[str], base: Path, path: Path) -> bool:
    """Whether `path` is, was or would be among the files, whether or not it exists."""
    target = path.resolve()
    for pattern in patterns:
        wanted = (base / Path(as_glob(pattern)).expanduser()).resolve()
        shared = len(Path(os.path.commonpath([wanted, base.resolve()])).parts)
        # The config's own folder is no pattern, even with brackets in its name.
        parts = [*map(glob.escape, wanted.parts[:shared]), *wanted.parts[shared:]]
        if wanted == target or _fits(tuple(parts), target.parts):
            return True
    return False


def _fits(pattern: tuple[str, ...], parts: tuple[str, ...]) -> bool:
    if not pattern or not parts:
        return not pattern and not parts
    if pattern[0] == "**":
        return (
            _fits(pattern[1:], parts) or _fits(pattern[1:], parts[1:]) or _fits(pattern, parts[1:])
        )
    return fnmatch(parts[0], pattern[0]) and _fits(pattern[1:], parts[1:])
