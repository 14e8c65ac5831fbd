import json
import math
import os
import select
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

import psycopg
import pytest

import reliability_checks
from reliability_checks.errors import DataError
from reliability_checks.sources import sql, sqlite_columns
from reliability_checks.sources.sql import open_sql
from tests.command import COMMAND, said
from tests.sources.reading import cells

PASSWORD = "tr0ub@dor/h0rse%41"
SETUP = """
DROP TABLE IF EXISTS ratings;
CREATE TABLE ratings (item integer, rater text, rating numeric);
INSERT INTO ratings VALUES (1, 'a', 3.0), (1, 'b', 4.50), (2, 'a', NULL);
"""
TABLE = {"item": ["1", "1", "2"], "rater": ["a", "b", "a"], "rating": ["3", "4.5", None]}
ALL = "SELECT * FROM ratings"


@pytest.fixture(scope="session")
def postgres_port():
    """A throwaway PostgreSQL cluster on loopback."""
    installed = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb = shutil.which("initdb") or (installed and installed[-1])
    if not initdb:
        stop = pytest.fail if os.environ.get("RELIABILITY_CHECKS_FULL_TESTS") else pytest.skip
        stop("PostgreSQL is not installed: no initdb on PATH or under /usr/lib/postgresql")
    user = "postgres" if os.name == "posix" and os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder, socket.socket() as probe:

        def run(program, *arguments):
            command = [Path(initdb).resolve().with_name(program), "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        Path(folder, "password").write_text(PASSWORD)
        if user:
            shutil.chown(folder, user)
            shutil.chown(Path(folder, "password"), user)
        run("initdb", "-U", "gate", "-A", "scram-sha-256", "--pwfile=password", "-N", "-E", "UTF8")
        settings = f"-h 127.0.0.1 -p {port} -F -c unix_socket_directories=''"
        run("pg_ctl", "-w", "-l", "log", "-o", settings, "start")
        yield port
        run("pg_ctl", "-m", "immediate", "stop")


@pytest.fixture
def postgres(postgres_port):
    url = f"postgresql://gate:{quote(PASSWORD, safe='')}@127.0.0.1:{postgres_port}/postgres"
    with psycopg.connect(url) as connection:
        connection.execute(SETUP)
    return url


@pytest.fixture
def sqlite(tmp_path):
    with closing(sqlite3.connect(tmp_path / "my #1.db")) as connection:
        connection.executescript(SETUP)
    return "sqlite:///my #1.db"


@pytest.fixture(params=["sqlite", "postgres"])
def url(request):
    return request.getfixturevalue(request.param)


def test_rows_are_streamed(url, tmp_path, monkeypatch):
    monkeypatch.setattr(sql, "PYTHON_BATCH_ROWS", 2)
    monkeypatch.setattr(sqlite_columns, "MAX_BYTES", 0)
    source = open_sql(url, f"{ALL};\n", tmp_path)
    assert source.query == f"{ALL};\n"
    assert cells(source) == TABLE
    assert [len(batch[0]) for batch in open_sql(url, ALL, tmp_path).read([2])] == [2, 1]


@pytest.mark.parametrize("query", [f"{ALL}; -- all", f"{ALL} WHERE rater <> ';'", f"{ALL} -- all;"])
def test_semicolons_may_stand_anywhere(url, tmp_path, monkeypatch, query):
    monkeypatch.setattr(sql, "PYTHON_BATCH_ROWS", 2)
    assert cells(open_sql(url, query, tmp_path), "rater") == {"rater": TABLE["rater"]}


@pytest.mark.parametrize("usual", ["a", 7, None, 3.0, -2.25])
def test_whole_sqlite_columns_are_the_same_as_rows(tmp_path, monkeypatch, usual):
    odd = [
        usual,
        None,
        "",
        'é"\\\n\0😀',
        ",",
        "[1]",
        "1",
        2**63 - 1,
        3.0,
        *(
            -0.0,
            4.56,
            -0.000123456,
            0.0001234567891,
            3.0000000000000004,
            999999.123456789,
            1e18,
            "2.50",
        ),
        0.1 + 0.2,
        9e999,
        b"b",
        b"\xff\0",
    ]
    with closing(sqlite3.connect(tmp_path / "r.db")) as connection, connection:
        connection.execute("CREATE TABLE t (kind, x)")
        rows = [(at, x) for at, last in enumerate(odd) for x in (usual, usual, usual, usual, last)]
        connection.executemany("INSERT INTO t VALUES (?, ?)", rows)

    def read(kind):
        query = f"SELECT x FROM t WHERE kind = {kind}"
        return [cell or "" for cell in cells(open_sql("sqlite:///r.db", query, tmp_path))["x"]]

    expected = [*map(read, range(len(odd)))]
    monkeypatch.setattr(sql, "PYTHON_BATCH_ROWS", 2)
    assert [*map(read, range(len(odd)))] == expected


@pytest.mark.parametrize(
    ("query", "limit", "sizes"),
    [
        ("SELECT rater FROM ratings", 1000, [3]),
        ("SELECT rating FROM ratings", 1000, [3]),
        ("SELECT item * 1.0 FROM ratings", 1000, [3]),
        ("SELECT rating / 7 FROM ratings", 1000, [2, 1]),
        ("SELECT rater FROM ratings", 20, [2, 1]),
        ("SELECT random() FROM ratings", 1000, [2, 1]),
    ],
)
def test_sqlite_columns_come_whole_if_small_and_repeatable(
    sqlite, tmp_path, monkeypatch, query, limit, sizes
):
    monkeypatch.setattr(sql, "PYTHON_BATCH_ROWS", 2)
    monkeypatch.setattr(sql, "_RERUN_SECONDS", math.inf)
    monkeypatch.setattr(sqlite_columns, "MAX_BYTES", limit)
    assert [len(batch[0]) for batch in open_sql(sqlite, query, tmp_path).read([0])] == sizes


def test_colons_and_percent_signs_stay_text(url, tmp_path):
    query = "SELECT ':a %s %(b)s %%' AS said FROM ratings WHERE rater LIKE 'b%' -- why?"
    assert cells(open_sql(url, query, tmp_path)) == {"said": [":a %s %(b)s %%"]}


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM ratings",
        "DELETE FROM ratings RETURNING *",
        "DROP TABLE ratings",
        "COMMIT; DELETE FROM ratings",
        f"{ALL}; COMMIT; BEGIN READ WRITE; DELETE FROM ratings; COMMIT",
        "WITH gone AS (DELETE FROM ratings RETURNING *) SELECT * FROM gone",
        "SELECT * INTO copied FROM ratings",
        "ATTACH '{folder}/other.db' AS other",
        "VACUUM INTO '{folder}/other.db'",
        "PRAGMA journal_mode = WAL",
        "PRAGMA query_only = OFF",
        f"{ALL}) TO '{{folder}}/copied.csv' --",
        "COMMIT",
        "",
    ],
)
def test_nothing_is_written(url, tmp_path, query):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(DataError):
        cells(open_sql(url, query.format(folder=tmp_path), tmp_path))
    assert cells(open_sql(url, ALL, tmp_path)) == TABLE
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("scheme", ["postgresql", "postgres", "postgresql+psycopg2"])
@pytest.mark.parametrize("settings", ["", "?autocommit=true"])
def test_a_function_cannot_write(postgres, tmp_path, scheme, settings):
    with psycopg.connect(postgres) as connection:
        connection.execute(
            "CREATE OR REPLACE FUNCTION wipe() RETURNS int "
            "AS 'DELETE FROM ratings RETURNING 1' LANGUAGE sql"
        )
    url = postgres.replace("postgresql", scheme) + settings
    with pytest.raises(DataError, match="read-only transaction"):
        cells(open_sql(url, "SELECT wipe()", tmp_path))


def test_a_late_failure_is_an_error_and_shows_that_rows_are_streamed(postgres, tmp_path):
    query = "SELECT 1 / (90000 - n) FROM generate_series(1, 90000) AS n"
    batches = open_sql(postgres, query, tmp_path).read([0])
    assert len(next(batches)[0]) == sql.PYTHON_BATCH_ROWS
    with pytest.raises(DataError, match="division by zero"):
        list(batches)


def test_postgres_types(postgres, tmp_path):
    query = """SELECT ARRAY['a', 'b'] AS a, '["x"]'::jsonb AS b, DATE '2024-03-01' AS c, true AS d,
        100.00 AS e, 9007199254740993 AS f, 'NaN'::float AS g"""
    expected = [["a", "b"], ["x"], "2024-03-01", "true", "100", "9007199254740993", None]
    assert [cell for (cell,) in cells(open_sql(postgres, query, tmp_path)).values()] == expected


def test_copy_gives_what_a_cursor_gives(postgres, tmp_path):
    values = [
        "NULL::int",
        "''",
        "'NA'",
        "E'a,\"b\\r\\n\\\\.é'",
        "'\\.'",
        "'a'::char(3)",
        "0.1::real",
    ]
    values += ["1e-7::float", "'Infinity'::float", "1.50", "'\\x00ff'::bytea", "ARRAY[1, NULL]"]
    values += ["'null'::json", "'{\"a\": 1}'::jsonb", "'2024-03-01 10:00+02'::timestamptz"]
    values += ["INTERVAL '1 day'", "md5('')::uuid", "'10.0.0.1'::inet", "ROW(1, 'a')", "false"]
    columns = [f"{value} AS c{at}" for at, value in enumerate(values)]
    for chosen in (columns, columns[:1], columns[4:5]):
        query = f"SELECT {', '.join(chosen)} FROM ratings"
        by_cursor = cells(open_sql(postgres, f"{query}; -- through a cursor", tmp_path))
        assert cells(open_sql(postgres, query, tmp_path)) == by_cursor


@pytest.mark.parametrize("ending", ["read", "closed", "forgotten", "abandoned"])
def test_the_connection_always_ends(postgres, tmp_path, ending):
    source = open_sql(f"{postgres}?application_name={ending}", ALL, tmp_path)
    count = f"SELECT count(*) FROM pg_stat_activity WHERE application_name = '{ending}'"
    with psycopg.connect(postgres, autocommit=True) as watcher:
        assert watcher.execute(count).fetchone() == (1,)
        if ending == "read":
            cells(source)
        elif ending == "closed":
            source.close()
        elif ending == "abandoned":
            next(source.read([0]))
        else:
            del source
        for _ in range(500):  # The server takes a moment to notice.
            if watcher.execute(count).fetchone() == (0,):
                return
            time.sleep(0.01)
    pytest.fail("The connection is still open.")


def test_the_url_or_its_password_comes_from_the_environment(postgres, tmp_path, monkeypatch):
    monkeypatch.setenv("RATINGS_DB", postgres)
    monkeypatch.setenv("RATINGS_PASSWORD", PASSWORD)
    for url in ("${RATINGS_DB}", postgres.replace(quote(PASSWORD, safe=""), "${RATINGS_PASSWORD}")):
        source = open_sql(url, ALL, tmp_path)
        assert source.name == "postgresql://127.0.0.1/postgres"
        assert cells(source) == TABLE
    monkeypatch.delenv("RATINGS_DB")
    with pytest.raises(DataError, match="RATINGS_DB, which is not set"):
        open_sql("${RATINGS_DB}", ALL, tmp_path)


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://gate:tr0ub@{server}/postgres",
        "postgresql://gate:tr0ub%40h0rse@{server}/postgres",
        "postgresql://gate:tr0ub@h0rse@{server}/postgres",
        "postgresql://gate:tr0ub%40dor%2Fh0rse@{server}/absent",
        "postgresql://gate:tr0ub%40dor%2Fh0rse@{server}/postgres",
        "postgresql://gate@{server}/postgres?password=tr0ub%26h0rse",
        "postgresql://gate@{server}/postgres;password=tr0ub",
        "postgresql://gate:tr0ub@{server}h0rse/postgres",
        "postgresql:/gate:tr0ub@{server}/postgres",
        "postgresql:///gate:tr0ub@{server}/postgres",
        "nosuch://gate:tr0ub@{server}/postgres",
        "sqlite://gate:tr0ub@/absent.db",
        "sqlite:///gate:tr0ub@absent.db",
        "host=127.0.0.1 password=tr0ub",
    ],
)
def test_no_error_holds_the_password(postgres_port, tmp_path, url):
    with pytest.raises(DataError) as caught:
        open_sql(url.format(server=f"127.0.0.1:{postgres_port}"), "SELECT absent", tmp_path)
    error = caught.value
    assert error.__context__ is None
    shown = "".join(traceback.format_exception(error))
    assert "tr0ub" not in shown
    assert "h0rse" not in shown


@pytest.mark.parametrize("url", ["sqlite:///absent.db", "sqlite://", "sqlite:///:memory:"])
def test_a_sqlite_file_is_never_created(tmp_path, url):
    with pytest.raises(DataError, match="no such SQLite file"):
        open_sql(url, ALL, tmp_path)
    assert not list(tmp_path.iterdir())


def test_sqlite_by_absolute_path_with_table_functions(sqlite, tmp_path):
    query = "SELECT value FROM json_each('[1, \"a\"]')"
    source = open_sql(sqlite.replace("///", f"///{tmp_path}/"), query, tmp_path / "elsewhere")
    assert cells(source) == {"value": ["1", "a"]}


def test_the_extra_is_named_when_absent(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "sqlalchemy", None)
    with pytest.raises(DataError, match=r"install .\.\[sql\]"):
        open_sql("sqlite:///r.db", ALL, tmp_path)


@pytest.mark.parametrize("password", ["postgres", "password", "127", "gate"])
def test_masking_does_not_give_a_common_password_away(postgres_port, tmp_path, password):
    def refusal(password):
        with pytest.raises(DataError) as caught:
            url = f"postgresql://gate:{password}@127.0.0.1:{postgres_port}/postgres"
            open_sql(url, ALL, tmp_path)
        return str(caught.value)

    assert refusal(password) == refusal("an0ther-0ne")


def sql_gate(folder, url, query):
    config = {
        "datasets": {"d": {"sql": {"url": url, "query": query}}},
        "checks": [{"name": "c", "statistic": "cohen_kappa", "min": 0.6}],
    }
    (path := folder / "reliability.yaml").write_text(json.dumps(config))
    return path


@pytest.mark.parametrize("lost", [1, 100, 4096, 5000])
def test_a_sqlite_file_that_is_cut_short_gives_no_verdict(tmp_path, lost):
    with closing(sqlite3.connect(path := tmp_path / "r.db")) as connection, connection:
        connection.execute("CREATE TABLE ratings (item, rater, rating)")
        rows = [(item, rater, item % 3) for item in range(2000) for rater in "xy"]
        connection.executemany("INSERT INTO ratings VALUES (?, ?, ?)", rows)
    config = sql_gate(tmp_path, "sqlite:///r.db", ALL)
    assert reliability_checks.run(config).checks[0].estimate == 1
    path.write_bytes(path.read_bytes()[:-lost])
    (result,) = reliability_checks.run(config).checks
    assert result.status == "error"
    assert "cut short" in said(result) or "malformed" in said(result)


@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("rows", [0, 40_000])
def test_a_slow_sqlite_query_can_be_stopped(sqlite, tmp_path, stop, rows):
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)"
    query = f"{endless} SELECT item, rater, i AS rating FROM ratings, n WHERE i < {rows}"
    config = sql_gate(tmp_path, sqlite, query)
    with (
        subprocess.Popen(
            [*COMMAND, "run", config],
            stderr=subprocess.PIPE,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
        ) as process,
        closing(sqlite3.connect(tmp_path / "my #1.db", timeout=0)) as writer,
    ):
        try:
            # A running query keeps a writer out, again and again.
            refusals = 0
            while refusals < 10 and process.poll() is None:
                try:
                    writer.executescript("BEGIN EXCLUSIVE; ROLLBACK")
                    refusals = 0
                except sqlite3.OperationalError:
                    refusals += 1
                time.sleep(0.02)
            process.send_signal(stop)
            assert process.wait(30) == 2
            assert b"Interrupted" in process.stderr.read()
        finally:
            process.kill()


@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
@pytest.mark.parametrize("rows", [1, 9000])
def test_a_slow_postgres_query_can_be_stopped(postgres, tmp_path, rows):
    query = f"SELECT n AS item, pg_sleep(n / {rows} * 60) FROM generate_series(1, {rows}) AS n"
    sleeping = "SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND query LIKE %s"
    with (
        subprocess.Popen(
            [*COMMAND, "run", sql_gate(tmp_path, postgres, query)],
            stderr=subprocess.PIPE,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
        ) as process,
        psycopg.connect(postgres, autocommit=True) as watcher,
    ):
        try:
            while process.poll() is None and not watcher.execute(sleeping, ["%* 60)%"]).rowcount:
                time.sleep(0.05)
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == 2
            printed = process.stderr.read()
            assert b"Interrupted" in printed
            assert b"Traceback" not in printed
        finally:
            process.kill()


@contextmanager
def relay_that_goes_silent(port, trigger):
    """Passes bytes to and from the server until the client sends `trigger`."""

    def relay():
        with (
            suppress(OSError),
            listener.accept()[0] as client,
            socket.create_connection(("127.0.0.1", port)) as server,
        ):
            while True:
                sender = select.select([client, server], [], [])[0][0]
                if not (data := sender.recv(65536)) or (sender is client and trigger in data):
                    break
                (server if sender is client else client).sendall(data)
            finished.wait()

    finished = threading.Event()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=relay, daemon=True).start()
        try:
            yield listener.getsockname()[1]
        finally:
            finished.set()


@pytest.mark.parametrize("trigger", [b"version()", b"DECLARE", b"COPY"])
def test_a_connection_that_goes_silent_is_given_up(postgres, postgres_port, tmp_path, trigger):
    with relay_that_goes_silent(postgres_port, trigger) as port:
        url = postgres.replace(f":{postgres_port}/", f":{port}/") + "?read_timeout=1"
        with pytest.raises(DataError, match="no rows for 1 second"):
            cells(open_sql(url, ALL, tmp_path))


def test_rows_that_stop_coming_are_given_up(postgres, tmp_path):
    query = "SELECT n, pg_sleep(n / 9000 * 5) FROM generate_series(1, 9000) AS n"
    with pytest.raises(DataError, match="no rows for 1 second"):
        cells(open_sql(f"{postgres}?read_timeout=1", query, tmp_path))


def test_the_time_limit_is_not_on_the_whole_read(postgres, tmp_path):
    source = open_sql(f"{postgres}?read_timeout=2", ALL, tmp_path)
    time.sleep(2.1)
    assert cells(source) == TABLE
    with pytest.raises(DataError, match="whole seconds"):
        open_sql(f"{postgres}?read_timeout=soon", ALL, tmp_path)


def test_a_duckdb_file_starts_at_the_config_and_is_never_created(tmp_path, monkeypatch):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(elsewhere)
    with pytest.raises(DataError, match="no such DuckDB file"):
        open_sql("duckdb:///r.duckdb", ALL, tmp_path)
    assert [*tmp_path.rglob("*")] == [elsewhere]
