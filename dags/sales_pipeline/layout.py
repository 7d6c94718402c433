"""Find the header of a CSV file, and with it the separator and the columns."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from sales_pipeline.config import column_name
from sales_pipeline.errors import RefusedError
from sales_pipeline.text import encoding_of, open_text

_SEPARATORS = ",;\t|"
_SEPARATOR_HINT = re.compile(r'"?sep=(.)', re.IGNORECASE)
_HEAD_CHARACTERS = 1_000_000
_HEAD_LINES = 1_000
_BLANK = f' \n"{_SEPARATORS}'


@dataclass(frozen=True)
class Layout:
    """How to read one file."""

    path: Path
    encoding: str
    separator: str
    header_end: int
    """The number of the header's last line."""
    width: int
    positions: dict[str, int]
    """Where each wanted column stands."""


@dataclass(frozen=True)
class _Candidate:
    separator: str
    last_line: int
    names: list[str]


def find_layout(path: Path, columns: list[str]) -> Layout | None:
    """Take the first record that holds all the columns as the header. A blank file has none."""
    encoding = encoding_of(path)
    with open_text(path, encoding) as file:
        head = file.read(_HEAD_CHARACTERS)
        hint = _SEPARATOR_HINT.match(head)
        if not head[hint.end() if hint else 0 :].strip(_BLANK) and not file.read(1):
            return None

    nearest, missing = list[str](), columns
    for header in _candidates(head, hint[1] + _SEPARATORS if hint else _SEPARATORS):
        lacking = [column for column in columns if column not in header.names]
        if not lacking:
            positions = {column: _position(column, header, path) for column in columns}
            width = len(header.names)
            return Layout(path, encoding, header.separator, header.last_line, width, positions)
        if len(lacking) < len(missing):
            nearest, missing = header.names, lacking
    found = f"Its header has: {', '.join(nearest):.200}." if nearest else "It has no header."
    raise RefusedError(
        f"No valid records after validation: {path} is missing columns: {', '.join(missing)}. "
        f"{found} Name the columns in one row, between commas, semicolons, tabs or bars."
    )


def _candidates(head: str, separators: str) -> Iterator[_Candidate]:
    """Read a record from each line afresh, so that a stray quote in a title hides nothing."""
    lines = io.StringIO(head).readlines()[:_HEAD_LINES]
    for start in range(len(lines)):
        for separator in separators:
            reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True)
            try:
                names = [column_name(cell) for cell in next(reader)]
            except csv.Error:
                continue
            yield _Candidate(separator, start + reader.line_num, names)


def _position(column: str, header: _Candidate, path: Path) -> int:
    if header.names.count(column) > 1:
        raise RefusedError(
            f"{path}, line {header.last_line}: the column {column} appears more than once. "
            "Rename or remove all but one."
        )
    return header.names.index(column)
