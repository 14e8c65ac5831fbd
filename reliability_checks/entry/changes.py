"""Which checks and data files a set of changed files can affect."""

import glob
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from reliability_checks.config.load import Config
from reliability_checks.config.models import Check, Dataset
from reliability_checks.errors import DataError
from reliability_checks.sources.paths import companions, covers_any, find_files, with_companions
from reliability_checks.sources.source import InputFile

_DATABASE_FILE = re.compile(r"(?:sqlite|duckdb)(?:\+\w+)?:///(?:file:)?([^?]+)")


def file_patterns(dataset: Dataset) -> tuple[str, ...]:
    """Empty when the ratings are on a server, or come from the caller."""
    if dataset.sql and (found := _DATABASE_FILE.match(os.path.expandvars(dataset.sql.url).strip())):
        return (glob.escape(found[1]),)
    return with_companions(dataset.path, dataset.format)


class Changes:
    def __init__(self, files: Iterable[Path]) -> None:
        self._paths = {Path(os.path.realpath(each)) for each in files}
        self._gone = [path.parts for path in self._paths if not path.exists()]

    def affected(self, config: Config) -> list[Check]:
        if config.file and self._reach(Path(config.file)):
            return list(config.checks)
        touched = {
            name
            for name, dataset in config.datasets.items()
            if any(
                self._touch(pattern, config.base)
                for pattern in (*file_patterns(dataset), *dataset.joined)
            )
        }
        return [check for check in config.checks if check.dataset in touched]

    def among(self, dataset: Dataset, base: Path) -> list[InputFile]:
        """The changed files of a dataset that has several."""
        with suppress(DataError):
            if len(files := find_files(dataset.path, base)) > 1:
                read = ((file, [file, *companions([file], dataset.format)]) for file in files)
                return [file for file, own in read if any(self._reach(each.path) for each in own)]
        return []

    def _touch(self, pattern: str, base: Path) -> bool:
        # Listing the files follows links, which their names alone would not.
        with suppress(DataError):
            if any(self._reach(file.path) for file in find_files([pattern], base)):
                return True
        return self._reach(base / pattern) or covers_any(pattern, base, self._gone)

    def _reach(self, path: Path) -> bool:
        """A changed folder is a submodule or a link, and stands for all that is in it."""
        real = Path(os.path.realpath(path))
        return not self._paths.isdisjoint((real, *real.parents))
