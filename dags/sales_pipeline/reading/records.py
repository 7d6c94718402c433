"""Stream a CSV file's records as data frames of text, indexed by their line numbers."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sales_pipeline.reading.layout import Layout
from sales_pipeline.reading.parsers import Parsed, parse
from sales_pipeline.reading.quoting import MAX_RECORD_CHARACTERS
from sales_pipeline.reading.text import open_text

SURPLUS = "SURPLUS"
"""Whether a row has a value beyond the last column. The file's own names are in lower case."""

BLOCK_CHARACTERS = 1_500_000

# pyarrow's own allocator holds on to 40 MB more, and is no faster here.
pa.set_memory_pool(pa.system_memory_pool())


def read_records(layout: Layout, columns: list[str]) -> Iterator[pd.DataFrame]:
    """Yield these columns, trimmed, and SURPLUS, in file order. Blank rows are left out."""
    frames = (_to_frame(parsed, layout.names, columns) for parsed in _parse_file(layout))
    return (frame for frame in frames if not frame.empty)


def _parse_file(layout: Layout) -> Iterator[Parsed]:
    with open_text(layout.path, layout.encoding) as file:
        lines = iter(partial(file.readline, MAX_RECORD_CHARACTERS + 1), "")
        for _ in range(layout.header_end):
            next(lines, "")
        line = layout.header_end + 1
        while block := file.read(BLOCK_CHARACTERS):
            line = yield from parse(block + next(lines, ""), line, lines, layout)


def _to_frame(parsed: Parsed, names: list[str], columns: list[str]) -> pd.DataFrame:
    filled = np.array([pc.binary_length(texts).to_numpy() > 0 for texts in parsed.fields.columns])
    # A spreadsheet pads the header with empty names as far as the longest row.
    last_named = max(position for position, name in enumerate(names) if name)
    wanted = {column: parsed.fields[names.index(column)] for column in columns}
    surplus = np.logical_or.reduce(filled[last_named + 1 :])
    table = pa.table({**wanted, SURPLUS: pa.chunked_array([surplus])})

    order = parsed.lines.argsort(kind="stable")
    order = order[np.logical_or.reduce(filled)[order]]
    frame = table.take(order).to_pandas(use_threads=False)
    return frame.set_axis(pd.Index(parsed.lines[order], name="LINE"))
