"""Two parsers that turn blocks of whole lines into the same kind of table.

pyarrow is fast, but numbers records, not lines, and drops rows of the wrong length. Python's
`csv` takes whatever that leaves open.
"""

import io
import re
from collections.abc import Iterator
from itertools import chain
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from sales_pipeline.errors import RefusedError
from sales_pipeline.reading import quoting
from sales_pipeline.reading.layout import Layout
from sales_pipeline.reading.text import read_blocks

_MAX_RAGGED_ROWS = 2_000
_MAX_QUICK_CELLS = 3_000_000
_CELLS_PER_TABLE = 150_000
_NUMBER = re.compile(r'[\s"]*[-+]?[0-9][0-9.,]*[\s"]*')


class Parsed(NamedTuple):
    """Records, in any order."""

    fields: pa.Table
    """A column of trimmed text for each of the header's, and one for all that lies beyond."""
    lines: NDArray[np.int64]


def parse_file(layout: Layout) -> Iterator[Parsed]:
    """Yield the records below the header."""
    blocks = _skip_lines(read_blocks(layout.path, layout.encoding), layout.header_end)
    line = layout.header_end + 1
    try:
        for block in blocks:
            if parsed := _parse_quickly(block, line, layout):
                line = int(parsed.lines.max())  # That of the empty line which was added.
                yield parsed
                continue
            rows: list[list[str]] = []
            lines: list[int] = []
            for fields, source in _split_carefully(block, blocks, layout.separator):
                if len(source) > 1:
                    quoting.check_quotes(source, layout.separator, layout.path, line)
                    _check_for_swallowed_rows(source, line, layout)
                if len(rows) * len(layout.names) >= _CELLS_PER_TABLE:
                    yield Parsed(_tabulate(rows, layout), np.array(lines))
                    rows, lines = [], []
                rows.append(fields)
                lines.append(line)
                line += len(source)
            yield Parsed(_tabulate(rows, layout), np.array(lines))
    except quoting.RecordTooLongError:
        raise RefusedError(
            f"{layout.path}, line {line}: the row is longer than {quoting.MAX_RECORD_BYTES:,} "
            "bytes. Shorten it, or look for a quote that is never closed."
        ) from None


def _skip_lines(blocks: Iterator[bytes], count: int) -> Iterator[bytes]:
    for block in blocks:
        *skipped, rest = block.split(b"\n", count)
        count -= len(skipped)
        if rest:
            yield rest


def _parse_quickly(block: bytes, first_line: int, layout: Layout) -> Parsed | None:
    """Return None unless each line is one record, and few are ragged."""
    # The empty line at the end is a record of its own unless an open quote swallows it.
    # The one at the start keeps pyarrow from taking U+FEFF for a byte order mark.
    data = b"".join([b"\n", block, b"\n"])
    count = np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n"))
    names = [str(position) for position in range(len(layout.names))]
    if count * len(names) > _MAX_QUICK_CELLS or not layout.separator.isascii():
        return None
    ragged: list[pyarrow.csv.InvalidRow] = []

    def set_aside(row: pyarrow.csv.InvalidRow) -> Literal["skip", "error"]:
        ragged.append(row)
        return "skip" if len(ragged) <= _MAX_RAGGED_ROWS else "error"

    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),  # pyright: ignore[reportArgumentType]
            pyarrow.csv.ReadOptions(
                column_names=names, use_threads=False, block_size=len(data) + 1
            ),
            pyarrow.csv.ParseOptions(
                delimiter=layout.separator, ignore_empty_lines=False, invalid_row_handler=set_aside
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False
            ),
        )
    except pa.ArrowInvalid:
        return None
    texts = [pc.utf8_trim_whitespace(column) for column in table.columns]
    *rows, _ = quoting.split([*(row.text for row in ragged), ""], layout.separator)
    # To pyarrow, a quote after a space is part of the value.
    misread = any(pc.any(pc.starts_with(column, '"')).as_py() for column in texts)
    if misread or len(table) + len(rows) != count:
        return None

    others = _tabulate(rows, layout)
    nothing_beyond = pa.repeat(pa.scalar("", pa.large_string()), len(table))
    regular = pa.table([*texts, nothing_beyond], schema=others.schema)
    lines = np.arange(count) + first_line - 1
    places = np.array([row.number for row in ragged], np.intp) - 1
    return Parsed(
        pa.concat_tables([regular, others]), np.append(np.delete(lines, places), lines[places])
    )


def _split_carefully(
    block: bytes, blocks: Iterator[bytes], separator: str
) -> Iterator[tuple[list[str], list[str]]]:
    """Yield records with their lines, until one ends where a block ends."""
    unread = 0

    def lines() -> Iterator[str]:
        nonlocal unread
        for each in chain([block], blocks):
            unread = each.count(b"\n")
            for line in io.BytesIO(each):
                unread -= 1
                yield line.decode()

    for record in quoting.split_with_source(lines(), separator):
        yield record
        if not unread:
            return


def _check_for_swallowed_rows(source: list[str], line: int, layout: Layout) -> None:
    """Refuse two stray quotes that pair up, and so make one value of the rows between them."""
    places = [layout.names.index(column) for column in ("price", "quantity")]

    def is_row(text: str) -> bool:
        cells = text.split(layout.separator)
        return len(cells) > max(places) and all(_NUMBER.fullmatch(cells[at]) for at in places)

    # A true value's last line looks like a row, and one more may by chance. Its first does not.
    if sum(map(is_row, source)) >= (2 if is_row(source[0]) else 3):
        raise RefusedError(
            f"{layout.path}, line {line}: a quote is opened, and the rows down to line "
            f"{line + len(source) - 1} would become one value. "
            'Close it, and write "" for a quote inside a value.'
        )


def _tabulate(rows: list[list[str]], layout: Layout) -> pa.Table:
    width = len(layout.names)
    columns = [[row[place] if place < len(row) else "" for row in rows] for place in range(width)]
    columns.append(["".join(row[width:]) for row in rows])
    texts = [pc.utf8_trim_whitespace(pa.array(column, pa.large_string())) for column in columns]
    return pa.table(texts, names=[str(place) for place in range(width + 1)])
