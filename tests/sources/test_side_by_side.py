"""Files that are opened in threads come in order, and so do their errors."""

from concurrent.futures import CancelledError
from pathlib import Path
from threading import Event

import pytest

from reliability_checks.errors import DataError
from reliability_checks.sources.side_by_side import opened_in_order
from reliability_checks.sources.source import InputFile

FILES = [*enumerate(InputFile(name, Path(name)) for name in "abcde")]


@pytest.mark.parametrize("threads", [0, 1, 3])
def test_files_keep_their_order(threads):
    assert [*opened_in_order(FILES, lambda file: file.name, threads)] == [*enumerate("abcde")]


def test_the_first_file_is_blamed_though_a_later_one_fails_sooner():
    has_failed = Event()

    def open_file(file):
        if file.name == "a":
            has_failed.wait(10)
        has_failed.set()
        raise DataError(file.name)

    with pytest.raises(DataError, match=r"^a$"):
        next(opened_in_order(FILES, open_file, 2))


def test_closing_stops_a_file_that_is_being_read():
    has_begun, is_closed, has_stopped = Event(), Event(), Event()

    def open_file(file):
        if file.name == "b":
            has_begun.set()
            is_closed.wait(10)
            try:
                file.on_read(1)
            except CancelledError:
                has_stopped.set()

    sources = opened_in_order(FILES, open_file, 1)
    next(sources)
    has_begun.wait(10)
    sources.close()
    is_closed.set()
    assert has_stopped.wait(10)
