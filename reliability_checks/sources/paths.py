"""Which files a dataset's `path` means."""

import glob
import os
import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatch
from itertools import takewhile
from pathlib import Path, PurePath
from urllib.parse import unquote

from reliability_checks.config.templates import Template, as_glob
from reliability_checks.errors import DataError, did_you_mean, quoted
from reliability_checks.sources.formats import FORMATS
from reliability_checks.sources.source import InputFile
from reliability_checks.text import fold, natural_order

_URL = re.compile(r"[A-Za-z][\w+.-]+:/")
_NO_DATA = re.compile(r"~\$.*|reliability\.schema(\.\w+)?\.json")
"""Office's lock on a workbook that is open, and the schema that `init` puts beside a config."""
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"
_NOT_PLAIN_PARQUET = frozenset(("_delta_log", ".hoodie", "_temporary"))
"""Delta Lake and Hudi keep the files of deleted rows, and Spark is still writing to the third."""


def find_files(patterns: Iterable[str], base: Path) -> list[InputFile]:
    """Every file once: in the patterns' order, and within a glob in natural order."""
    files: dict[Path, InputFile] = {}
    for pattern in patterns:
        for file in _files_of(pattern, base):
            if file.path.is_symlink() and not file.path.exists():
                raise DataError(
                    f"{file.name} is a symbolic link that leads nowhere, or in a loop. Mend it."
                )
            files.setdefault(_real(file.path), file)
    return list(files.values())


def with_companions(patterns: Sequence[str], format: str | None) -> tuple[str, ...]:
    """The patterns of all the files that are read."""
    return (*patterns, *filter(None, (_companion(each, format) for each in patterns)))


def companions(files: Iterable[InputFile], format: str | None) -> list[InputFile]:
    """The other files that are read with these, where they exist."""
    named = ((file, _companion(file.name, format)) for file in files)
    found = (InputFile(name, file.path.with_name(Path(name).name)) for file, name in named if name)
    return [each for each in found if os.path.lexists(each.path)]


def _companion(name: str, format: str | None) -> str | None:
    """brat keeps each document's text beside its annotations."""
    return f"{name[:-4]}.txt" if format == "brat" and name.endswith(".ann") else None


def _files_of(pattern: str, base: Path) -> list[InputFile]:
    if _URL.match(pattern) and not os.path.lexists(base / pattern):
        raise DataError(
            f"{quoted(pattern, 200)} is a URL, not a file. "
            "Name a database under `sql`; download anything else first."
        )
    pattern = os.path.expanduser(pattern)  # noqa: PTH111 (keeps the spelling for messages)
    if (base / pattern).is_dir():
        return _parquet_folder(pattern, base)
    names = _matches(pattern, base)
    return [InputFile(name, base / name, fields=_fields(pattern, name) or {}) for name in names]


def _parquet_folder(name: str, base: Path) -> list[InputFile]:
    """The files of one Parquet dataset. Names that start with `_` or `.` hold no data."""

    def refusal(why: str = "") -> DataError:
        example = quoted(str(Path(name, "*.csv")))
        return DataError(
            f"{quoted(name)} is a folder{why}. Name its files, such as {example}, "
            "or a folder that holds only Parquet files."
        )

    def unreadable(error: OSError) -> None:
        raise refusal(f" that cannot be read whole ({error.strerror})")

    files = []
    for folder, folders, names in os.walk(base / name, onerror=unreadable, followlinks=True):
        if logs := _NOT_PLAIN_PARQUET.intersection(folders):
            raise refusal(f" with {quoted(min(logs))}, so its files may be stale or incomplete")
        folders[:] = [each for each in folders if not each.startswith(("_", "."))]
        within = Path(folder).relative_to(base / name)
        pairs = [map(unquote, part.split("=", 1)) for part in within.parts if "=" in part]
        partitions = {fold(key): "" if value == _HIVE_NULL else value for key, value in pairs}
        for each in (each for each in names if not each.startswith(("_", "."))):
            if not _is_parquet(Path(each)):
                raise refusal(f" that holds {quoted((within / each).as_posix())}")
            shown = Path(name, within, each).as_posix()
            files.append(InputFile(shown, Path(folder, each), fields=partitions))
    if not files:
        raise refusal()
    return sorted(files, key=lambda file: (natural_order(file.name), file.name))


def _is_parquet(path: Path) -> bool:
    return path.suffix.lower() in FORMATS["parquet"].extensions


def _real(path: Path) -> Path:
    """`Path.resolve` raises on a loop of links."""
    return Path(os.path.realpath(path))


def _matches(pattern: str, base: Path) -> list[str]:
    path = base / pattern
    if path.exists():
        return [pattern]
    names = glob.glob(as_glob(pattern), root_dir=base, recursive=True)  # noqa: PTH207 (takes absolute ones)
    names = [n for n in names if not (base / n).is_dir() and not _NO_DATA.fullmatch(Path(n).name)]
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
    return any(covers_any(pattern, base, [_real(path).parts]) for pattern in patterns)


def covers_any(pattern: str, base: Path, real_paths: Iterable[tuple[str, ...]]) -> bool:
    """The same for many paths, each as its parts, with links followed."""
    wanted = _real(base / Path(as_glob(pattern)).expanduser())
    return matches_glob(real_paths, wanted, _real(base))


def matches_glob(paths: Iterable[tuple[str, ...]], pattern: PurePath, base: PurePath) -> bool:
    """All are absolute. The `base` folder is no pattern, even with brackets in its name."""
    pairs = zip(pattern.parts, base.parts, strict=False)
    shared = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
    folder, rest = pattern.parts[:shared], pattern.parts[shared:]

    def matches(parts: tuple[str, ...]) -> bool:
        if parts[: len(rest)] == rest:
            return parts == rest or _is_parquet(Path(*parts))
        return _fits(rest, parts)

    return any(matches(parts[shared:]) for parts in paths if parts[:shared] == folder)


def _fits(pattern: tuple[str, ...], parts: tuple[str, ...]) -> bool:
    if not pattern or not parts:
        return not pattern and not parts
    if pattern[0] == "**":
        return (
            _fits(pattern[1:], parts) or _fits(pattern[1:], parts[1:]) or _fits(pattern, parts[1:])
        )
    return fnmatch(parts[0], pattern[0]) and _fits(pattern[1:], parts[1:])
