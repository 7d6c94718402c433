"""A table from any source, in one shape that can be compared and written."""

import numbers
import re
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from decimal import Decimal
from os import PathLike
from pathlib import Path
from typing import Any, Protocol, Self

from dag_gate.errors import UsageError
from dag_gate.regression.csv_files import Row, read_csv


class Connection(Protocol):
    """Any DB-API connection."""

    def cursor(self) -> Any: ...


@dataclass(frozen=True)
class Table:
    """Named columns, and rows in which each cell is text or None."""

    columns: tuple[str, ...]
    rows: Sequence[Row]
    numeric: frozenset[int] = frozenset()
    """The positions of the columns of numbers and blanks. These are compared by value."""

    @classmethod
    def from_rows(cls, columns: Iterable[object], rows: Iterable[Sequence[object]]) -> Self:
        """Take rows of Python values."""
        names = tuple(map(str, columns))
        rows = list(rows)
        for number, row in enumerate(rows, start=1):
            if len(row) != len(names):
                raise UsageError(f"Row {number} has {len(row)} cells for {len(names)} columns.")
        return cls._from_columns(names, [[row[at] for row in rows] for at in range(len(names))])

    @classmethod
    def from_sql(cls, database: str | PathLike[str] | Connection, query: str) -> Self:
        """Take a table's name or a query, on a SQLite file or a DB-API connection."""
        if isinstance(database, str | PathLike):
            path = Path(database).resolve()
            if not path.is_file():
                raise AssertionError(f"There is no database {path}.")
            with closing(sqlite3.connect(path)) as connection:
                return cls.from_sql(connection, query)
        with closing(database.cursor()) as cursor:
            cursor.execute(f"SELECT * FROM {query}" if re.fullmatch(r"[\w.]+", query) else query)
            return cls.from_rows([column[0] for column in cursor.description], cursor.fetchall())

    @classmethod
    def from_csv(cls, path: str | PathLike[str]) -> Self:
        """Take a UTF-8 file with a header. Its cells are compared as text."""
        if not Path(path).is_file():
            raise AssertionError(f"There is no file {path}.")
        return cls(*read_csv(Path(path)))

    @classmethod
    def from_frame(cls, frame: Any) -> Self:
        """Take a pandas, polars or pyarrow frame. A pandas index counts if it has a name."""
        if hasattr(frame, "itertuples"):
            flat = frame.reset_index() if any(frame.index.names) else frame
            names = flat.columns
            cells = [
                one.astype(object).where(one.notna(), None).tolist() for _, one in flat.items()
            ]
        elif hasattr(frame, "get_columns"):
            names, cells = frame.columns, [one.to_list() for one in frame.get_columns()]
        elif hasattr(frame, "column_names"):
            names, cells = frame.column_names, [one.to_pylist() for one in frame.columns]
        else:
            raise UsageError(
                f"Cannot compare a {type(frame).__name__}. Give a data frame, the path of a CSV "
                "file, Table.from_sql(...) or Table.from_rows(...)."
            )
        return cls._from_columns(tuple(map(str, names)), cells)

    @classmethod
    def _from_columns(cls, names: tuple[str, ...], columns: list[list[object]]) -> Self:
        numeric = frozenset(at for at, cells in enumerate(columns) if _holds_numbers(cells))
        return cls(
            names, list(zip(*(map(_text, cells) for cells in columns), strict=True)), numeric
        )


def _holds_numbers(cells: list[object]) -> bool:
    kinds = {type(cell) for cell in cells if cell is not None and (type(cell) is not str or cell)}
    return all(issubclass(kind, numbers.Real | Decimal) for kind in kinds)


def _text(cell: object) -> str | None:
    if cell is None or type(cell) is str:
        return cell
    return f"0x{cell.hex()}" if isinstance(cell, bytes | memoryview) else str(cell)
