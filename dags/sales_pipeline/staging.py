"""The files that carry rows from task to task, in a folder of their own for each run."""

import glob
import os
import shutil
import time
import uuid
from collections.abc import Generator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path

from sales_pipeline.errors import RefusedError

FOLDER = ".sales-staging"
RECORDS = "records.arrow"
TABLES = "tables.db"
# Far longer than the DAG lets a run take, so a running run never loses its files.
KEPT_FOR = timedelta(days=7)


def new_folder(database: Path) -> Path:
    """Name a folder beside the database, where every worker can reach it, and drop old ones."""
    root = database.parent / FOLDER
    oldest = time.time() - KEPT_FOR.total_seconds()
    for folder in root.glob("run-*"):
        with suppress(OSError):  # Another run may be removing it too.
            if folder.stat().st_mtime < oldest:
                shutil.rmtree(folder)
    return root / f"run-{uuid.uuid4().hex}"


def require(path: Path) -> None:
    """Keep a staged file for a while longer or, if it is gone, say which task makes it again."""
    if not path.is_file():
        task = "transform_sales" if path.with_name(RECORDS).is_file() else "extract_sales"
        raise RefusedError(f"The staged file {path} is gone. Clear {task}, with downstream tasks.")
    with suppress(PermissionError):
        os.utime(path.parent)


def new_draft(path: Path) -> Path:
    """Name a private file beside `path`."""
    return path.with_name(f"{path.name}.draft-{uuid.uuid4().hex}")


def remove_drafts(path: Path) -> None:
    """Remove what killed processes left of their attempts at `path`."""
    for draft in path.parent.glob(f"{glob.escape(path.name)}.draft-{'[0-9a-f]' * 32}"):
        with suppress(OSError):
            draft.unlink()


@contextmanager
def writing(path: Path) -> Generator[Path]:
    """Yield a draft that becomes `path` once it is complete and on the disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    remove_drafts(path)
    draft = new_draft(path)
    try:
        yield draft
        with draft.open("rb") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
