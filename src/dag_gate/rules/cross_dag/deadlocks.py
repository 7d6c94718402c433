"""DAGs that wait for each other, or start each other without end."""

from collections import defaultdict
from collections.abc import Iterator

from dag_gate.model.dags import Dag, Project, Task
from dag_gate.model.findings import Location, Problem, Severity
from dag_gate.rules.cross_dag.cycles import level_cycles
from dag_gate.rules.cross_dag.links import Links
from dag_gate.rules.graph.flow import inherit
from dag_gate.rules.registry import rule

Step = tuple[str, str]
"""A DAG id and a task id. The empty task id stands for the end of the run."""

_FINAL_STATES = {"success", "failed", "skipped", "upstream_failed", "removed"}


@rule("cross-dag-deadlock", Severity.ERROR)
def cross_dag_deadlock(project: Project) -> Iterator[Problem]:
    """Tasks wait for each other in a circle, through sensors or triggers that wait.

    Every task in the circle waits until it times out. A DAG can also wait for itself: with a
    sensor on a later task of the same run, or by waiting for a run that `max_active_runs` holds
    back.

    ```python wrong
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.providers.standard.sensors.external_task import ExternalTaskSensor
    from airflow.sdk import DAG

    with DAG("billing", schedule="@daily"):
        wait = ExternalTaskSensor(task_id="wait", external_dag_id="ledger", timeout=3600)
        wait >> EmptyOperator(task_id="invoice")

    with DAG("ledger", schedule="@daily"):
        wait = ExternalTaskSensor(task_id="wait", external_dag_id="billing", timeout=3600)
        wait >> EmptyOperator(task_id="post")
    ```

    ```python right
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.providers.standard.sensors.external_task import ExternalTaskSensor
    from airflow.sdk import DAG

    with DAG("billing", schedule="@daily"):
        EmptyOperator(task_id="invoice")

    with DAG("ledger", schedule="@daily"):
        wait = ExternalTaskSensor(task_id="wait", external_dag_id="billing", timeout=3600)
        wait >> EmptyOperator(task_id="post")
    ```
    """
    links = Links(project)
    waits: dict[Step, dict[Step, float]] = defaultdict(dict)
    found = list(_waits_across_dags(links))
    # A wait for an earlier run only closes a circle together with a wait for a later one.
    looks_ahead = any(offset < 0 for *_, offset in found)
    for step, awaited, offset in found:
        if looks_ahead or not offset:
            waits[step][awaited] = offset
    sensors = [step for step in waits if links.dags[step[0]].tasks[step[1]].control.sensor]
    crossing = set(waits)
    for dag_id in {dag_id for dag_id, _ in crossing}:
        for task in links.dags[dag_id].tasks.values():
            waits[dag_id, ""][dag_id, task.task_id] = 0
            waits[dag_id, task.task_id] |= {(dag_id, up): 0 for up in _needed_upstream(task)}
    for cycle in level_cycles(waits, sensors):
        dag_id, task_id = cycle[0]
        task = links.dags[dag_id].tasks[task_id]
        circle = [".".join(step) for step in (*cycle, cycle[0]) if step in crossing]
        places = (task.argument_locations.get(f"external_{part}") for part in ("task_id", "dag_id"))
        problem = Problem(
            next(filter(None, places), task.location),
            f"{task_id!r} waits for something that cannot finish before it does, so it times out "
            f"in every run: {' waits on '.join(circle)}.",
            "Wait for a task that comes before the other sensor, or for an earlier run.",
            task_id,
        )
        yield links.between(dag_id, {other for other, _ in cycle}, problem)
    for dag, task, trigger, target in links.triggers():
        if target is dag and trigger.waits and dag.control.max_active_runs == 1:
            yield Problem(
                task.location_of("wait_for_completion"),
                f"{task.task_id!r} waits for a new run of its own DAG, which max_active_runs=1 "
                "holds back until this run ends.",
                "Do not wait for the triggered run.",
                task.task_id,
                dag.dag_id,
            )


def _waits_across_dags(links: Links) -> Iterator[tuple[Step, Step, float]]:
    """Yield each task that waits, what it waits for, and how much earlier that run's date is."""
    for dag, task, external, target in links.sensors():
        if external.offset is None or external.task_ids is None:
            continue
        if _FINAL_STATES.issuperset(external.states) and links.is_certain(dag, task):
            in_group = links.groups(target).get(external.group_id or "", ())
            for task_id in in_group if external.group_id else external.task_ids or [""]:
                yield (dag.dag_id, task.task_id), (target.dag_id, task_id), external.offset
    for dag, task, trigger, target in links.triggers():
        if trigger.waits and trigger.passes_own_date and links.is_certain(dag, task):
            yield (dag.dag_id, task.task_id), (target.dag_id, ""), 0


def _needed_upstream(task: Task) -> tuple[str, ...]:
    one_is_enough = task.trigger_rule.startswith("one_") and len(task.upstream) > 1
    return () if one_is_enough or task.trigger_rule == "always" else task.upstream


@rule("cross-dag-loop", Severity.WARNING)
def cross_dag_loop(project: Project) -> Iterator[Problem]:
    """DAGs start each other in a circle, through triggers or assets, and nothing can stop them.

    A loop that has a branch, a short circuit, a skip or a sensor on its way is left alone.

    ```python wrong
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG, Asset

    with DAG("tidy_orders", schedule=Asset("orders")):
        BashOperator(task_id="tidy", bash_command="tidy-orders", outlets=[Asset("orders")])
    ```

    ```python right
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG, Asset

    with DAG("tidy_orders", schedule=Asset("orders")):
        BashOperator(task_id="tidy", bash_command="tidy-orders", outlets=[Asset("tidy_orders")])
    ```
    """
    links = Links(project)
    # An asset is a node of its own, so that many producers and consumers add few edges.
    starts: dict[Step, dict[Step, float]] = defaultdict(dict)
    causes: dict[tuple[Step, Step], tuple[Task, Location]] = {}
    for dag in links.dags.values():
        for asset in dag.control.assets:
            if asset.starts_run and not asset.is_alias:
                starts["asset", asset.label]["dag", dag.dag_id] = 0
        for task, started, location in _sure_starts(dag, links):
            starts["dag", dag.dag_id][started] = 0
            causes[("dag", dag.dag_id), started] = task, location
    for cycle in level_cycles(starts, [("dag", dag_id) for dag_id in links.dags]):
        closed = [*cycle, cycle[0]]
        task, location = causes[closed[0], closed[1]]
        problem = Problem(
            location,
            f"Each run starts the next, without end: {' -> '.join(name for _, name in closed)}.",
            "Remove one link, or put a condition before it. For a DAG that is meant to run all "
            'the time, use schedule="@continuous".',
            task.task_id,
        )
        yield links.between(cycle[0][1], [name for kind, name in cycle if kind == "dag"], problem)


def _sure_starts(dag: Dag, links: Links) -> Iterator[tuple[Task, Step, Location]]:
    """Yield the DAGs that every successful run triggers, and the assets that it updates."""
    tasks = [task for task in dag.tasks.values() if task.control.triggers or task.control.outlets]
    if not tasks:
        return
    # A sensor sets the pace of a loop, and a task mapped over nothing ends it.
    brakes = {
        key: bool(task.control.sensor or task.is_mapped or task.in_mapped_group)
        for key, task in dag.tasks.items()
    }
    paced = inherit(dag, brakes)
    for task in tasks:
        if paced[task.task_id] or task.control.may_skip or not links.is_certain(dag, task):
            continue
        for trigger in task.control.triggers:
            if trigger.dag_id and not trigger.fixed:
                yield task, ("dag", trigger.dag_id), task.location_of("trigger_dag_id")
        for asset in task.control.outlets:
            if not asset.is_alias:
                for key in (asset.name, asset.uri):
                    yield task, ("asset", key), task.location_of("outlets")
