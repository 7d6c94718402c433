"""Trigger rules and teardowns that do not fit the way the tasks are wired."""

from collections.abc import Iterator

from dag_gate.model.dags import Dag
from dag_gate.model.findings import Problem, Severity
from dag_gate.rules.graph.flow import FAILURE_HANDLERS, bits, in_order, inherit, union
from dag_gate.rules.registry import rule


@rule("trigger-rule-never-met", Severity.ERROR)
def trigger_rule_never_met(dag: Dag) -> Iterator[Problem]:
    """A task needs some work to have both succeeded and failed, so it never runs.

    A failure handler is skipped when all goes well. A task with the default trigger rule that
    follows both the handler and the work is then skipped too, and cannot run after a failure.

    ```python wrong
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG

    with DAG("orders"):
        load = BashOperator(task_id="load", bash_command="load-orders")
        alert = BashOperator(task_id="alert", bash_command="page", trigger_rule="one_failed")
        publish = BashOperator(task_id="publish", bash_command="publish-orders")
        load >> alert >> publish
        load >> publish
    ```

    ```python right
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG

    with DAG("orders"):
        load = BashOperator(task_id="load", bash_command="load-orders")
        alert = BashOperator(task_id="alert", bash_command="page", trigger_rule="one_failed")
        publish = BashOperator(task_id="publish", bash_command="publish-orders")
        load >> [alert, publish]
    ```
    """
    handlers = [t for t in dag.tasks.values() if t.upstream and t.trigger_rule in FAILURE_HANDLERS]
    if not handlers:
        return
    marks = bits(dag.tasks.values())
    watched = {handler.task_id: union(marks, handler.upstream) for handler in handlers}
    succeeded: dict[str, int] = {}  # The tasks that must have succeeded if this one has.
    needed: dict[str, set[str]] = {}  # The handlers among them.
    for task in in_order(dag):
        task_id = task.task_id
        required = task.upstream if task.trigger_rule == "all_success" else ()
        succeeded[task_id] = marks[task_id] | union(succeeded, required)
        needed[task_id] = {handler for up in required for handler in needed[up]}
        for handler in sorted(needed[task_id]):
            healthy = watched[handler] & succeeded[task_id]
            needs_all = dag.tasks[handler].trigger_rule == "all_failed"
            if healthy == watched[handler] or (healthy and needs_all):
                yield Problem(
                    task.location_of("trigger_rule"),
                    f"{task_id!r} never runs. It needs {handler!r}, which only runs after a "
                    "failure, and it needs that same work to have succeeded.",
                    f'Do not wire it after {handler!r}, or give it trigger_rule="none_failed".',
                    task_id,
                )
                needed[task_id].clear()
                break
        if task_id in watched:
            needed[task_id].add(task_id)


@rule("trigger-rule-ignored", Severity.WARNING)
def trigger_rule_ignored(dag: Dag) -> Iterator[Problem]:
    """A task starts at the very beginning of every run, though it is meant to react to others.

    A failure handler with nothing upstream has nothing to wait for, so it always runs. A task
    with the trigger rule `always` does not wait for its upstream tasks.

    ```python wrong
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG

    with DAG("orders"):
        load = BashOperator(task_id="load", bash_command="load-orders")
        publish = BashOperator(task_id="publish", bash_command="publish-orders")
        tidy = BashOperator(task_id="tidy", bash_command="rm -r stage", trigger_rule="always")
        load >> [publish, tidy]
    ```

    ```python right
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG

    with DAG("orders"):
        load = BashOperator(task_id="load", bash_command="load-orders")
        publish = BashOperator(task_id="publish", bash_command="publish-orders")
        tidy = BashOperator(task_id="tidy", bash_command="rm -r stage", trigger_rule="all_done")
        load >> [publish, tidy]
    ```
    """
    for task_id, task in dag.tasks.items():
        if task.trigger_rule in FAILURE_HANDLERS and not task.upstream:
            yield Problem(
                task.location_of("trigger_rule"),
                f"{task_id!r} has no upstream task, so its trigger rule {task.trigger_rule} does "
                "not apply and it runs at the start of every run.",
                "Wire it after the tasks whose failure it handles.",
                task_id,
            )
        elif task.trigger_rule == "always" and any(
            not dag.tasks[up].is_a("EmptyOperator") for up in task.upstream
        ):
            yield Problem(
                task.location_of("trigger_rule"),
                f"With the trigger rule always, {task_id!r} starts as soon as the run does, "
                "without waiting for its upstream tasks.",
                'To run it after them whatever their state, use trigger_rule="all_done".',
                task_id,
            )


@rule("teardown-too-early", Severity.ERROR)
def teardown_too_early(dag: Dag) -> Iterator[Problem]:
    """A teardown follows only its setup, so it removes the resource while the work still uses it.

    Pairing a teardown with a setup does not make it wait for the tasks in between.

    ```python wrong
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG

    with DAG("training"):
        start = BashOperator(task_id="start", bash_command="start-cluster")
        BashOperator(task_id="stop", bash_command="stop-cluster").as_teardown(setups=start)
        start >> BashOperator(task_id="train", bash_command="train-model")
    ```

    ```python right
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG

    with DAG("training"):
        start = BashOperator(task_id="start", bash_command="start-cluster")
        stop = BashOperator(task_id="stop", bash_command="stop-cluster").as_teardown(setups=start)
        start >> BashOperator(task_id="train", bash_command="train-model") >> stop
    ```
    """
    hasty = [
        task
        for task in dag.tasks.values()
        if task.is_teardown
        and task.upstream
        and all(dag.tasks[up].is_setup for up in task.upstream)
    ]
    if not hasty:
        return
    marks = bits(hasty)
    below = inherit(dag, marks)
    for teardown in hasty:
        siblings = (dag.tasks[key] for up in teardown.upstream for key in dag.tasks[up].downstream)
        for work in siblings:
            if not (
                work.is_setup or work.is_teardown or below[work.task_id] & marks[teardown.task_id]
            ):
                yield Problem(
                    teardown.location,
                    f"The teardown {teardown.task_id!r} runs straight after its setup, without "
                    f"waiting for {work.task_id!r}, which needs what the setup made.",
                    "Wire the teardown after the work: setup >> work >> teardown.",
                    teardown.task_id,
                )
                break
