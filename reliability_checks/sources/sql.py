"""The rows of a query, read in a transaction that is never committed."""

from __future__ import annotations

import sqlite3
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from reliability_checks.errors import DataError, install_hint
from reliability_checks.sources.cells import to_array
from reliability_checks.sources.source import PYTHON_BATCH_ROWS, Batch, Source

if TYPE_CHECKING:
    from sqlalchemy import Connection, CursorResult, Engine

    from reliability_checks.sources.sql_url import Address

CONNECT_SECONDS = 30
T = TypeVar("T")


def open_sql(url: str, query: str, base: Path) -> Source:
    """Run the query, once. A relative SQLite path starts at `base`."""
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
        self.address = address
        self.is_unread = True
        engine = _engine_maker(address, base)
        cleanup = ExitStack()
        self._finalizer = weakref.finalize(self, _release, cleanup)
        connection = self._attempt("cannot connect", lambda: _connect(engine(), cleanup))
        self.result = self._attempt("the query failed", lambda: _run(connection, query, cleanup))
        if not self.result.returns_rows:
            self.close()
            raise DataError(f"{address.name}: the query gives no table. Write one SELECT.")
        self.columns = list(self.result.keys())

    def close(self) -> None:
        self._finalizer()

    def read(self, positions: Sequence[int]) -> Iterator[Batch]:
        if not self.is_unread:
            raise RuntimeError("The rows of a query can be read only once.")
        self.is_unread = False
        try:
            while rows := self._attempt("the query failed", self._fetch):
                yield [to_array([row[position] for row in rows]) for position in positions]
        finally:
            self.close()

    def _fetch(self) -> Sequence[Any]:
        return self.result.fetchmany(PYTHON_BATCH_ROWS)

    def _attempt(self, failure: str, step: Callable[[], T]) -> T:
        try:
            return step()
        except Exception as error:  # Each driver has errors of its own.
            reason = self.address.censor(str(getattr(error, "orig", None) or error))
        # Raised out here so that the driver's error, which may hold the password, is not chained.
        self.close()
        reason = reason.strip().partition("\n")[0].rstrip(".")
        raise DataError(f"{self.address.name}: {failure}: {reason}.")


def _require(module: str, purpose: str, extra: str) -> None:
    if find_spec(module) is None:
        raise DataError(f"Reading from {purpose} needs an extra. {install_hint(extra)}")


def _engine_maker(address: Address, base: Path) -> Callable[[], Engine]:
    from sqlalchemy import NullPool, create_engine, make_url

    url = address.url
    options: dict[str, Any] = {}
    if url.get_backend_name() == "sqlite":
        path = base / Path((url.database or "").removeprefix("file:")).expanduser()
        if not path.is_file():
            raise DataError(
                f"{address.name}: there is no such SQLite file. After sqlite:/// a path starts at "
                "the config's folder; an absolute one makes four slashes."
            )
        uri = f"{path.resolve().as_uri()}?mode=ro"
        url = make_url("sqlite://")
        options["creator"] = lambda: sqlite3.connect(uri, uri=True, check_same_thread=False)
    elif url.get_backend_name() == "postgresql":
        _require("psycopg", "PostgreSQL", extra="postgres")
        options["execution_options"] = {"postgresql_readonly": True}
        # In autocommit mode there would be no transaction to make read-only.
        url = url.difference_update_query(["autocommit"])
        url = url.update_query_dict({"connect_timeout": str(CONNECT_SECONDS), **url.query})
    return lambda: create_engine(url, poolclass=NullPool, **options)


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


def _run(connection: Connection, query: str, cleanup: ExitStack) -> CursorResult[Any]:
    # On PostgreSQL, streaming declares a cursor, which admits one SELECT and nothing else.
    options = {"stream_results": True, "no_parameters": True}
    return cleanup.enter_context(connection.exec_driver_sql(query, execution_options=options))


def _release(cleanup: ExitStack) -> None:
    # A connection that is already lost cannot be rolled back; its server does that.
    with suppress(Exception):
        cleanup.close()
