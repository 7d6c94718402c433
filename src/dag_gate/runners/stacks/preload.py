"""Choose the modules that a stack imports once, rather than in every task."""

import re
from collections.abc import Iterable
from pathlib import Path

# Slow to import, and known to bear a fork. Airflow's DAG processor preloads providers too.
_WORTH_PRELOADING = re.compile(
    rb"^[ \t]*(?:from|import) +"
    rb"((?:airflow\.providers\.(?:common|http|postgres|standard)|boto3|numpy|pandas|pyarrow)\b[\w.]*)",
    re.MULTILINE,
)


def modules_to_preload(dag_folders: Iterable[Path]) -> list[str]:
    """Return the heavy libraries that the Python files in these folders import."""
    files = (file for folder in dag_folders for file in folder.rglob("*.py") if file.is_file())
    ours = (file for file in files if "site-packages" not in file.parts)
    found = {name for file in ours for name in _WORTH_PRELOADING.findall(file.read_bytes())}
    return sorted(name.decode() for name in found)
