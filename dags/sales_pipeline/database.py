"""The two tables, and how built ones are published whole."""

import os
import shutil
import sqlite3
from collections.abc import Generator
from contextlib import closing, contextmanager
from pathlib import Path

from sales_pipeline import staging
from sales_pipeline.errors import RefusedError, StorageError

TABLES = {
    "sales": "product TEXT, price REAL, quantity INTEGER, amount REAL",
    "rejected_sales": "line INTEGER, reason TEXT, product TEXT, price TEXT, quantity TEXT",
}
_LOCK_WAIT_SECONDS = 300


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
        additions = [pair for table in TABLES for pair in _indexes_and_triggers(connection, table)]
        for table, columns in TABLES.items():
            connection.execute(f"DROP TABLE IF EXISTS main.{table}")
            connection.execute(f"CREATE TABLE main.{table} ({columns})")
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
