"""Stream a CSV file's records as data frames of text, indexed by their true line numbers.

The file is read in blocks of whole lines. pyarrow parses a block in which each line is one
record. Python's `csv`, which is slower but counts lines, takes what pyarrow cannot number or
fit: values with line breaks, and rows with too few or too many fields.
"""

import csv
from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import chain, islice
from typing import Literal, TextIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from sales_pipeline.errors import RefusedError
from sales_pipeline.layout import Layout
from sales_pipeline.text import open_text

# Upper case, so that they cannot clash with the file's columns, whose names are folded.
LINE = "LINE"
SURPLUS = "SURPLUS"
"""Whether a row has a value beyond the header's last column."""

BLOCK_CHARACTERS = 1_000_000
MAX_RECORD_CHARACTERS = 12_000_000
_MAX_LINES_PER_BLOCK = 150_000
_MAX_RAGGED_ROWS = 2_000
_CELLS_PER_BATCH = 100_000

Record = tuple[int, list[str]]


def read_records(layout: Layout) -> Iterator[pd.DataFrame]:
    """Yield the wanted columns, trimmed, and SURPLUS. Blank rows are left out."""
    csv.field_size_limit(2 * MAX_RECORD_CHARACTERS)
    with open_text(layout.path, layout.encoding) as file:
        for table in _Parser(file, layout).tables():
            lines = table[LINE].to_numpy()
            order = lines.argsort(kind="stable")
            order = order[_is_filled(table)[order]]
            wanted = {name: table[position] for name, position in layout.positions.items()}
            rows = pa.table({**wanted, SURPLUS: table[SURPLUS]}).take(order)
            for start in range(0, len(rows), _MAX_LINES_PER_BLOCK):
                part = slice(start, start + _MAX_LINES_PER_BLOCK)
                frame = rows[part].to_pandas(use_threads=False)
                yield frame.set_axis(pd.Index(lines[order[part]], name=LINE))


def _is_filled(table: pa.Table):
    lengths = (pc.binary_length(column).to_numpy() for column in table.columns[:-2])
    return reduce(np.logical_or, lengths, table[SURPLUS].to_numpy())


class _Parser:
    """Makes tables with a column of trimmed text per field, then SURPLUS and LINE."""

    def __init__(self, file: TextIO, layout: Layout) -> None:
        self._file = file
        self._layout = layout
        self._fields = [str(position) for position in range(layout.width)]
        self._next_line = layout.header_end + 1
        for _ in range(layout.header_end):
            file.readline()

    def tables(self) -> Iterator[pa.Table]:
        while block := self._file.read(BLOCK_CHARACTERS):
            block += self._read_line()
            if (table := self._parse_with_arrow(block)) is not None:
                yield table
                continue
            records = self._parse_with_csv(block)
            while batch := list(islice(records, _CELLS_PER_BATCH // self._layout.width + 1)):
                yield self._to_table(batch)

    def _read_line(self) -> str:
        return self._file.readline(MAX_RECORD_CHARACTERS + 1)

    def _parse_with_arrow(self, block: str) -> pa.Table | None:
        """Return None for a block in which lines and records do not pair off."""
        separator = self._layout.separator
        if len(block) > 2 * BLOCK_CHARACTERS or not separator.isascii():
            return None
        # The empty line at the end is a record of its own unless an open quote swallows it.
        # The one at the start keeps pyarrow from taking U+FEFF for a byte order mark.
        data = b"".join([b"\n", block.encode(), b"\n" if block.endswith("\n") else b"\n\n"])
        ragged: list[pyarrow.csv.InvalidRow] = []

        def set_aside(row: pyarrow.csv.InvalidRow) -> Literal["skip", "error"]:
            ragged.append(row)
            return "skip" if len(ragged) <= _MAX_RAGGED_ROWS else "error"

        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(data),
                pyarrow.csv.ReadOptions(
                    column_names=self._fields, use_threads=False, block_size=len(data) + 1
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=separator, ignore_empty_lines=False, invalid_row_handler=set_aside
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(self._fields, pa.large_string()), check_utf8=False
                ),
            )
        except pa.ArrowInvalid:
            return None
        texts = [pc.utf8_trim_whitespace(column) for column in table.columns]
        # To pyarrow, a quote after a space is part of the value.
        if any(pc.any(pc.starts_with(column, '"')).as_py() for column in texts):
            return None
        *rows, _ = self._split([*(row.text for row in ragged), ""])
        count = np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n"))
        if len(table) + len(rows) != count:
            return None

        lines = np.arange(count) + self._next_line - 1
        self._next_line += count - 2
        places = [row.number - 1 for row in ragged]
        regular = [*texts, np.zeros(len(table), np.bool_), np.delete(lines, places)]
        rest = self._to_table(list(zip(lines[places].tolist(), rows, strict=True)))
        return pa.concat_tables([pa.table(regular, schema=rest.schema), rest])

    def _parse_with_csv(self, block: str) -> Iterator[Record]:
        """Yield the records that start in the block. The last may run on into the file."""
        lines = block.removesuffix("\n").split("\n")
        end = self._next_line + len(lines)
        source: list[str] = []

        def feed() -> Iterator[str]:
            size = 0
            # The last, empty line makes a quote that is open at the end span two lines.
            for line in chain((line + "\n" for line in lines), iter(self._read_line, ""), [""]):
                size = size + len(line) if source else len(line)
                if size > MAX_RECORD_CHARACTERS:
                    raise self._refusal(
                        f"the row is longer than {MAX_RECORD_CHARACTERS:,} characters. "
                        "Look for a quote that is never closed."
                    )
                source.append(line)
                yield line

        for cells in self._split(feed()):
            if len(source) > 1:
                self._check_quotes(source)
            yield self._next_line, cells
            self._next_line += len(source)
            source.clear()
            if self._next_line >= end:
                return

    def _split(self, lines: Iterable[str], *, strict: bool = False) -> Iterator[list[str]]:
        separator = self._layout.separator
        return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)

    def _check_quotes(self, record: list[str]) -> None:
        """Tell a value with line breaks from an open quote that has swallowed other rows."""
        try:
            next(self._split(record, strict=True))
        except csv.Error as error:
            raise self._refusal(
                'a quote is opened and never closed. Close it, or write "" for a quote in a value.'
            ) from error

    def _refusal(self, problem: str) -> RefusedError:
        return RefusedError(f"{self._layout.path}, line {self._next_line}: {problem}")

    def _to_table(self, records: list[Record]) -> pa.Table:
        width = self._layout.width
        rows = [cells + [""] * (width - len(cells)) for _, cells in records]
        texts = [
            pc.utf8_trim_whitespace(pa.array([row[position] for row in rows], pa.large_string()))
            for position in range(width)
        ]
        surplus = pa.array([bool("".join(row[width:]).strip()) for row in rows], pa.bool_())
        lines = pa.array([line for line, _ in records], pa.int64())
        return pa.table([*texts, surplus, lines], names=[*self._fields, SURPLUS, LINE])
