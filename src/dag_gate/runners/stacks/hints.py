"""Guess from the text of the DAG folders what is worth starting early. A miss only costs time."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

# Slow to import, and known to bear a fork. Airflow's DAG processor preloads providers too.
_WORTH_PRELOADING = re.compile(
    rb"^[ \t]*(?:from|import) +"
    rb"((?:airflow\.providers\.(?:amazon|common|http|postgres|standard)"
    rb"|boto3|numpy|pandas|pyarrow)\b[\w.]*)",
    re.MULTILINE,
)
_DEFERS = re.compile(rb"defer|SensorAsync|start_from_trigger")


def modules_to_preload(dag_folders: Iterable[Path]) -> list[str]:
    """Return the heavy libraries to import once, rather than in every task."""
    found = {name for text in _sources(dag_folders) for name in _WORTH_PRELOADING.findall(text)}
    return sorted(name.decode() for name in found)


def may_defer(dag_folders: Iterable[Path]) -> bool:
    """Tell whether a task is likely to need the triggerer."""
    return any(map(_DEFERS.search, _sources(dag_folders)))


def _sources(folders: Iterable[Path]) -> Iterator[bytes]:
    for folder in folders:
        for file in folder.rglob("*.py"):
            if "site-packages" not in file.parts and os.access(file, os.R_OK) and file.is_file():
                yield file.read_bytes()
