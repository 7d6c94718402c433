"""Write both tables to a private SQLite file.

Building apart keeps the real database unlocked while the slow work is done, and untouched if
the file turns out to be wrong on its last line. The rows go through ADBC, which unlike `sqlite3`
makes no Python object of a cell, and so lets the next batch be validated meanwhile.
"""

from collections.abc import Iterable
from pathlib import Path

import adbc_driver_manager as adbc
import adbc_driver_sqlite
import numpy as np
import pandas as pd
import pyarrow as pa

from sales_pipeline.database import TABLES
from sales_pipeline.errors import StorageError

# A half-built file is thrown away, so it needs no journal.
_SETTINGS = ("journal_mode = OFF", "synchronous = OFF", "page_size = 32768")
_ROWS_PER_INSERT = 64


def build(path: Path, batches: Iterable[tuple[pd.DataFrame, pd.DataFrame]]) -> None:
    """Write batches of sales and rejects to a new file."""
    try:
        with (
            adbc_driver_sqlite.connect(path.resolve().as_uri()) as database,
            adbc.AdbcConnection(database) as connection,
        ):
            for setting in _SETTINGS:
                _execute(connection, f"PRAGMA {setting}")
            _execute(connection, "BEGIN")
            for table, columns in TABLES.items():
                _execute(connection, f"CREATE TABLE {table} ({columns})")
            for batch in batches:
                for table, frame in zip(TABLES, batch, strict=True):
                    rows = pa.Table.from_pandas(frame, preserve_index=False, nthreads=1)
                    most = len(rows) - len(rows) % _ROWS_PER_INSERT
                    _insert(connection, table, rows.slice(0, most), _ROWS_PER_INSERT)
                    _insert(connection, table, rows.slice(most), 1)
            _execute(connection, "COMMIT")
    except adbc.Error as error:
        raise StorageError(f"Cannot write {path}: {error}. The last load is kept.") from error


def _insert(connection: adbc.AdbcConnection, table: str, rows: pa.Table, at_once: int) -> None:
    """Lay `at_once` rows side by side for each statement, which SQLite takes much faster."""
    if not (statements := len(rows) // at_once):
        return
    by_place = rows.take(np.arange(len(rows)).reshape(statements, at_once).T.ravel())
    cells = [
        column.slice(start, statements)
        for start in range(0, len(rows), statements)
        for column in by_place.columns
    ]
    values = ", ".join([f"({', '.join('?' * rows.num_columns)})"] * at_once)
    parameters = pa.table(cells, names=[""] * len(cells))
    _execute(connection, f"INSERT INTO {table} VALUES {values}", parameters)


def _execute(connection: adbc.AdbcConnection, sql: str, parameters: pa.Table | None = None) -> None:
    with adbc.AdbcStatement(connection) as statement:
        statement.set_sql_query(sql)
        if parameters is not None:
            statement.bind_stream(parameters)
        statement.execute_update()
