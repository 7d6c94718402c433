"""The tasks that reach into other DAGs."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from dag_gate.model.control import ExternalTasks, Trigger
from dag_gate.model.dags import Dag, Project, Task
from dag_gate.model.findings import Problem
from dag_gate.rules.graph.flow import FAILURE_HANDLERS, certain_tasks, group_members


class Links:
    """A project's DAGs by id, with what is worked out about each at most once."""

    def __init__(self, project: Project) -> None:
        self.dags = {dag.dag_id: dag for dag in project.dags}
        self._files = {dag.dag_id: file.path for file in project.files for dag in file.dags}
        self._certain: dict[str, set[str]] = {}
        self._groups: dict[str, dict[str, list[str]]] = {}

    def between(self, dag_id: str, others: Iterable[str], problem: Problem) -> Problem:
        """Assign a problem to a DAG, and show it also in a check of the other DAGs' files."""
        files = {self._files[other] for other in others} - {self._files[dag_id]}
        return replace(problem, dag_id=dag_id, related_files=tuple(sorted(files)))

    def tasks(self) -> Iterator[tuple[Dag, Task]]:
        """Yield every task with its DAG."""
        return ((dag, task) for dag in self.dags.values() for task in dag.tasks.values())

    def triggers(self) -> Iterator[tuple[Dag, Task, Trigger, Dag]]:
        """Yield each trigger of a known DAG, with that DAG last."""
        for dag, task in self.tasks():
            for trigger in task.control.triggers:
                if target := self.dags.get(trigger.dag_id or ""):
                    yield dag, task, trigger, target

    def sensors(self) -> Iterator[tuple[Dag, Task, ExternalTasks, Dag]]:
        """Yield each sensor on a known DAG, with that DAG last."""
        for dag, task in self.tasks():
            for external in task.control.externals if task.control.sensor else ():
                if target := self.dags.get(external.dag_id):
                    yield dag, task, external, target

    def is_certain(self, dag: Dag, task: Task) -> bool:
        """Tell whether nothing before a task can keep it from starting, short of a failure."""
        if dag.dag_id not in self._certain:
            self._certain[dag.dag_id] = certain_tasks(dag)
        after_success = task.trigger_rule not in (*FAILURE_HANDLERS, "all_skipped")
        return after_success and self._certain[dag.dag_id].issuperset(task.upstream)

    def groups(self, dag: Dag) -> dict[str, list[str]]:
        """Return the ids of the tasks in each of a DAG's groups."""
        if dag.dag_id not in self._groups:
            self._groups[dag.dag_id] = group_members(dag)
        return self._groups[dag.dag_id]
