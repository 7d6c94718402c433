"""Hold a table to its expected file, or write that file."""

from os import PathLike
from pathlib import Path

from dag_gate.errors import UsageError
from dag_gate.regression.csv_files import Row, read_expected, write_expected
from dag_gate.regression.differences import differences
from dag_gate.regression.table import Table


class TableMismatchError(AssertionError):
    """A table is not what its expected file says, or has no such file."""


def assert_table(
    actual: object, expected: str | PathLike[str], *, ordered: bool = True, update: bool = False
) -> bool:
    """Fail unless `actual`, a Table, a data frame or a CSV file's path, matches the file.

    With `update`, write the file instead of failing. Return whether it was written.
    """
    __tracebackhide__ = True
    path = Path(expected)
    if isinstance(actual, str | Path) and Path(actual).resolve() == path.resolve():
        raise UsageError(f"{path} is both the actual and the expected file, so it cannot differ.")
    table = _as_table(actual)
    try:
        problem = _problem(table, path, ordered=ordered)
    except UsageError as unreadable:
        problem = str(unreadable)
    if problem is None:
        return False
    if not update:
        raise TableMismatchError(
            f"{problem}\nIf the actual table is right, pytest --update-expected writes the file."
        )
    write_expected(path, table.columns, table.rows if ordered else sorted(table.rows, key=_order))
    return True


def _as_table(actual: object) -> Table:
    if isinstance(actual, Table):
        return actual
    return Table.from_csv(actual) if isinstance(actual, str | Path) else Table.from_frame(actual)


def _problem(table: Table, path: Path, *, ordered: bool) -> str | None:
    if not path.is_file():
        return f"There is no expected file {path}."
    report = differences(Table(*read_expected(path)), table, ordered=ordered)
    return "\n".join([f"The table does not match {path}.", *report]) if report else None


def _order(row: Row) -> list[tuple[bool, str]]:
    return [(cell is None, cell or "") for cell in row]
