"""Explain why a DAG cannot be run, in the same words on every runner."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from dag_gate.errors import DagGateError, RunError, UsageError
from dag_gate.spelling import did_you_mean


def unknown_dag(
    dag_id: str, folders: Sequence[Path], found: Collection[str], errors: Mapping[Path, str]
) -> DagGateError:
    """Blame the import error of the DAG's file or, without one, the name. `errors` are redacted."""
    for file, error in errors.items():
        if mentions(file, dag_id):
            return RunError(f"{file} failed to import:\n{error.rstrip()}")
    listed = f"The DAGs are {', '.join(sorted(found)[:20])}." if found else "It holds no DAG."
    lines = [
        f"There is no DAG {dag_id!r} in {', '.join(map(str, folders))}. "
        + did_you_mean(dag_id, found, listed),
        *(f"{file} failed to import: {error.splitlines()[-1]}" for file, error in errors.items()),
    ]
    return UsageError("\n".join(lines))


def mentions(file: Path, dag_id: str) -> bool:
    """Tell whether a file is likely to define the DAG."""
    return file.stem == dag_id or (file.is_file() and dag_id.encode() in file.read_bytes())
