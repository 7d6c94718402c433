"""Stream a CSV file's records as data frames of text, indexed by their line numbers."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sales_pipeline.frames import to_frame
from sales_pipeline.reading.layout import Layout
from sales_pipeline.reading.parsers import Parsed, parse_file

SURPLUS = "SURPLUS"
"""Whether a row has a value beyond the last column. The file's own names are in lower case."""

_MAX_ROWS_PER_FRAME = 80_000


def read_records(layout: Layout, columns: list[str]) -> Iterator[pd.DataFrame]:
    """Yield these columns, trimmed, and SURPLUS, in file order. Blank rows are left out."""
    for parsed in parse_file(layout):
        yield from _to_frames(parsed, layout.names, columns)


def _to_frames(parsed: Parsed, names: list[str], columns: list[str]) -> Iterator[pd.DataFrame]:
    filled = [pc.binary_length(texts).to_numpy() > 0 for texts in parsed.fields.columns]
    # A spreadsheet pads the header with empty names as far as the longest row.
    last_named = max(position for position, name in enumerate(names) if name)
    surplus = np.logical_or.reduce(filled[last_named + 1 :])
    wanted = [parsed.fields[names.index(column)] for column in columns]
    table = pa.table([*wanted, pa.chunked_array([surplus])], names=[*columns, SURPLUS])

    order = parsed.lines.argsort(kind="stable")
    order = order[np.logical_or.reduce(filled)[order]]
    for start in range(0, len(order), _MAX_ROWS_PER_FRAME):
        rows = order[start : start + _MAX_ROWS_PER_FRAME]
        is_unbroken = (np.diff(rows) == 1).all()  # The usual case, which needs no copy.
        part = table.slice(rows[0], len(rows)) if is_unbroken else table.take(rows)
        yield to_frame(part).set_axis(pd.Index(parsed.lines[rows], name="LINE"))
