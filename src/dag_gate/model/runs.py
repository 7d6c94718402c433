"""What a DAG run came to, on any runner."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from dag_gate.model.findings import Location
from dag_gate.spelling import did_you_mean


@dataclass(frozen=True)
class TaskError:
    """The exception that ended a task's last try."""

    type: str
    message: str
    location: Location | None = None
    """The deepest frame in the user's own code."""
    raised: BaseException | None = field(default=None, compare=False, repr=False)
    """The exception itself, when the task ran in this process."""

    def __str__(self) -> str:
        return f"{self.type}: {self.message}" if self.message else self.type


@dataclass(frozen=True)
class TaskResult:
    """One task instance. `map_index` is -1 unless the task is mapped."""

    task_id: str
    map_index: int
    state: str
    tries: int
    xcoms: Mapping[str, Any] = field(default_factory=dict[str, Any])
    rendered: Mapping[str, Any] = field(default_factory=dict[str, Any], repr=False)
    log: str = field(default="", repr=False)
    """The log of every try, one `[LEVEL] message` per event."""
    exception: TaskError | None = None

    @property
    def label(self) -> str:
        """The task's id, or `id[index]` for a mapped instance."""
        return self.task_id + (f"[{self.map_index}]" if self.map_index >= 0 else "")

    @property
    def returned(self) -> Any:
        """The value that the task returned."""
        return self.xcoms.get("return_value")


@dataclass(frozen=True)
class AssetEvent:
    """An update of an asset. `task_id` is the task that emitted it."""

    name: str
    uri: str = ""
    extra: Mapping[str, Any] = field(default_factory=dict[str, Any])
    task_id: str | None = None


@dataclass(frozen=True)
class RunResult:
    """A finished run: `run["load"]` is a task, and `run["load", 2]` a mapped instance."""

    dag_id: str
    run_id: str
    state: str
    logical_date: datetime | None
    tasks: tuple[TaskResult, ...]
    asset_events: tuple[AssetEvent, ...] = ()
    log: str = ""
    """What the DAG's own callbacks logged, when they ran in this process."""

    def __repr__(self) -> str:
        return f"<run of {self.dag_id}: {self.state}>"

    def instances(self, task_id: str) -> list[TaskResult]:
        """Return every instance of a task, in the order of their map indexes."""
        found = [task for task in self.tasks if task.task_id == task_id]
        if not found:
            hint = did_you_mean(task_id, {task.task_id for task in self.tasks})
            raise KeyError(f"{self.dag_id} has no task {task_id!r}. {hint}")
        return sorted(found, key=lambda task: task.map_index)

    def __getitem__(self, key: str | tuple[str, int]) -> TaskResult:
        task_id, map_index = (key, -1) if isinstance(key, str) else key
        for task in self.instances(task_id):
            if task.map_index == map_index:
                return task
        raise KeyError(f"{task_id!r} has no map index {map_index}. See run.instances({task_id!r}).")

    @property
    def states(self) -> dict[str, str]:
        """Each task's state, under `id` or, for a mapped instance, `id[index]`."""
        return {task.label: task.state for task in self.tasks}
