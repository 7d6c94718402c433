"""Dependencies that were meant, and are not there."""

from collections import defaultdict
from collections.abc import Iterator

from dag_gate.model.dags import Dag, Task
from dag_gate.model.findings import Location, Problem, Severity
from dag_gate.rules.registry import rule


@rule("dependency-missing", Severity.WARNING)
def dependency_missing(dag: Dag) -> Iterator[Problem]:
    """Tasks that were meant to wait start at once.

    The signs are wiring that stands after a loop, and so reaches only its last task, and a sensor
    or short circuit that nothing follows.

    ```python wrong
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.sdk import DAG

    with DAG("stores"):
        report = EmptyOperator(task_id="report")
        for store in ("north", "south"):
            load = EmptyOperator(task_id=f"load_{store}")
        load >> report
    ```

    ```python right
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.sdk import DAG

    with DAG("stores"):
        report = EmptyOperator(task_id="report")
        for store in ("north", "south"):
            load = EmptyOperator(task_id=f"load_{store}")
            load >> report
    ```
    """
    yield from _wired_after_loop(dag)
    yield from _gates_to_nothing(dag)


def _wired_after_loop(dag: Dag) -> Iterator[Problem]:
    loops: dict[tuple[Location, Location, str | None], list[Task]] = defaultdict(list)
    for task in dag.tasks.values():
        loops[task.location, task.location_of("task_id"), task.group].append(task)
    for *earlier, last in loops.values():
        if earlier and not _is_isolated(last) and all(map(_is_isolated, earlier)):
            yield Problem(
                last.location,
                f"Of the tasks made here only the last, {last.task_id!r}, has dependencies. The "
                "others start at once, and nothing waits for them.",
                "Set the dependencies inside the loop.",
                earlier[0].task_id,
            )


def _gates_to_nothing(dag: Dag) -> Iterator[Problem]:
    roots = (task for task in dag.tasks.values() if not task.upstream)
    if all(_is_gate(task) or task.is_a("EmptyOperator") for task in roots):
        return
    for task_id, task in dag.tasks.items():
        # A sensor with an outlet or an alert has a purpose of its own.
        reports = task.control.outlets or "on_failure_callback" in task.argument_locations
        if _is_gate(task) and _is_isolated(task) and not reports:
            yield Problem(
                task.location,
                f"No task follows {task_id!r}, so the DAG's work goes ahead without it.",
                "Wire it before the tasks that it should hold back.",
                task_id,
            )


def _is_gate(task: Task) -> bool:
    return task.is_a("BaseSensorOperator", "ShortCircuitOperator", "LatestOnlyOperator")


def _is_isolated(task: Task) -> bool:
    return not task.upstream and not task.downstream
