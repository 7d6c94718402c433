"""Find a DAG by its id, importing as few files as possible."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from airflow._shared.module_loading.file_discovery import find_path_from_directory
from airflow.configuration import conf
from airflow.dag_processing.dagbag import DagBag
from airflow.sdk._shared.secrets_masker import redact

from dag_gate._airflow.running.database import BUNDLE
from dag_gate.errors import RunError, UsageError
from dag_gate.spelling import did_you_mean


class DagFiles:
    """The DAG folders. A file is imported afresh each time, so that no run sees another's state."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self._folders = folders
        self._known: dict[str, tuple[Path, Path]] = {}

    def load(self, dag_id: str, given: Any = None) -> Any:
        """Return a DAG as a worker would import it: the one `given`, or else one from a file."""
        if given is not None:
            return _accept(given)
        errors: dict[Path, str] = {}
        found: set[str] = set()
        for folder, file in self._candidates(dag_id):
            bag = _empty_bag(folder)
            bag.process_file(
                str(file), safe_mode=conf.getboolean("core", "dag_discovery_safe_mode")
            )
            self._known.update(dict.fromkeys(bag.dags, (folder, file)))
            if dag_id in bag.dags:
                return bag.dags[dag_id]
            found.update(bag.dags)
            if bag.import_errors:
                errors[file] = "\n".join(bag.import_errors.values())
        raise self._not_found(dag_id, found, errors)

    def _candidates(self, dag_id: str) -> Iterator[tuple[Path, Path]]:
        if last_seen := self._known.get(dag_id):
            yield last_seen
        if missing := [folder for folder in self._folders if not folder.exists()]:
            raise UsageError(
                f"There is no DAG folder {missing[0]}. "
                "Set `dags` in [tool.dag-gate] of pyproject.toml."
            )
        files = [
            (folder if folder.is_dir() else folder.parent, Path(file))
            for folder in self._folders
            for file in sorted(_files_in(folder))
        ]
        files.sort(key=lambda pair: (pair[1].stem != dag_id, not _mentions(pair[1], dag_id)))
        yield from (pair for pair in files if pair != last_seen)

    def _not_found(self, dag_id: str, found: set[str], errors: dict[Path, str]) -> Exception:
        for file, error in errors.items():
            if _mentions(file, dag_id):
                return RunError(f"{file} failed to import:\n{redact(error.rstrip())}")
        listed = f"The DAGs are {', '.join(sorted(found)[:20])}." if found else "It holds no DAG."
        lines = [
            f"There is no DAG {dag_id!r} in {', '.join(map(str, self._folders))}. "
            + did_you_mean(dag_id, found, listed),
            *(f"{f} failed to import: {redact(e.splitlines()[-1])}" for f, e in errors.items()),
        ]
        return UsageError("\n".join(lines))


@cache
def dag_files(folders: Sequence[Path]) -> DagFiles:
    """Return the one `DagFiles` of these folders, which remembers where it found each DAG."""
    return DagFiles(folders)


def _accept(dag: Any) -> Any:
    """Put a DAG that a test defined through what Airflow does to one that it imports."""
    try:
        dag.validate()
        _empty_bag(Path.cwd()).bag_dag(dag)
    except Exception as error:
        raise RunError(f"Airflow would not load {dag.dag_id}: {error}") from error
    dag.relative_fileloc = dag.relative_fileloc or Path(dag.fileloc).name
    return dag


def _empty_bag(folder: Path) -> DagBag:
    return DagBag(dag_folder=folder, collect_dags=False, bundle_path=folder, bundle_name=BUNDLE)


def _files_in(folder: Path) -> list[str]:
    syntax = conf.get_mandatory_value("core", "dag_ignore_file_syntax")
    files = find_path_from_directory(folder, ".airflowignore", syntax)
    return [file for file in files if file.endswith((".py", ".zip"))]


def _mentions(file: Path, dag_id: str) -> bool:
    return file.stem == dag_id or dag_id.encode() in file.read_bytes()
