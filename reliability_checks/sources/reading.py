"""Opening a dataset: its files, its query or the frame that the caller supplied."""

from __future__ import annotations

import hashlib
import os
import shutil
import sys
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from reliability_checks.errors import DataError, install_hint, quoted
from reliability_checks.findings import Finding
from reliability_checks.frozen import replace
from reliability_checks.sources.column_plan import ColumnPlan
from reliability_checks.sources.formats import (
    ONLY_REGIONS,
    WORKBOOKS,
    first_bytes,
    format_of,
    open_file,
)
from reliability_checks.sources.frames import open_frame, unwrapped
from reliability_checks.sources.lazy.engines import Engine, engine_of
from reliability_checks.sources.paths import companions, find_files
from reliability_checks.sources.side_by_side import opened_in_order
from reliability_checks.sources.source import Input, InputFile, Request, Source
from reliability_checks.sources.table import Table, keys_of, read_table
from reliability_checks.text import fold

STANDARD_INPUT = "-"
OnProgress = Callable[[float], None]
"""Told the share of the bytes that has been read."""


def supplied_paths(supplied: Any) -> list[str] | None:
    """The paths that a caller supplied in place of a dataset's own, or None if it is a frame."""
    many = supplied if isinstance(supplied, list | tuple) and supplied else [supplied]
    is_paths = all(isinstance(each, str | os.PathLike) for each in many)
    return [os.fspath(each) for each in many] if is_paths else None


def read_dataset(
    name: str, plan: ColumnPlan, base: Path, supplied: Any, on_progress: OnProgress
) -> tuple[Table, tuple[Input, ...]]:
    dataset = plan.dataset
    if isinstance(supplied, list) and supplied and isinstance(supplied[0], InputFile):
        return _read_files(supplied, plan, on_progress)
    paths = supplied_paths(supplied)
    if paths or (supplied is None and dataset.path):
        with ExitStack() as cleanup:
            if paths == [STANDARD_INPUT]:
                files = [InputFile("standard input", Path(STANDARD_INPUT))]
            else:
                files = find_files(paths or dataset.path, Path() if paths else base)
            return _read_files([_rereadable(each, cleanup) for each in files], plan, on_progress)
    if supplied is not None:
        title, frame = f"The data for {quoted(name)}", unwrapped(supplied)
        if engine := engine_of(frame):
            table, patterns = _read_lazy(title, engine, frame, plan)
            return table, (Input(name, patterns=patterns, rows_fetched=table.size),)
        source = open_frame(title, frame)
    elif dataset.sql:
        from reliability_checks.sources.sql import open_sql

        source = open_sql(dataset.sql.url, dataset.sql.query, base)
    else:
        raise DataError(
            f"Dataset {quoted(name)} has no `path` or `sql`. "
            f"Add one, or supply it with --data {name}=FILE."
        )
    table = read_table([plan.as_named(source)], plan.keys_to_read, plan.ids, plan.verbatim)
    return table, (Input(name if supplied is not None else source.name, query=source.query),)


def _read_lazy(
    title: str, engine: Engine, frame: Any, plan: ColumnPlan
) -> tuple[Table, int | None]:
    try:
        import narwhals  # noqa: F401
    except ImportError:
        raise DataError(
            f"{title} is a lazy frame, which needs narwhals. {install_hint('lazy')}"
        ) from None
    from reliability_checks.sources.lazy.frame import EngineFrame
    from reliability_checks.sources.lazy.reading import read_lazy

    return read_lazy(EngineFrame.of(title, engine, frame), plan)


def _rereadable(file: InputFile, cleanup: ExitStack) -> InputFile:
    """A pipe can be read only once, so it is kept in a private file meanwhile."""
    is_standard_input = file.path == Path(STANDARD_INPUT)
    if not is_standard_input and not file.path.is_fifo():
        return file
    from tempfile import TemporaryDirectory

    if is_standard_input and (sys.stdin is None or sys.stdin.isatty()):
        raise DataError("Nothing is piped to standard input. Pipe the data in, or name its file.")
    copy = Path(cleanup.enter_context(TemporaryDirectory()), "input" + file.suffix)
    try:
        pipe = (
            sys.stdin.buffer if is_standard_input else cleanup.enter_context(file.path.open("rb"))
        )
        with copy.open("wb") as stream:
            shutil.copyfileobj(pipe, stream)
    except OSError as error:
        raise DataError(f"{file.name} could not be kept for reading ({error.strerror}).") from None
    return replace(file, path=copy)


class _Progress:
    """Adds up how far each file has been read, since several may be open at once."""

    def __init__(self, files: Sequence[InputFile], on_progress: OnProgress) -> None:
        self._sizes = [file.path.stat().st_size for file in files]
        self._total, self._on_progress = sum(self._sizes) or 1, on_progress
        self._positions, self._done = [0] * len(files), 0

    def watching(self, at: int, file: InputFile) -> InputFile:
        def on_read(position: int) -> None:
            self._move(at, position)
            self._on_progress(self._done / self._total)

        return replace(file, on_read=on_read)

    def finish(self, at: int) -> None:
        self._move(at, self._sizes[at])

    def _move(self, at: int, position: int) -> None:
        self._done += position - self._positions[at]
        self._positions[at] = position


def _read_files(
    files: Sequence[InputFile], plan: ColumnPlan, on_progress: OnProgress
) -> tuple[Table, tuple[Input, ...]]:
    every = [*files, *companions(files, plan.dataset.format)]
    for file in every:
        first_bytes(file)
    progress, request, export = _Progress(files, on_progress), plan.request, plan.preset
    findings: list[Finding] = []
    not_compared: Counter[str] = Counter()

    def opened() -> Iterator[tuple[int, Source]]:
        watched = enumerate(progress.watching(at, file) for at, file in enumerate(files))
        if plan.dataset.rater_from == "sheet":
            for at, file in watched:
                yield from ((at, sheet) for sheet in _rater_sheets(file, plan, findings))
        elif export:
            members = ((at, each) for at, file in watched for each in export.members(file))
            yield from opened_in_order(members, lambda f: export.open(f, request), export.threads)
        else:
            for at, file in watched:
                yield at, _plain_source(file, request, plan, is_first=not at)

    def sources() -> Generator[Source, None, None]:
        for at, source in opened():
            findings.extend(source.findings)
            not_compared.update(source.not_compared)
            yield _with_path(plan.as_named(source), files[at], plan)
            progress.finish(at)

    hasher = ThreadPoolExecutor(1)
    try:
        with _unchanged(every), closing(sources()) as each_source:
            digests = hasher.map(_sha256, every)
            table = read_table(each_source, plan.keys_to_read, plan.ids, plan.verbatim)
            if counts := {what: int(count) for what, count in not_compared.items() if count}:
                findings.append(Finding.of("not_in_regions", counts=counts))
            table = replace(table, findings=(*table.findings, *findings))
            return table, tuple(Input(f.name, d) for f, d in zip(every, digests, strict=True))
    finally:
        hasher.shutdown(wait=False, cancel_futures=True)


def _plain_source(file: InputFile, request: Request, plan: ColumnPlan, *, is_first: bool) -> Source:
    """If the file is no table of ratings because it is an export of regions, the error says so."""
    try:
        source = open_file(file, request, plan.dataset.format)
    except DataError:
        _refuse_export_of_regions(file, plan)
        raise
    if is_first and any(source.position(name) is None for name in request.required):
        _refuse_export_of_regions(file, plan)
    return source


def _refuse_export_of_regions(file: InputFile, plan: ColumnPlan) -> None:
    if plan.dataset.format or plan.dataset.shape != "long":
        return
    from reliability_checks.sources.exports import recognise

    if (name := recognise(file)) in ONLY_REGIONS:
        raise DataError(
            f"{file.name} looks like regions in the {name} format. Set `format: {name}` and "
            f"`regions: {plan.dataset.regions or ONLY_REGIONS[name][0]}`, and check them with f1."
        ) from None


def _rater_sheets(file: InputFile, plan: ColumnPlan, findings: list[Finding]) -> list[Source]:
    if (plan.dataset.format or format_of(file)) not in WORKBOOKS:
        raise DataError(f"{file.name} is no workbook, so it has no sheets. Check `rater_from`.")
    from reliability_checks.sources.spreadsheet import open_each_sheet

    request = plan.request
    required = tuple(name for name in request.required if name != plan.rater)
    sheets, others = open_each_sheet(file, replace(request, required=required))
    if others:
        findings.append(Finding.of("sheets_not_read", file=file.name, sheets=others))
    return [replace(each, fields={fold(plan.rater): title}) for title, each in sheets.items()]


def _with_path(source: Source, file: InputFile, plan: ColumnPlan) -> Source:
    """With the fields of its path, and the column `file` if the config uses that."""
    fields = {**file.fields, **source.fields}
    if "file" in plan.named and "file" not in keys_of(source):
        fields.setdefault("file", Path(file.name).as_posix())
    return replace(source, fields=fields)


@contextmanager
def _unchanged(files: Sequence[InputFile]) -> Iterator[None]:
    """Refuse files that are written to meanwhile, so that each hash is of the bytes used."""
    before = list(map(_version, files))

    def refuse_changes() -> None:
        for file, version in zip(files, before, strict=True):
            if _version(file) != version:
                raise DataError(
                    f"{file.name} changed while it was being read. "
                    "Run again once the program that writes it has finished."
                ) from None

    try:
        yield
    except Exception:
        refuse_changes()  # A file that is half written also looks damaged.
        raise
    refuse_changes()


def _version(file: InputFile) -> tuple[int, ...] | None:
    try:
        status = file.path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _sha256(file: InputFile) -> str:
    with file.path.open("rb", buffering=0) as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
