"""A progress bar on standard error, for a terminal only, once a run has taken a while."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from reliability_checks.entry.console import is_terminal
from reliability_checks.reports.escaping import printable
from reliability_checks.threads import PROGRESS_THREAD

_DELAY_SECONDS = 1.0
_REFRESH_SECONDS = 0.2


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float], None]]:
    """Yields what to tell of the current task and the share of it that is done."""
    state = ("", 0.0)
    finished = threading.Event()

    def update(task: str, share: float) -> None:
        nonlocal state
        state = (task, share)

    def draw() -> None:
        # A thread of its own keeps the clock running through a fit that reports nothing.
        if finished.wait(_DELAY_SECONDS):
            return
        from tqdm import tqdm

        with tqdm(total=1.0, leave=False, bar_format="{l_bar}{bar}| {elapsed}") as bar:
            while not finished.is_set():
                bar.n = min(state[1], 1.0)
                bar.set_description(printable(state[0])[:40])
                finished.wait(_REFRESH_SECONDS)

    if not is_terminal(sys.stderr):
        yield update
        return
    thread = threading.Thread(target=draw, name=PROGRESS_THREAD, daemon=True)
    thread.start()
    try:
        yield update
    finally:
        finished.set()
        thread.join()
