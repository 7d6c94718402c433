"""Hold the checked DAGs against the project's folder of snapshots."""

from collections import Counter
from collections.abc import Iterator

from dag_gate import stored
from dag_gate.checking.scope import shown_path
from dag_gate.gate.coverage import Coverage
from dag_gate.gate.manuals import (
    SNAPSHOT_CHANGED,
    SNAPSHOT_DAMAGED,
    SNAPSHOT_MISSING,
    SNAPSHOT_ORPHANED,
)
from dag_gate.model.findings import Finding, Severity
from dag_gate.snapshots.changes import describe_changes
from dag_gate.snapshots.graphs import Snapshot, file_name, take_snapshot

_MOST_CHANGES_SHOWN = 50


class Snapshots:
    """The graphs as they are, beside the graphs as they were saved, both by file name."""

    def __init__(self, coverage: Coverage) -> None:
        self._coverage = coverage
        self._folder = coverage.config.snapshots
        self._update = coverage.command("snapshot", "--update")
        self._current: dict[str, Snapshot] = {}
        self._lines: dict[str, int] = {}
        self._saved: dict[str, Snapshot] = {}
        self._damaged: dict[str, str] = {}
        ids = Counter(dag_id for file in coverage.all_files for dag_id in set(file.dag_ids))
        self._names_in_use = set(map(file_name, ids))
        # An id that two files define has no one graph, and a file that did not load no whole one.
        homes = {
            dag_id: file.path
            for file in coverage.result.files
            for dag_id in file.dag_ids
            if file.loaded and ids[dag_id] == 1
        }
        for dag in coverage.result.project.dags:
            if home := homes.get(dag.dag_id):
                self._current[file_name(dag.dag_id)] = take_snapshot(dag, home)
                self._lines[dag.dag_id] = (
                    dag.location.line if dag.location.path.endswith(home) else 1
                )
        for file in sorted(self._folder.glob("[!.]*.json")):
            try:
                self._saved[file.name] = stored.load(file, Snapshot)
            except stored.DamagedFileError as error:
                self._damaged[file.name] = str(error)

    def differences(self) -> Iterator[Finding]:
        """Report each snapshot that is changed, missing, orphaned or damaged."""
        for name, current in self._current.items():
            if name in self._saved:
                if changes := list(describe_changes(self._saved[name], current)):
                    yield self._changed(current, changes)
            elif name not in self._damaged:
                message = "This DAG has no snapshot, so a change to its graph would go unseen."
                yield self._in_dag(SNAPSHOT_MISSING, current, message, f"Run `{self._update}`.")
        yield from map(self._orphaned, self._orphans())
        for name, cause in self._damaged.items():
            if name in self._current or name not in self._names_in_use:
                fix = f"Run `{self._update}`." if name in self._current else "Move or delete it."
                message = f"This is not a readable snapshot: {cause}."
                yield self._in_folder(SNAPSHOT_DAMAGED, name, None, message, fix)

    def update(self) -> tuple[list[str], list[str]]:
        """Make the folder match. Return the paths of the files written and of those deleted."""
        written = [name for name, now in self._current.items() if self._saved.get(name) != now]
        for name in written:
            stored.save(self._folder / name, self._current[name])
            self._saved[name] = self._current[name]
            self._damaged.pop(name, None)
        # A DAG that seems gone may have moved to a file that did not load, or to another folder.
        deleted = self._orphans() if self._names_in_use and not self._coverage.broken else []
        for name in deleted:
            (self._folder / name).unlink()
            del self._saved[name]
        return list(map(self._path, written)), list(map(self._path, deleted))

    def _orphans(self) -> list[str]:
        return [
            name
            for name, saved in self._saved.items()
            if name not in self._names_in_use
            and saved.file not in self._coverage.broken
            and self._coverage.includes(saved.file)
        ]

    def _changed(self, current: Snapshot, changes: list[str]) -> Finding:
        if (hidden := len(changes) - _MOST_CHANGES_SHOWN) > 1:
            changes[-hidden:] = [f"and {hidden:,} more changes"]
        message = "\n  ".join(["The task graph differs from its snapshot:", *changes])
        fix = f"If this is meant, run `{self._update}` and commit the result."
        return self._in_dag(SNAPSHOT_CHANGED, current, message, fix)

    def _orphaned(self, name: str) -> Finding:
        saved = self._saved[name]
        message = f"No DAG has this snapshot any more. It came from {saved.file}."
        fix = f"If the DAG is meant to be gone, run `{self._update}`."
        if broken := self._coverage.broken:
            fix = f"Delete this file, or make {broken[0]} load and run `{self._update}`."
        return self._in_folder(SNAPSHOT_ORPHANED, name, saved.dag_id, message, fix)

    def _in_dag(self, rule: str, dag: Snapshot, message: str, fix: str) -> Finding:
        line = self._lines[dag.dag_id]
        return Finding(rule, Severity.ERROR, dag.file, line, dag.dag_id, None, message, fix)

    def _in_folder(
        self, rule: str, name: str, dag_id: str | None, message: str, fix: str
    ) -> Finding:
        return Finding(rule, Severity.ERROR, self._path(name), 1, dag_id, None, message, fix)

    def _path(self, name: str) -> str:
        return shown_path(str(self._folder / name), self._coverage.config.root)
