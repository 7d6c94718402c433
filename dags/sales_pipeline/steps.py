"""The four steps of a load, as the DAG's tasks call them, and all four in one process.

Each step imports what it needs when it runs: parsing the DAG must not pay for pandas, pyarrow
or PyYAML, and neither must a task that does not use them.
"""

import logging
import tempfile
from collections.abc import Iterator
from dataclasses import asdict
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict

from sales_pipeline import database, staging
from sales_pipeline.errors import NothingToLoadError, RefusedError

if TYPE_CHECKING:
    import pandas as pd

    from sales_pipeline.numbers import DecimalMark

log = logging.getLogger(__name__)

Settings = dict[str, Any]
"""The checked configuration, in a form that XCom can carry."""


class Extract(TypedDict):
    """What `transform` needs to know."""

    settings: Settings
    decimal_mark: "DecimalMark | None"
    records: str | None
    """The staged file, or None if the source has no rows."""


def load_config(path: Path) -> Settings:
    """Read and check the rules."""
    from sales_pipeline.config import read_config

    log.info("Loading config: %s", path)
    return asdict(read_config(path))


def extract(source: Path, target: Path, settings: Settings) -> Extract:
    """Stage the source's records, so that later changes to the file cannot reach this run."""
    from sales_pipeline.frames import ahead, save_frames

    records, mark = _read(source, settings)
    if records is None:
        return Extract(settings=settings, decimal_mark=mark, records=None)
    staged = staging.new_folder(target) / staging.RECORDS
    with staging.writing(staged) as draft:
        save_frames(draft, ahead(records))
    return Extract(settings=settings, decimal_mark=mark, records=str(staged))


def transform(extracted: Extract) -> Path:
    """Stage both tables, and return their file."""
    if extracted["records"] is None:
        raise NothingToLoadError("The file has no rows, so the last load is kept.")
    from sales_pipeline.frames import load_frames

    records = Path(extracted["records"])
    staging.require(records)
    tables = records.with_name(staging.TABLES)
    with staging.writing(tables) as draft:
        _build(draft, load_frames(records), extracted["settings"], extracted["decimal_mark"])
    return tables


def load(tables: Path, target: Path) -> None:
    """Publish the staged tables."""
    staging.require(tables)
    log.info("Loading to SQLite: %s", target)
    log.info("Rows loaded: %d", database.publish(tables, target))
    log.info("Data loaded to SQLite")


def run(source: Path, target: Path, config: Path) -> None:
    """Do all four steps. With no task in between, the records need not be staged."""
    settings = load_config(config)
    records, mark = _read(source, settings)
    if records is not None:
        with tempfile.TemporaryDirectory(prefix="sales-") as folder:
            tables = Path(folder, staging.TABLES)
            _build(tables, records, settings, mark)
            load(tables, target)


def _read(
    source: Path, settings: Settings
) -> tuple["Iterator[pd.DataFrame] | None", "DecimalMark | None"]:
    """Return the file's records, if it has any, and its decimal mark."""
    from sales_pipeline.config import Config
    from sales_pipeline.numbers import find_decimal_mark
    from sales_pipeline.reading.layout import find_layout
    from sales_pipeline.reading.records import read_records

    log.info("Extracting CSV: %s", source)
    columns = Config(**settings).columns
    layout = find_layout(source, columns)
    if layout is None or (first := next(records := read_records(layout, columns), None)) is None:
        log.warning("Empty CSV file: %s", source)
        return None, None
    encoding = layout.encoding.removesuffix("-sig")
    log.info("Read as %s, with the header on line %d", encoding, layout.header_end)
    # The vote nearly always ends within the first frame. If not, it reads the file for itself.
    voters = chain([first], islice(read_records(layout, columns), 1, None))
    return chain([first], records), find_decimal_mark(voters, layout.separator)


def _build(
    path: Path, records: "Iterator[pd.DataFrame]", settings: Settings, mark: "DecimalMark | None"
) -> None:
    from sales_pipeline.building import build
    from sales_pipeline.config import Config
    from sales_pipeline.frames import ahead
    from sales_pipeline.tally import Tally
    from sales_pipeline.validation import validate

    log.info("Transforming data")
    config, tally = Config(**settings), Tally()
    build(path, map(tally.add, ahead(validate(frame, config, mark) for frame in records)))
    tally.log_summary()
    if not tally.sales:
        ((commonest, _),) = tally.reasons.most_common(1)
        raise RefusedError(
            f"No valid records after validation, most often because: {commonest}. "
            "Correct the file or the rules. The last load is kept."
        )
