"""Opening the next files in threads, while the caller works on an earlier one."""

from collections.abc import Callable, Generator, Iterable
from concurrent.futures import CancelledError
from threading import Event
from typing import TypeVar

from reliability_checks.frozen import replace
from reliability_checks.sources.source import InputFile, Source
from reliability_checks.threads import worked_ahead

Tag = TypeVar("Tag")


def opened_in_order(
    files: Iterable[tuple[Tag, InputFile]], open_file: Callable[[InputFile], Source], threads: int
) -> Generator[tuple[Tag, Source], None, None]:
    """Closing this stops the files that are being read."""
    is_closed = Event()

    def open_until_closed(tagged: tuple[Tag, InputFile]) -> tuple[Tag, Source]:
        tag, file = tagged

        def on_read(position: int) -> None:
            if is_closed.is_set():
                raise CancelledError
            file.on_read(position)

        return tag, open_file(replace(file, on_read=on_read))

    try:
        if threads:
            yield from worked_ahead(open_until_closed, files, threads)
        else:
            yield from map(open_until_closed, files)
    finally:
        is_closed.set()
