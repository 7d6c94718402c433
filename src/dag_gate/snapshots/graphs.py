"""What a snapshot holds, and what its file is called."""

import hashlib
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # The model is slow to import, and a check without snapshots does without it.
    from dag_gate.model.dags import Dag, Task

_LONGEST_NAME = 100
_UNPORTABLE = re.compile(
    r"[^A-Za-z0-9_.-]|^[.-]|^(?=(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$))", re.I | re.A
)


@dataclass(frozen=True)
class TaskSnapshot:
    """What decides when a task runs. `flags` holds "mapped", "setup" and "teardown"."""

    operator: str
    trigger_rule: str
    group: str | None
    flags: tuple[str, ...]


@dataclass(frozen=True)
class Snapshot:
    """A DAG's task graph. `file` is not compared: it says whose snapshot this is."""

    dag_id: str
    file: str
    schedule: str
    catchup: bool
    tasks: dict[str, TaskSnapshot]
    edges: tuple[str, ...]


def take_snapshot(dag: "Dag", file: str) -> Snapshot:
    """Return the snapshot of a DAG, in an order that does not depend on how it was built."""
    tasks = {
        task_id: TaskSnapshot(task.operator, task.trigger_rule, task.group, task_flags(task))
        for task_id, task in sorted(dag.tasks.items())
    }
    edges = tuple(f"{before} -> {after}" for before, after in sorted(dag.edges))
    return Snapshot(dag.dag_id, file, dag.schedule, dag.catchup, tasks, edges)


def task_flags(task: "Task") -> tuple[str, ...]:
    """Return the words for what is special about a task."""
    flags = {
        "mapped": task.is_mapped or task.in_mapped_group,
        "setup": task.is_setup,
        "teardown": task.is_teardown,
    }
    return tuple(name for name, is_set in flags.items() if is_set)


def file_name(dag_id: str) -> str:
    """Return a name that no other id gets, even on a disk that ignores case or normalizes text."""
    name = _UNPORTABLE.sub("_", dag_id)[:_LONGEST_NAME]
    if name.lower() != dag_id:
        name += "~" + hashlib.sha256(dag_id.encode()).hexdigest()[:8]
    return f"{name}.json"
