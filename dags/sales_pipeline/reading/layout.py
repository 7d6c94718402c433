"""Find the header of a CSV file, and with it the separator and the columns."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from sales_pipeline.config import column_name
from sales_pipeline.errors import RefusedError
from sales_pipeline.reading.quoting import check_quotes, split_with_source
from sales_pipeline.reading.text import encoding_of, read_head

_SEPARATORS = ",;\t|:~^"
_SEPARATOR_HINT = re.compile(r'"?sep=([^"\n])', re.IGNORECASE)
_HEAD_CHARACTERS = 1_000_000
_HEAD_LINES = 1_000


@dataclass(frozen=True)
class Layout:
    """How to read one file."""

    path: Path
    encoding: str
    separator: str
    header_end: int
    """The number of the header's last line."""
    names: list[str]


class _Candidate(NamedTuple):
    separator: str
    line: int
    source: list[str]
    names: list[str]


def find_layout(path: Path, columns: list[str]) -> Layout | None:
    """Take the first record that holds all the columns as the header. A blank file has none."""
    encoding = encoding_of(path)
    head = read_head(path, encoding, _HEAD_CHARACTERS)
    hint = _SEPARATOR_HINT.match(head)
    separators = hint[1] + _SEPARATORS if hint else _SEPARATORS
    content = head[hint.end() if hint else 0 :].strip(f' \n"{separators}')
    if not content and len(head) < _HEAD_CHARACTERS:
        return None

    nearest, missing = list[str](), columns
    for header in _candidates(head, separators):
        lacking = [column for column in columns if column not in header.names]
        if not lacking:
            _check(header, columns, path)
            header_end = header.line + len(header.source) - 1
            return Layout(path, encoding, header.separator, header_end, header.names)
        if len(lacking) < len(missing):
            nearest, missing = header.names, lacking
    found = f"Its header has {nearest!r:.200}." if nearest else "It has no header."
    raise RefusedError(
        f"No valid records after validation: {path} is missing columns: {', '.join(missing)}. "
        f"{found} Name the columns in one row, between commas, semicolons or tabs."
    )


def _candidates(head: str, separators: str) -> Iterator[_Candidate]:
    """Read a record from each line afresh, so that a stray quote in a title hides nothing."""
    lines = io.StringIO(head).readlines()[:_HEAD_LINES]
    for start in range(len(lines)):
        for separator in separators:
            cells, source = next(split_with_source(lines[start:], separator))
            yield _Candidate(separator, start + 1, source, list(map(column_name, cells)))


def _check(header: _Candidate, columns: list[str], path: Path) -> None:
    check_quotes(header.source, header.separator, path, header.line)
    for column in columns:
        if header.names.count(column) > 1:
            raise RefusedError(
                f"{path}, line {header.line}: the column {column} appears more than once. "
                "Rename or remove all but one."
            )
