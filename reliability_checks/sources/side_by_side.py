"""Opening the next files in threads, while the caller works on an earlier one."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from threading import Event
from typing import TypeVar

from reliability_checks.frozen import replace
from reliability_checks.sources.source import InputFile, Source

Tag = TypeVar("Tag")


def opened_in_order(
    files: Iterable[tuple[Tag, InputFile]], open_file: Callable[[InputFile], Source], threads: int
) -> Generator[tuple[Tag, Source], None, None]:
    """A file's error is raised in its turn. Closing this stops the files that are being read."""
    if not threads:
        yield from ((tag, open_file(file)) for tag, file in files)
        return
    is_closed = Event()

    def open_until_closed(tag: Tag, file: InputFile) -> tuple[Tag, Source]:
        def on_read(position: int) -> None:
            if is_closed.is_set():
                raise CancelledError
            file.on_read(position)

        return tag, open_file(replace(file, on_read=on_read))

    workers = ThreadPoolExecutor(threads)
    waiting: deque[Future[tuple[Tag, Source]]] = deque()
    try:
        for tag, file in files:
            waiting.append(workers.submit(open_until_closed, tag, file))
            if len(waiting) > threads:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        is_closed.set()
        workers.shutdown(wait=False, cancel_futures=True)
