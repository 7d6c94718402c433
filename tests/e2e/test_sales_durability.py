"""Whatever happens to a load, the database holds one complete load."""

import os
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from itertools import count

import pytest
from sales_cases import query

from sales_pipeline import CONFIG, PROJECT, steps

pytestmark = pytest.mark.crash

# Both are larger than SQLite's cache, so their pages reach the file before the commit.
ROWS = {"old": 80_000, "new": 120_000}
COMPLETE = {name: [(f"Halal {name}", f"Halal {name}", rows, name)] for name, rows in ROWS.items()}
SUMMARY = """
    SELECT min(product), max(product), count(*), (SELECT group_concat(product) FROM rejected_sales)
    FROM sales
"""
PUBLISH = """
import sys
from pathlib import Path
from sales_pipeline import steps
steps.load(Path(sys.argv[1]), Path(sys.argv[2]))
"""
AT_STATEMENT = """
import itertools, os, signal, sqlite3
statements, connect = itertools.count(), sqlite3.connect
def traced(*arguments, **options):
    connection = connect(*arguments, **options)
    connection.set_trace_callback(lambda sql: {condition} and os.kill(os.getpid(), signal.{signal}))
    return connection
sqlite3.connect = traced
"""
DIE_AT_FILE_LIMIT = "import signal; signal.signal(signal.SIGXFSZ, signal.SIG_DFL)"


@pytest.fixture(scope="module")
def staged(tmp_path_factory):
    """A folder with old.csv and new.csv, and their tables in old.db and new.db."""
    folder = tmp_path_factory.mktemp("staged")
    for name, rows in ROWS.items():
        source = folder / f"{name}.csv"
        source.write_text(
            f"product,price,quantity\n{name},1,1\n" + f"Halal {name},10.01,3\n" * rows
        )
        steps.run(source, folder / f"{name}.db", CONFIG)
    return folder


@pytest.fixture
def database(staged, tmp_path):
    """A database with the old load, and a table of someone else's."""
    path = shutil.copyfile(staged / "old.db", tmp_path / "sales.db")
    query(path, "CREATE TABLE notes AS SELECT 'kept'")
    yield path
    assert query(path, "SELECT * FROM notes") == [("kept",)]
    assert query(path, "PRAGMA integrity_check") == [("ok",)]


def start(*arguments, file_limit=None):
    def set_limits():
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if file_limit:
            resource.setrlimit(resource.RLIMIT_FSIZE, (file_limit, file_limit))

    return subprocess.Popen(
        [sys.executable, *arguments],
        env={**os.environ, "PYTHONPATH": str(PROJECT / "dags")},
        preexec_fn=set_limits,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(process):
    _, errors = process.communicate(timeout=120)
    return process.returncode, errors


@pytest.mark.parametrize("journal", ["delete", "wal"])
def test_kill_before_each_statement(staged, database, journal):
    query(database, f"PRAGMA journal_mode = {journal}")
    seen = []
    for moment in count():
        kill = AT_STATEMENT.format(condition=f"next(statements) == {moment}", signal="SIGKILL")
        status, errors = finish(start("-c", kill + PUBLISH, staged / "new.db", database))
        seen.append(query(database, SUMMARY))
        if status != -signal.SIGKILL:
            break

    assert status == 0, errors
    assert seen.count(COMPLETE["old"]) > 5
    assert seen == sorted(seen, reverse=True)
    assert all(load in COMPLETE.values() for load in seen)
    assert seen[-1] == COMPLETE["new"]


@pytest.mark.parametrize("share", [0.1, 0.5, 0.8, 0.99])
def test_death_in_the_middle_of_a_write(staged, database, share):
    limit = int((staged / "new.db").stat().st_size * share)

    load = start("-c", DIE_AT_FILE_LIMIT + PUBLISH, staged / "new.db", database, file_limit=limit)

    assert finish(load)[0] == -signal.SIGXFSZ
    assert query(database, SUMMARY) == COMPLETE["old"]


def test_death_during_the_first_load_leaves_no_database(staged, tmp_path):
    database = tmp_path / "sales.db"

    load = start("-c", DIE_AT_FILE_LIMIT + PUBLISH, staged / "new.db", database, file_limit=10**6)

    assert finish(load)[0] == -signal.SIGXFSZ
    assert not database.exists()
    steps.load(staged / "new.db", database)
    assert list(tmp_path.iterdir()) == [database]


def test_the_journal_of_a_deleted_database_is_not_replayed(staged, tmp_path):
    database = shutil.copyfile(staged / "old.db", tmp_path / "sales.db")
    kill = AT_STATEMENT.format(condition="sql == 'COMMIT'", signal="SIGKILL")
    finish(start("-c", kill + PUBLISH, staged / "new.db", database))
    database.unlink()
    assert (tmp_path / "sales.db-journal").exists()

    steps.load(staged / "new.db", database)

    assert query(database, SUMMARY) == COMPLETE["new"]


@pytest.mark.parametrize("spare", [-(10**6), 0], ids=["while-building", "while-publishing"])
def test_a_full_disk(staged, database, spare):
    limit = (staged / "new.db").stat().st_size + spare

    load = start("-m", "sales_pipeline", staged / "new.csv", "--db", database, file_limit=limit)

    status, errors = finish(load)
    assert status == 1
    assert errors.splitlines()[-1].startswith("[ERROR] Cannot write")
    assert ("Loading to SQLite" in errors) == (spare == 0)
    assert query(database, SUMMARY) == COMPLETE["old"]


@pytest.mark.parametrize("first_load", [True, False])
def test_loads_at_once_under_a_reader(staged, database, first_load):
    target = database.with_name("first.db") if first_load else database

    loads = [start("-c", PUBLISH, staged / f"{name}.db", target) for name in list(ROWS) * 3]
    while any(load.poll() is None for load in loads):
        if target.exists():
            assert query(target, SUMMARY) in COMPLETE.values()

    assert [finish(load) for load in loads] == [(0, "")] * len(loads)
    assert query(target, SUMMARY) in COMPLETE.values()


def test_in_wal_mode_a_reader_does_not_wait_for_the_load(staged, database):
    query(database, "PRAGMA journal_mode = wal")
    pause = AT_STATEMENT.format(condition="sql == 'COMMIT'", signal="SIGSTOP")
    load = start("-c", pause + PUBLISH, staged / "new.db", database)
    os.waitpid(load.pid, os.WUNTRACED)

    try:
        with closing(sqlite3.connect(database, timeout=0)) as reader:
            assert reader.execute(SUMMARY).fetchall() == COMPLETE["old"]
    finally:
        load.send_signal(signal.SIGCONT)

    assert finish(load) == (0, "")
    assert query(database, SUMMARY) == COMPLETE["new"]
