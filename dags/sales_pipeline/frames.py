"""Pass a stream of data frames on: through a file, or from one thread to another."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

import pandas as pd
import pyarrow as pa

T = TypeVar("T")

# pyarrow's own allocator holds on to more memory, and is no faster here.
pa.set_memory_pool(pa.system_memory_pool())


def to_frame(table: pa.Table) -> pd.DataFrame:
    """Wrap the table's columns. Text stays in Arrow's memory."""
    return table.to_pandas(use_threads=False)  # pyright: ignore[reportUnknownMemberType]


def save_frames(path: Path, frames: Iterable[pd.DataFrame]) -> None:
    """Write the frames, with their indexes, as one Arrow stream each."""
    with pa.OSFile(str(path), "wb") as file:
        for frame in frames:
            table = pa.Table.from_pandas(frame, preserve_index=True, nthreads=1)
            with pa.ipc.new_stream(file, table.schema) as stream:
                stream.write_table(table)


def load_frames(path: Path) -> Iterator[pd.DataFrame]:
    """Yield the saved frames, one in memory at a time."""
    with pa.OSFile(str(path), "rb") as file:
        while file.tell() < file.size():
            yield to_frame(pa.ipc.open_stream(file).read_all())


def ahead(items: Iterator[T]) -> Iterator[T]:
    """Make the next item in a thread while the caller works on this one."""
    with ThreadPoolExecutor(max_workers=1) as thread:
        coming = thread.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = thread.submit(next, items, None)
            yield item
