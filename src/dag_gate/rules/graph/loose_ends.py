"""Dependencies that were meant, and are not there."""

from collections import defaultdict
from collections.abc import Iterator

from dag_gate.model.dags import Dag, Task
from dag_gate.model.findings import Location, Problem, Severity
from dag_gate.rules.registry import rule

_SLIPS = {
    "comma": (
        "The comma ends the dependency, so the task on its other side is not wired.",
        "Put the tasks in a list: a >> [b, c].",
    ),
    "chain": (
        "A chain of one list sets no dependency, so its tasks all start at once.",
        "Unpack the list: chain(*tasks).",
    ),
}


@rule("dependency-missing", Severity.WARNING)
def dependency_missing(dag: Dag) -> Iterator[Problem]:
    """Tasks that were meant to wait start at once.

    The signs are wiring that stands after a loop, and so reaches only its last task; a sensor or
    short circuit that nothing follows; a `@task` function that is called again to go on from it,
    which makes a second task; `a >> b, c`; and `chain(tasks)` for `chain(*tasks)`.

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
    yield from (Problem(slip.location, *_SLIPS[slip.kind]) for slip in dag.control.wiring_slips)
    yield from _wired_after_loop(dag)
    yield from _called_again(dag)
    if not dag.control.wiring_slips:
        yield from _gates_to_nothing(dag)


def _wired_after_loop(dag: Dag) -> Iterator[Problem]:
    loops: dict[tuple[Location, Location, str | None], list[Task]] = defaultdict(list)
    for task in dag.tasks.values():
        loops[task.location, task.location_of("task_id"), task.group].append(task)
    for *earlier, last in loops.values():
        if (
            earlier
            and not _is_isolated(last)
            and all(t.control.is_named_after_loop for t in earlier)
        ):
            yield Problem(
                last.location,
                f"Of the tasks made here only the last, {last.task_id!r}, has dependencies. The "
                "others start at once, and nothing waits for them.",
                "Set the dependencies inside the loop.",
                earlier[0].task_id,
            )


def _called_again(dag: Dag) -> Iterator[Problem]:
    for task_id, first in dag.tasks.items():
        second = dag.tasks.get(f"{task_id}__1")
        if not (second and first.control.is_bare_call and second.control.is_bare_call):
            continue
        if first.upstream and not first.downstream and second.downstream and not second.upstream:
            yield Problem(
                second.location,
                f"This call makes a second task, {second.task_id!r}, which starts at once. So "
                f"{second.downstream[0]!r} does not wait for {task_id!r} or what comes before it.",
                "Call the function once, and keep the result in a variable.",
                second.task_id,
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
