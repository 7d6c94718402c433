"""Read CSV files, and write the expected ones so that they read back the same."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from dag_gate.errors import UsageError
from dag_gate.stored import replace_file

Row = tuple[str | None, ...]

NULL = "<null>"
_SEPARATORS = ",;\t|"
# An apostrophe keeps text as text, as in a spreadsheet: neither a formula nor a null.
_NEEDS_APOSTROPHE = re.compile(rf"'*(?:[=@]|[+-](?![0-9.e+-]*\Z)|{NULL}\Z)")
_MAX_CELL_CHARACTERS = 100_000_000


def read_csv(path: Path) -> tuple[tuple[str, ...], list[Row]]:
    """Return the header and the rows. Blank lines are passed over."""
    csv.field_size_limit(max(csv.field_size_limit(), _MAX_CELL_CHARACTERS))
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            first = next((line for line in file if line.strip()), "")
            separator = max(_SEPARATORS, key=re.sub(r'"[^"]*("|$)', "", first).count)
            file.seek(0)
            return _read_rows(file, separator, path)
    except UnicodeDecodeError as error:
        raise UsageError(f"{path} is not UTF-8 text. Save it as CSV UTF-8.") from error


def _read_rows(
    lines: Iterable[str], separator: str, path: Path
) -> tuple[tuple[str, ...], list[Row]]:
    reader = csv.reader(lines, delimiter=separator, strict=True)
    rows: list[Row] = []
    try:
        header = tuple(next((cells for cells in reader if cells), ()))
        for cells in reader:
            if len(cells) == len(header):
                rows.append(tuple(cells))
            elif "".join(cells).strip():
                raise UsageError(
                    f"{path}, line {reader.line_num}: {len(cells)} cells, but the header "
                    f"{list(header)!r:.200} has {len(header)}. The header must come first, and "
                    f"a value that holds {separator!r} needs quotes."
                )
    except csv.Error as error:
        raise UsageError(f"{path}, line {reader.line_num}: {error}. Check the quotes.") from error
    return header, rows


def read_expected(path: Path) -> tuple[tuple[str, ...], list[Row]]:
    """Like `read_csv`, with nulls and marked text read as `write_expected` meant them."""
    header, rows = read_csv(path)
    marked = {cell for row in (header, *rows) for cell in row if cell and cell[0] in "'<"}
    meanings = {cell: _unmark(cell) for cell in marked}
    if meanings:
        rows = [tuple(meanings.get(cell or "", cell) for cell in row) for row in rows]
    return tuple(meanings.get(name) or name for name in header), rows


def write_expected(path: Path, columns: Sequence[str], rows: Iterable[Row]) -> None:
    """Replace the file in one step."""
    text = io.StringIO()
    plain = csv.writer(text, lineterminator="\n")
    quoted = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_ALL)
    simple_header = all(re.fullmatch(r"\w[\w ]*", name) for name in columns)
    (plain if simple_header else quoted).writerow(map(_mark, columns))
    for row in rows:
        cells = list(map(_mark, row))
        # Before Python 3.13 the writer leaves a carriage return bare.
        (quoted if "\r" in "".join(cells) else plain).writerow(cells)
    replace_file(path, text.getvalue().encode())


def _mark(cell: str | None) -> str:
    if cell is None:
        return NULL
    return f"'{cell}" if _NEEDS_APOSTROPHE.match(cell) else cell


def _unmark(cell: str) -> str | None:
    if cell == NULL:
        return None
    return cell.removeprefix("'") if _NEEDS_APOSTROPHE.match(cell) else cell
