"""Find a DAG by its id, importing as few files as possible."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from airflow.dag_processing.dagbag import DagBag
from airflow.sdk import Asset

from dag_gate._airflow.parsing import BUNDLE, list_files
from dag_gate._airflow.running import file_effects
from dag_gate._airflow.running.logs import redact
from dag_gate.errors import RunError, UsageError
from dag_gate.secrets import Secrets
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
        for file, bag in self._parse_each(dag_id):
            if dag_id in bag.dags:
                return bag.dags[dag_id]
            found.update(bag.dags)
            if bag.import_errors:
                error = redact("\n".join(bag.import_errors.values()))
                errors[file] = Secrets([str(file)]).redact(error)
        raise unknown_dag(dag_id, self._folders, found, errors)

    def declaring(self, asset: str) -> Any:
        """Return a DAG with a task that names this asset in full, or None."""
        for _, bag in self._parse_each(asset) if all(map(Path.exists, self._folders)) else ():
            for dag in bag.dags.values():
                full = (each for each in assets_of(dag) if isinstance(each, Asset))
                if any(asset in (each.name, each.uri) for each in full):
                    return dag
        return None

    def _parse_each(self, sought: str) -> Iterator[tuple[Path, DagBag]]:
        for folder, file in self._candidates(sought):
            bag = _empty_bag(folder)
            with file_effects.recording(file):
                bag.process_file(str(file), safe_mode=False)
            self._known.update(dict.fromkeys(bag.dags, (folder, file)))
            yield file, bag

    def _candidates(self, sought: str) -> Iterator[tuple[Path, Path]]:
        if last_seen := self._known.get(sought):
            yield last_seen
        if missing := [folder for folder in self._folders if not folder.exists()]:
            raise UsageError(
                f"There is no DAG folder {missing[0]}. "
                "Set `dags` in [tool.dag-gate] of pyproject.toml."
            )
        files = [
            (folder, Path(file))
            for folder in self._folders
            for file, is_parsed in sorted(list_files(str(folder)))
            if is_parsed
        ]
        files.sort(key=lambda pair: (pair[1].stem != sought, not mentions(pair[1], sought)))
        yield from (pair for pair in files if pair != last_seen)


@cache
def dag_files(folders: Sequence[Path]) -> DagFiles:
    """Return the one `DagFiles` of these folders, which remembers where it found each DAG."""
    return DagFiles(folders)


def assets_of(dag: Any) -> Iterator[Any]:
    """Yield the inlets and outlets of a DAG's tasks."""
    return (asset for task in dag.tasks for asset in (*task.inlets, *task.outlets))


def _accept(dag: Any) -> Any:
    """Put a DAG that a test defined through what Airflow does to one that it imports."""
    try:
        dag.validate()
        _empty_bag(Path.cwd()).bag_dag(dag)
    except Exception as error:
        raise RunError(f"Airflow would not load {dag.dag_id}: {error}") from error
    dag.relative_fileloc = dag.relative_fileloc or Path(dag.fileloc).name
    return dag


def _empty_bag(folder: Path) -> Any:
    return DagBag(dag_folder=folder, collect_dags=False, bundle_path=folder, bundle_name=BUNDLE)
