"""The two tables: built in a private SQLite file, then published whole.

Building apart keeps the real database unlocked while the slow work is done, and untouched if
the file turns out to be wrong on its last line.
"""

import os
import shutil
import sqlite3
from collections.abc import Generator, Iterable
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sales_pipeline import staging
from sales_pipeline.errors import RefusedError, StorageError

if TYPE_CHECKING:
    import pandas as pd

_TABLES = {
    "sales": "product TEXT, price REAL, quantity INTEGER, amount REAL",
    "rejected_sales": "line INTEGER, reason TEXT, product TEXT, price TEXT, quantity TEXT",
}
_LOCK_WAIT_SECONDS = 300
# Many rows to a statement are twice as fast as one. Each length is compiled once, so the
# shorter ones take the remainder.
_ROWS_PER_INSERT = (2_000, 50, 1)


def build(path: Path, batches: Iterable[tuple["pd.DataFrame", "pd.DataFrame"]]) -> None:
    """Write batches of sales and rejects to a new file."""
    with _connect(path) as connection:
        # A half-built file is thrown away, so it needs no journal.
        connection.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
        connection.executescript("PRAGMA page_size = 32768; BEGIN")
        _create_tables(connection)
        for batch in batches:
            for table, frame in zip(_TABLES, batch, strict=True):
                _insert(connection, table, frame)
        connection.execute("COMMIT")


def publish(built: Path, database: Path) -> int:
    """Replace the database's two tables with the built ones, and return the number of sales."""
    database = database.resolve()
    database.parent.mkdir(parents=True, exist_ok=True)
    if not _create_from(built, database):
        _replace_tables(built, database)
    staging.remove_drafts(database)  # Now that it exists, no other load can use its own.
    with _connect(built) as connection:
        return connection.execute("SELECT count(*) FROM sales").fetchone()[0]


def _create_from(built: Path, database: Path) -> bool:
    """Make a first database appear complete: SQLite would show an empty file meanwhile."""
    # SQLite would play the journal of a deleted database into the new one.
    if any(Path(f"{database}{suffix}").exists() for suffix in ("", "-journal", "-wal")):
        return False
    copy = staging.new_draft(database)
    try:
        with copy.open("wb") as file:  # Held open, since a load that comes first removes it.
            shutil.copyfile(built, copy)
            os.fsync(file.fileno())
        try:
            database.hardlink_to(copy)
        except OSError:  # Another load came first, or the file system has no links.
            return False
        return True
    finally:
        copy.unlink(missing_ok=True)


def _replace_tables(built: Path, database: Path) -> None:
    with _connect(database) as connection:
        connection.execute("PRAGMA secure_delete = FAST")
        connection.execute("ATTACH ? AS built", [f"{built.resolve().as_uri()}?mode=ro"])
        connection.execute("BEGIN IMMEDIATE")
        additions = [pair for table in _TABLES for pair in _indexes_and_triggers(connection, table)]
        _create_tables(connection)
        for table in _TABLES:
            connection.execute(f"INSERT INTO main.{table} SELECT * FROM built.{table}")
        for name, definition in additions:
            try:
                connection.execute(definition)
            except sqlite3.IntegrityError as error:
                raise RefusedError(
                    f"The rows do not fit the index {name} of {database}: {error}. "
                    "Correct the file, or drop the index. The last load is kept."
                ) from error
        connection.execute("COMMIT")


def _indexes_and_triggers(connection: sqlite3.Connection, table: str) -> list[tuple[str, str]]:
    """Return what others have added to the table, unless it had other columns than ours."""
    columns = "SELECT lower(name) FROM pragma_table_info(?, ?)"
    old, new = (set(connection.execute(columns, [table, side])) for side in ("main", "built"))
    if old != new:
        return []
    return connection.execute(
        "SELECT name, sql FROM main.sqlite_master "
        "WHERE type IN ('index', 'trigger') AND lower(tbl_name) = ? AND sql IS NOT NULL",
        [table],
    ).fetchall()


def _create_tables(connection: sqlite3.Connection) -> None:
    for table, columns in _TABLES.items():
        connection.execute(f"DROP TABLE IF EXISTS main.{table}")
        connection.execute(f"CREATE TABLE main.{table} ({columns})")


def _insert(connection: sqlite3.Connection, table: str, frame: "pd.DataFrame") -> None:
    width = len(frame.columns)
    cells: list[object] = [None] * frame.size
    for position, name in enumerate(frame.columns):
        cells[position::width] = _values(frame[name])
    row = f"({', '.join('?' * width)})"
    start = 0
    for rows in _ROWS_PER_INSERT:
        step = rows * width
        offsets = range(start, len(cells) - step + 1, step)
        statement = f"INSERT INTO {table} VALUES {', '.join([row] * rows)}"
        connection.executemany(statement, (cells[offset : offset + step] for offset in offsets))
        start += len(offsets) * step


def _values(column: "pd.Series[Any]") -> list[object]:
    if column.dtype != "str":
        return column.tolist()
    # One Python string for each different text: it is made, and encoded, only once.
    places, texts = column.factorize()
    return texts.astype(object).take(places).tolist()


@contextmanager
def _connect(path: Path) -> Generator[sqlite3.Connection]:
    """Open a connection that rolls back whatever was not committed."""
    try:
        connection = sqlite3.connect(
            path, timeout=_LOCK_WAIT_SECONDS, isolation_level=None, uri=True
        )
        with closing(connection):
            yield connection
    except sqlite3.OperationalError as error:
        raise StorageError(f"Cannot write {path}: {error}. The last load is kept.") from error
    except sqlite3.DatabaseError as error:
        raise RefusedError(f"Cannot use {path}: {error}. Name another database file.") from error
