"""The rows of a query, read in a transaction that is never committed."""

from __future__ import annotations

import re
import socket
import sqlite3
import threading
import time
import weakref
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from reliability_checks.errors import DataError, counted, install_hint
from reliability_checks.sources.cells import to_array
from reliability_checks.sources.source import ARROW_BATCH_ROWS, PYTHON_BATCH_ROWS, Batch, Source

if TYPE_CHECKING:
    from sqlalchemy import Connection, Engine

    from reliability_checks.sources.sql_url import Address

READ_SECONDS = 600
"""How long PostgreSQL may take over one batch of rows, unless the URL sets `read_timeout`."""
_CLOSE_SECONDS = 5
_RERUN_SECONDS = 0.5
"""A SQLite query whose first rows cost more than this, as after a sort, is not started again."""
_POSTGRES_SETTINGS = {
    "connect_timeout": "30",
    # A host that has gone is noticed within a minute.
    "keepalives_idle": "30",
    "keepalives_interval": "10",
    "keepalives_count": "3",
}
_DUCKDB_NO_FILE = re.compile(r"$|:memory:|\w{2,}:")
"""In memory, or a service such as `md:`."""
_Batches = Callable[[Sequence[int]], Generator[Batch, None, None]]
T = TypeVar("T")


def open_sql(url: str, query: str, base: Path) -> Source:
    """Run the query. The relative path of a database file starts at `base`."""
    _require("sqlalchemy", "a database", extra="sql")
    from reliability_checks.sources.sql_url import parse_address

    address = parse_address(url)
    rows = _Rows(address, query, base)
    return Source(
        address.name,
        rows.columns,
        rows.read,
        lambda row: f"row {row + 1} of the query",
        query=query,
        close=rows.close,
    )


class _Rows:
    """Holds the connection until its rows are read, it is closed, or nothing refers to it."""

    def __init__(self, address: Address, query: str, base: Path) -> None:
        self.address, self.query = address, query
        self.is_unread = True
        self.watchdog = _Watchdog(address)
        engine = _engine_maker(address, base, self.watchdog)
        cleanup = ExitStack()
        self._finalizer = weakref.finalize(self, _release, cleanup, self.watchdog)
        connection = self._attempt("cannot connect", lambda: _connect(engine(), cleanup))
        self.columns, self.batches = self._attempt(
            "the query failed", lambda: _run(connection, query, cleanup)
        )
        self.cleanup = cleanup
        if not self.columns:
            self.close()
            raise DataError(f"{address.name}: the query gives no table. Write one SELECT.")

    def close(self) -> None:
        self._finalizer()

    def read(self, positions: Sequence[int]) -> Iterator[Batch]:
        if not self.is_unread:
            raise RuntimeError("The rows of a query can be read only once.")
        self.is_unread = False
        batches = self.cleanup.enter_context(closing(self.batches(positions)))
        try:
            while batch := self._attempt("the query failed", lambda: next(batches, None)):
                yield batch
        finally:
            self.close()

    def _attempt(self, failure: str, step: Callable[[], T]) -> T:
        try:
            with self.watchdog.waiting(self.watchdog.seconds):
                return step()
        except Exception as error:  # Each driver has errors of its own.
            cause = getattr(error, "orig", None) or error
            if getattr(cause, "sqlite_errorcode", None) == sqlite3.SQLITE_INTERRUPT:
                raise KeyboardInterrupt from None  # sqlite3 discards the one that stopped it.
            reason = self.address.censor(str(cause), self.query)
        if self.watchdog.has_fired:
            reason = (
                f"the server sent no rows for {counted(self.watchdog.seconds, 'second')}. "
                "If the query is that slow, add `?read_timeout=SECONDS` to the URL"
            )
        # Raised out here so that the driver's error, which may hold the password, is not chained.
        self.close()
        reason = reason.strip().partition("\n")[0].rstrip(".")
        raise DataError(f"{self.address.name}: {failure}: {reason}.")


class _Watchdog:
    """Cuts a PostgreSQL connection that goes silent. Its driver would wait for ever."""

    def __init__(self, address: Address) -> None:
        self.connection: Any = None
        self.has_fired = False
        is_postgres = address.url.get_backend_name() == "postgresql"
        given = str(address.url.query.get("read_timeout", "")) if is_postgres else ""
        if given and not (given.isdecimal() and 0 < int(given[:8]) <= 1_000_000):
            raise DataError(f"{address.name}: `read_timeout` is whole seconds, from 1 to 1000000.")
        self.seconds = int(given or READ_SECONDS)

    def watch(self, connection: Any, _: object) -> None:
        self.connection = connection

    @contextmanager
    def waiting(self, seconds: float) -> Iterator[None]:
        timer = threading.Timer(seconds, self._cut)
        timer.daemon = True
        timer.start()
        try:
            yield
        finally:
            timer.cancel()

    def _cut(self) -> None:
        if self.connection is None or self.connection.closed:
            return
        self.has_fired = True
        with (
            suppress(OSError),
            socket.fromfd(self.connection.fileno(), socket.AF_INET, socket.SOCK_STREAM) as copy,
        ):
            copy.shutdown(socket.SHUT_RDWR)


def _require(module: str, purpose: str, extra: str) -> None:
    if find_spec(module) is None:
        raise DataError(f"Reading from {purpose} needs an extra. {install_hint(extra)}")


def _engine_maker(address: Address, base: Path, watchdog: _Watchdog) -> Callable[[], Engine]:
    from sqlalchemy import NullPool, create_engine, event, make_url

    url, backend = address.url, address.url.get_backend_name()
    options: dict[str, Any] = {}
    if backend == "sqlite":
        path = _database_file(address, base, "SQLite")
        url = make_url("sqlite://")
        options["creator"] = lambda: _connect_sqlite(path)
    elif backend == "duckdb" and not _DUCKDB_NO_FILE.match(url.database or ""):
        url = url.set(database=str(_database_file(address, base, "DuckDB")))
        options["connect_args"] = {"read_only": True}
    elif backend == "postgresql":
        _require("psycopg", "PostgreSQL", extra="postgres")
        options["execution_options"] = {"postgresql_readonly": True}
        # In autocommit mode there would be no transaction to make read-only.
        url = url.difference_update_query(["autocommit", "read_timeout"])
        url = url.set(query={**_POSTGRES_SETTINGS, **url.query})

    def make() -> Engine:
        # `_connect` rolls back. The pool would try again, and log a traceback if it could not.
        engine = create_engine(url, poolclass=NullPool, pool_reset_on_return=None, **options)
        if backend == "postgresql":
            # Ahead of SQLAlchemy's own first queries.
            event.listen(engine, "connect", watchdog.watch, insert=True)
        return engine

    return make


def _database_file(address: Address, base: Path, product: str) -> Path:
    path = base / Path((address.url.database or "").removeprefix("file:")).expanduser()
    if not path.is_file():
        raise DataError(
            f"{address.name}: there is no such {product} file. After {product.lower()}:/// a path "
            "starts at the config's folder; an absolute one makes four slashes."
        )
    return path.resolve()


def _connect_sqlite(path: Path) -> sqlite3.Connection:
    connection = sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, check_same_thread=False)
    # SQLite notices a missing page, but fills a part of one with zeros.
    (page_size,) = connection.execute("PRAGMA page_size").fetchone()
    if path.stat().st_size % page_size:
        connection.close()
        raise sqlite3.DatabaseError("the file is cut short, or is no database. Get it again")
    # Python handles Ctrl-C and SIGTERM only while it runs code of its own.
    connection.set_progress_handler(lambda: 0, 100_000)
    return connection


def _connect(engine: Engine, cleanup: ExitStack) -> Connection:
    cleanup.callback(engine.dispose)
    connection = cleanup.enter_context(engine.connect())
    cleanup.callback(connection.begin().rollback)
    driver = connection.connection.driver_connection
    if isinstance(driver, sqlite3.Connection):
        driver.execute("PRAGMA query_only = ON")
        driver.set_authorizer(_keep_to_this_file)
    return connection


def _keep_to_this_file(action: int, subject: str | None, *_: str | None) -> int:
    """Read-only mode does not cover files that ATTACH and VACUUM INTO make, nor settings."""
    # Full-text tables ask for data_version as they are read.
    is_setting = action == sqlite3.SQLITE_PRAGMA and subject != "data_version"
    is_refused = is_setting or action == sqlite3.SQLITE_ATTACH
    return sqlite3.SQLITE_DENY if is_refused else sqlite3.SQLITE_OK


def _run(connection: Connection, query: str, cleanup: ExitStack) -> tuple[list[str], _Batches]:
    """The names of the query's columns, and the fastest way to read them."""
    driver: Any = connection.connection.driver_connection
    subquery = query.rstrip("; \t\r\n")
    is_postgres = connection.dialect.name == "postgresql"
    if is_postgres and ";" not in subquery and driver.info.encoding == "utf-8":
        from reliability_checks.sources.postgres_copy import CopiedQuery

        copied = CopiedQuery(driver, subquery)
        return copied.columns, partial(copied.batches, rows=PYTHON_BATCH_ROWS)
    started = time.thread_time()
    # On PostgreSQL, streaming declares a cursor, which admits one SELECT and nothing else.
    options = {"stream_results": True, "no_parameters": True}
    result = cleanup.enter_context(connection.exec_driver_sql(query, execution_options=options))
    columns = list(result.keys()) if result.returns_rows else []

    def row_by_row(positions: Sequence[int]) -> Generator[Batch]:
        while rows := result.fetchmany(PYTHON_BATCH_ROWS):
            yield [to_array([row[position] for row in rows]) for position in positions]

    def from_sqlite(positions: Sequence[int]) -> Generator[Batch]:
        rest = row_by_row(positions)
        if (first := next(rest, None)) is None:
            return
        if len(first[0]) == PYTHON_BATCH_ROWS and time.thread_time() - started < _RERUN_SECONDS:
            from reliability_checks.sources.sqlite_columns import whole_columns

            starts = dict(zip(positions, first, strict=True))
            if whole := whole_columns(driver, subquery, len(columns), starts):
                for at in range(0, len(whole[0]), ARROW_BATCH_ROWS):
                    yield [cells[at : at + ARROW_BATCH_ROWS] for cells in whole]
                return
        yield first
        yield from rest

    return columns, from_sqlite if isinstance(driver, sqlite3.Connection) else row_by_row


def _release(cleanup: ExitStack, watchdog: _Watchdog) -> None:
    # A connection that is already lost cannot be rolled back; its server does that.
    with suppress(Exception), watchdog.waiting(_CLOSE_SECONDS):
        cleanup.close()
