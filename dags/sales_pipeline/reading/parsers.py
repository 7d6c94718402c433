"""Two parsers that turn a block of whole lines into the same kind of table.

pyarrow is fast, but numbers records, not lines, and drops rows of the wrong length. Python's
`csv` takes whatever that leaves open.
"""

import io
from collections.abc import Generator, Iterator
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

_MAX_RAGGED_ROWS = 2_000
_MAX_QUICK_CELLS = 3_000_000
_CELLS_PER_TABLE = 150_000


class Parsed(NamedTuple):
    """Records, in any order."""

    fields: pa.Table
    """A column of trimmed text for each of the header's, and one for all that lies beyond."""
    lines: NDArray[np.int64]


def parse(
    block: str, first_line: int, rest: Iterator[str], layout: Layout
) -> Generator[Parsed, None, int]:
    """Yield the records that start in the block, and return the number of the next line.

    The last record may run on into `rest`, the lines after the block.
    """
    # The empty line at the end is a record of its own unless an open quote swallows it.
    # The one at the start keeps pyarrow from taking U+FEFF for a byte order mark.
    data = b"".join([b"\n", block.encode(), b"\n" if block.endswith("\n") else b"\n\n"])
    count = int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))
    end = first_line + count - 2
    if parsed := _parse_quickly(data, np.arange(first_line - 1, end + 1), layout):
        yield parsed
        return end
    lines = chain(io.StringIO(block), rest)
    return (yield from _parse_carefully(lines, first_line, end, layout))


def _parse_quickly(data: bytes, lines: NDArray[np.int64], layout: Layout) -> Parsed | None:
    """Return None unless each line is one record, and few are ragged."""
    names = [str(position) for position in range(len(layout.names))]
    too_big = (
        len(data) > quoting.MAX_RECORD_CHARACTERS or len(lines) * len(names) > _MAX_QUICK_CELLS
    )
    if too_big or not layout.separator.isascii():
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
    if misread or len(table) + len(rows) != len(lines):
        return None

    others = _tabulate(rows, len(names))
    nothing_beyond = pa.repeat(pa.scalar("", pa.large_string()), len(table))
    regular = pa.table([*texts, nothing_beyond], schema=others.schema)
    places = np.array([row.number for row in ragged], np.intp) - 1
    return Parsed(
        pa.concat_tables([regular, others]), np.append(np.delete(lines, places), lines[places])
    )


def _parse_carefully(
    lines: Iterator[str], line: int, end: int, layout: Layout
) -> Generator[Parsed, None, int]:
    width = len(layout.names)
    rows: list[list[str]] = []
    numbers: list[int] = []
    try:
        for fields, source in quoting.split_with_source(lines, layout.separator):
            quoting.check_quotes(source, layout.separator, layout.path, line)
            rows.append(fields)
            numbers.append(line)
            line += len(source)
            if line >= end or len(rows) * width >= _CELLS_PER_TABLE:
                yield Parsed(_tabulate(rows, width), np.array(numbers))
                rows, numbers = [], []
            if line >= end:
                break
    except quoting.RecordTooLongError:
        raise RefusedError(
            f"{layout.path}, line {line}: the row has over {quoting.MAX_RECORD_CHARACTERS:,} "
            "characters. Shorten it, or look for a quote that is never closed."
        ) from None
    return line


def _tabulate(rows: list[list[str]], width: int) -> pa.Table:
    columns = [[row[place] if place < len(row) else "" for row in rows] for place in range(width)]
    columns.append(["".join(row[width:]) for row in rows])
    texts = [pc.utf8_trim_whitespace(pa.array(column, pa.large_string())) for column in columns]
    return pa.table(texts, names=[str(place) for place in range(width + 1)])
