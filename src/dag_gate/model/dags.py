"""What `collect` saw in a DAG folder. Facts only; rules judge them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from dag_gate.model.control import DagControl, TaskControl
from dag_gate.model.dataflow import DagDataflow, TaskDataflow
from dag_gate.model.findings import Location
from dag_gate.model.loading import Loading
from dag_gate.model.templates import DagTemplate, PlaintextSecret, TaskTemplate


@dataclass(frozen=True)
class Task:
    """One task. A mapped task is one task, described by the operator that it expands."""

    task_id: str
    location: Location
    operator: str
    """The name that Airflow shows, such as `BashOperator` or `@task`."""
    ancestry: tuple[str, ...]
    """Qualified names of the operator's classes, the most derived first."""
    upstream: tuple[str, ...] = ()
    downstream: tuple[str, ...] = ()
    trigger_rule: str = "all_success"
    group: str | None = None
    is_mapped: bool = False
    in_mapped_group: bool = False
    is_setup: bool = False
    is_teardown: bool = False
    argument_locations: Mapping[str, Location] = field(default_factory=dict[str, Location])
    dataflow: TaskDataflow = field(default_factory=TaskDataflow)
    templates: TaskTemplate = field(default_factory=TaskTemplate)
    control: TaskControl = field(default_factory=TaskControl)

    def is_a(self, *class_names: str) -> bool:
        """Tell whether the operator is, or derives from, a class with one of these names."""
        return any(ancestor.rpartition(".")[2] in class_names for ancestor in self.ancestry)

    def location_of(self, argument: str) -> Location:
        """Return where an argument is written, or else where the task is."""
        return self.argument_locations.get(argument, self.location)


@dataclass(frozen=True)
class Group:
    """A task group. `group_id` includes its parents' ids, as in Airflow."""

    group_id: str
    label: str
    parent: str | None = None
    is_mapped: bool = False


@dataclass(frozen=True)
class Dag:
    """One DAG that Airflow would register."""

    dag_id: str
    location: Location
    tasks: Mapping[str, Task]
    schedule: str = "none"
    """The schedule in a form that is the same on any machine and day."""
    catchup: bool = False
    groups: tuple[Group, ...] = ()
    argument_locations: Mapping[str, Location] = field(default_factory=dict[str, Location])
    dataflow: DagDataflow = field(default_factory=DagDataflow)
    templates: DagTemplate = field(default_factory=DagTemplate)
    control: DagControl = field(default_factory=DagControl)

    @property
    def edges(self) -> set[tuple[str, str]]:
        """Every dependency, as (upstream id, downstream id)."""
        return {(task.task_id, after) for task in self.tasks.values() for after in task.downstream}

    def ancestors(self, task_id: str) -> set[str]:
        """Return the ids of all the tasks that come before this one."""
        return self._reach(task_id, "upstream")

    def descendants(self, task_id: str) -> set[str]:
        """Return the ids of all the tasks that come after this one."""
        return self._reach(task_id, "downstream")

    def location_of(self, argument: str) -> Location:
        """Return where an argument is written, or else where the DAG is."""
        return self.argument_locations.get(argument, self.location)

    def _reach(self, task_id: str, direction: str) -> set[str]:
        reached: set[str] = set()
        pending = [task_id]
        while pending:
            fresh = set(getattr(self.tasks[pending.pop()], direction)) - reached
            reached |= fresh
            pending.extend(fresh)
        return reached


@dataclass(frozen=True)
class DagFile:
    """One file that Airflow would parse."""

    path: str
    dags: tuple[Dag, ...] = ()
    loaded: bool = True
    """False if Airflow would report an import error, so that `dags` may be incomplete."""
    sources: tuple[str, ...] = ()
    """The user's other files that it imported or read: helper modules, templates, data."""
    loading: Loading = field(default_factory=Loading)
    secrets: tuple[PlaintextSecret, ...] = ()


@dataclass(frozen=True)
class Project:
    """Every file of the DAG folders."""

    files: tuple[DagFile, ...]

    @property
    def dags(self) -> list[Dag]:
        """The DAGs of all files."""
        return [dag for file in self.files for dag in file.dags]
