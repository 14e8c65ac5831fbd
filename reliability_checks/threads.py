"""Working on the next pieces in threads, while the caller uses an earlier one."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

Piece = TypeVar("Piece")
Result = TypeVar("Result")
PROGRESS_THREAD = "reliability-checks progress"
"""The name of the one that draws the bar on a terminal, and does no other work."""
_THREADS = min(os.cpu_count() or 1, 4)


def worked_ahead(
    work: Callable[[Piece], Result], pieces: Iterable[Piece], threads: int = _THREADS
) -> Generator[Result, None, None]:
    """Like `map`, for work that releases the interpreter. An error is raised in its turn."""
    workers = ThreadPoolExecutor(threads)
    waiting: deque[Future[Result]] = deque()
    try:
        for piece in pieces:
            waiting.append(workers.submit(work, piece))
            if len(waiting) > threads:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        workers.shutdown(wait=False, cancel_futures=True)


def after_the_first(
    work: Callable[[Piece], Result], pieces: Iterable[Piece]
) -> Generator[Result, None, None]:
    """`worked_ahead`, with no threads where there is one piece, or the caller stops after it."""
    pieces = iter(pieces)
    yield from map(work, islice(pieces, 1))
    for second in islice(pieces, 1):
        yield from worked_ahead(work, chain([second], pieces))
