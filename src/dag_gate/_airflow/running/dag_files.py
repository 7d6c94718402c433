"""Find a DAG by its id, importing as few files as possible."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from airflow.dag_processing.dagbag import DagBag
from airflow.sdk._shared.secrets_masker import redact

from dag_gate._airflow.parsing import BUNDLE, list_files
from dag_gate.errors import RunError, UsageError
from dag_gate.unknown_dag import mentions, unknown_dag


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
            bag.process_file(str(file), safe_mode=False)
            self._known.update(dict.fromkeys(bag.dags, (folder, file)))
            if dag_id in bag.dags:
                return bag.dags[dag_id]
            found.update(bag.dags)
            if bag.import_errors:
                errors[file] = str(redact("\n".join(bag.import_errors.values())))
        raise unknown_dag(dag_id, self._folders, found, errors)

    def _candidates(self, dag_id: str) -> Iterator[tuple[Path, Path]]:
        if last_seen := self._known.get(dag_id):
            yield last_seen
        if missing := [folder for folder in self._folders if not folder.exists()]:
            raise UsageError(
                f"There is no DAG folder {missing[0]}. "
                "Set `dags` in [tool.dag-gate] of pyproject.toml."
            )
        files = [
            (folder, Path(file))
            for folder in self._folders
            for file, is_parsed in sorted(list_files(folder))
            if is_parsed
        ]
        files.sort(key=lambda pair: (pair[1].stem != dag_id, not mentions(pair[1], dag_id)))
        yield from (pair for pair in files if pair != last_seen)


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
