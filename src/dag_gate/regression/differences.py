"""Say how two tables differ, in time that grows in step with their size."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from decimal import Decimal, InvalidOperation
from operator import eq

from dag_gate.regression.csv_files import NULL, Row
from dag_gate.regression.table import Table

_ROWS_SHOWN = 10
_CELL_CHARACTERS_SHOWN = 60
# Such as a postcode. If it has become a number, its zeros are lost, and that is a difference.
_ZERO_PADDED = re.compile("0[0-9]")

Numbered = tuple[int, Row]
"""A row and its place, counted from 1 below the header."""


def differences(expected: Table, actual: Table, *, ordered: bool) -> list[str]:
    """Return the lines of a report, or none if the tables agree."""
    if _folded(expected.columns) != _folded(actual.columns):
        return [
            "The columns differ.",
            f"  expected: {list(expected.columns)}",
            f"  actual:   {list(actual.columns)}",
        ]
    if expected.rows == actual.rows:
        return []
    wanted, found = _spelt_alike(expected.rows, actual.rows, actual.numeric)
    missing, unexpected = _only_in(wanted, found), _only_in(found, wanted)
    if missing or unexpected:
        summary = (
            f"Expected {len(wanted):,} rows and found {len(found):,}, "
            f"of which {len(found) - len(unexpected):,} match."
        )
        return [summary, *_describe(missing, unexpected, actual.columns)]
    if ordered and wanted != found:
        place = list(map(eq, wanted, found)).index(False)
        return [
            "The rows are the same, in another order. Sort them, or pass ordered=False.",
            f"  expected row {place + 1}: {_show_row(wanted[place])}",
            f"  actual row {place + 1}:   {_show_row(found[place])}",
        ]
    return []


def _folded(names: Sequence[str]) -> list[str]:
    return [name.strip().casefold() for name in names]


def _spelt_alike(
    expected: Sequence[Row], actual: Sequence[Row], numeric: frozenset[int]
) -> tuple[Sequence[Row], Sequence[Row]]:
    """Give equal numbers one spelling, so that 249.90 matches 249.9."""
    if not (numeric and expected and actual):
        return expected, actual
    columns = list(zip(*actual, *expected, strict=True))
    for at in numeric:
        spellings: dict[object, str | None] = {}
        cells = dict.fromkeys(columns[at])
        alike = {cell: spellings.setdefault(_value(cell), cell) for cell in cells}
        columns[at] = tuple(map(alike.get, columns[at]))
    rows = list(zip(*columns, strict=True))
    return rows[len(actual) :], rows[: len(actual)]


def _value(cell: str | None) -> object:
    if cell is None or _ZERO_PADDED.match(cell):
        return cell
    try:
        return number if (number := Decimal(cell)).is_finite() else cell
    except InvalidOperation:
        return cell


def _only_in(rows: Sequence[Row], others: Sequence[Row]) -> list[Numbered]:
    """Return the rows that have no partner. Of equal rows, those in the same place pair first."""
    spare = Counter(row for at, row in enumerate(others) if at >= len(rows) or rows[at] != row)
    lone: list[Numbered] = []
    for at, row in enumerate(rows):
        if at < len(others) and others[at] == row:
            continue
        if spare[row]:
            spare[row] -= 1
        else:
            lone.append((at + 1, row))
    return lone


def _describe(
    missing: list[Numbered], unexpected: list[Numbered], columns: Sequence[str]
) -> Iterator[str]:
    """Show the first few, as changed cells where an actual row resembles an expected one."""
    unpaired = list(unexpected)
    for number, row in missing[:_ROWS_SHOWN]:
        twin = max(unpaired, key=lambda other: sum(map(eq, row, other[1])), default=None)
        if twin is None or not (twin[0] == number or 2 * sum(map(eq, row, twin[1])) >= len(row)):
            yield f"  missing row {number}: {_show_row(row)}"
            continue
        unpaired.remove(twin)
        yield f"  changed row {number}: {_show_row(row)}"
        for column, wanted, found in zip(columns, row, twin[1], strict=True):
            if wanted != found:
                start = [*map(eq, wanted or "", found or ""), False].index(False)
                yield f"    {column}: expected {_show(wanted, start)}, got {_show(found, start)}"
    if len(missing) > _ROWS_SHOWN:
        # Rows that are left over may be the twins of those not shown.
        yield (
            f"  ... {len(missing) - _ROWS_SHOWN:,} more expected rows "
            f"and {len(unpaired):,} more actual rows have no match"
        )
        return
    for number, row in unpaired[:_ROWS_SHOWN]:
        yield f"  unexpected row {number}: {_show_row(row)}"
    if len(unpaired) > _ROWS_SHOWN:
        yield f"  ... and {len(unpaired) - _ROWS_SHOWN:,} more unexpected rows"


def _show_row(row: Row) -> str:
    return ", ".join(map(_show, row))


def _show(cell: str | None, focus: int = 0) -> str:
    """Quote a cell. Of a long one, show the part around `focus`."""
    if cell is None:
        return NULL
    if len(cell) <= _CELL_CHARACTERS_SHOWN:
        return repr(cell)
    start = max(0, focus - _CELL_CHARACTERS_SHOWN // 2)
    end = start + _CELL_CHARACTERS_SHOWN
    return f"{'...' if start else ''}{cell[start:end]!r}{'...' if end < len(cell) else ''}"
