"""A PostgreSQL result as CSV from COPY, which Arrow reads without an object for each cell."""

import selectors
from collections.abc import Generator, Sequence
from typing import Any

import psycopg
import pyarrow as pa
import pyarrow.csv
from psycopg import pq
from psycopg.adapt import Transformer

from reliability_checks.arrays import TEXT
from reliability_checks.sources.cells import to_array
from reliability_checks.sources.source import Batch

_PRINTED_AS_READ = {
    psycopg.postgres.types[name].oid
    for name in ("text", "varchar", "bpchar", "uuid", "int2", "int4", "int8")
}


class CopiedQuery:
    """The query must hold no semicolon, and the connection must speak UTF-8."""

    def __init__(self, connection: psycopg.Connection[Any], query: str) -> None:
        self.connection, self.query = connection, query
        # Declaring a cursor runs nothing. It admits one whole SELECT, which cannot get out of the
        # brackets that COPY puts around it.
        with connection.cursor("described") as cursor:
            description = cursor.execute(query.encode()).description or []
        self.columns = [column.name for column in description]
        self.types = [column.type_code for column in description]

    def batches(self, positions: Sequence[int], rows: int) -> Generator[Batch, None, None]:
        # Parallel workers would give the rows in another order each time.
        self.connection.execute("SET LOCAL max_parallel_workers_per_gather = 0")
        statement = f"COPY (\n{self.query}\n) TO STDOUT (FORMAT csv)".encode()
        with self.connection.cursor().copy(statement):
            is_done = False
            while not is_done:
                data, is_done = _receive(self.connection.pgconn, rows)
                if data:
                    yield self._parsed(data, positions)

    def _parsed(self, data: bytearray, positions: Sequence[int]) -> Batch:
        names = [str(at) for at in range(len(self.columns))]
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(
                use_threads=False, block_size=len(data) + 1, column_names=names
            ),
            pyarrow.csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                include_columns=[names[at] for at in positions],
                column_types=dict.fromkeys(names, TEXT),
                null_values=[""],
                strings_can_be_null=True,
                quoted_strings_can_be_null=False,
            ),
        )
        return [self._typed(table[names[at]].chunk(0), self.types[at]) for at in positions]

    def _typed(self, printed: pa.Array, oid: int) -> pa.Array:
        """The driver reads each distinct value, such as `t`, `4.50` or `{a,b}`, by its type."""
        if oid in _PRINTED_AS_READ:
            return printed
        load = Transformer(self.connection).get_loader(oid, pq.Format.TEXT).load
        encoded = printed.cast(pa.large_binary()).dictionary_encode()
        return to_array([*map(load, encoded.dictionary.to_pylist())]).take(encoded.indices)


def _receive(connection: pq.abc.PGconn, rows: int) -> tuple[bytearray, bool]:
    """Up to so many rows, and whether they are the last. `Copy.read` takes five times as long."""
    data, next_row = bytearray(), connection.get_copy_data
    while rows:
        size, row = next_row(1)
        if size > 0:
            data += row
            rows -= 1
        elif size == 0:
            _await_input(connection)
        else:
            _raise_if_failed(connection)
            return data, True
    return data, False


def _await_input(connection: pq.abc.PGconn) -> None:
    with selectors.DefaultSelector() as selector:
        selector.register(connection.socket, selectors.EVENT_READ)
        selector.select(timeout=1)  # Windows notices Ctrl-C only between waits.
    connection.consume_input()


def _raise_if_failed(connection: pq.abc.PGconn) -> None:
    """An error ends the rows just as their last one does. Only the result tells them apart."""
    results = []
    while True:
        while connection.is_busy():
            _await_input(connection)
        if (result := connection.get_result()) is None:
            break
        results.append(result)
    for result in results:
        if result.status != pq.ExecStatus.COMMAND_OK:
            message = result.error_field(pq.DiagnosticField.MESSAGE_PRIMARY) or result.error_message
            raise psycopg.DatabaseError(message.decode(errors="replace"))
