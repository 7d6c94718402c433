"""Sensors that wait for a run or a state that never comes."""

from collections.abc import Iterator

from dag_gate.model.dags import Project
from dag_gate.model.findings import Problem, Severity
from dag_gate.rules.cross_dag.dates import between_clocks, without_dates
from dag_gate.rules.cross_dag.links import Links
from dag_gate.rules.graph.choices import Choices, choices_of
from dag_gate.rules.registry import rule


@rule("cross-dag-sensor-misaligned", Severity.ERROR)
def cross_dag_sensor_misaligned(project: Project) -> Iterator[Problem]:
    """An `ExternalTaskSensor` looks for a logical date on which the other DAG has no run.

    The sensor wants a run with exactly its own logical date, less `execution_delta`. The rule asks
    both timetables about runs in winter and in summer, so it also finds schedules that part on
    weekends or with daylight saving time, and runs that start after the sensor has given up.

    ```python wrong
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.providers.standard.sensors.external_task import ExternalTaskSensor
    from airflow.sdk import DAG

    with DAG("tills", schedule="0 2 * * *"):
        EmptyOperator(task_id="load")

    with DAG("report", schedule="0 4 * * *"):
        ExternalTaskSensor(task_id="wait", external_dag_id="tills", timeout=3600)
    ```

    ```python right
    from datetime import timedelta

    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.providers.standard.sensors.external_task import ExternalTaskSensor
    from airflow.sdk import DAG

    with DAG("tills", schedule="0 2 * * *"):
        EmptyOperator(task_id="load")

    with DAG("report", schedule="0 4 * * *"):
        ExternalTaskSensor(
            task_id="wait", external_dag_id="tills", execution_delta=timedelta(hours=2), timeout=600
        )
    ```
    """
    links = Links(project)
    dated = {target.dag_id for _, _, trigger, target in links.triggers() if trigger.sets_date}
    undated = {target.dag_id for *_, target in links.triggers()} - dated
    for dag, task, external, target in links.sensors():
        is_known = external.offset is not None or external.wanted_dates
        if not is_known or target.dag_id in dated:
            continue
        own, other = dag.control.clock, target.control.clock
        if own and other:
            always_waits = links.is_certain(dag, task) and not task.control.may_skip
            mismatch = between_clocks(task, external, own, other, always_waits)
        else:
            mismatch = without_dates(dag, target, undated)
        if mismatch:
            cause, fix = mismatch
            message = f"{task.task_id!r} times out waiting for {target.dag_id!r}: {cause}."
            location = task.argument_locations.get("execution_delta")
            location = location or task.location_of("execution_date_fn")
            problem = Problem(location, message, fix, task.task_id)
            yield links.between(dag.dag_id, [target.dag_id], problem)


@rule("cross-dag-sensor-on-skipped-task", Severity.WARNING)
def cross_dag_sensor_on_skipped_task(project: Project) -> Iterator[Problem]:
    """An `ExternalTaskSensor` waits for the success of a task that a branch can skip.

    A skipped task never succeeds, so on those days the sensor waits until it times out.

    ```python wrong
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.providers.standard.sensors.external_task import ExternalTaskSensor
    from airflow.sdk import DAG, task

    with DAG("tills", schedule="@daily"):
        pick = task.branch(lambda ds: "full" if ds.endswith("01") else "delta", task_id="pick")
        pick() >> [EmptyOperator(task_id="full"), EmptyOperator(task_id="delta")]

    with DAG("report", schedule="@daily"):
        ExternalTaskSensor(
            task_id="wait", external_dag_id="tills", external_task_id="full", timeout=3600
        )
    ```

    ```python right
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.providers.standard.sensors.external_task import ExternalTaskSensor
    from airflow.sdk import DAG, task

    with DAG("tills", schedule="@daily"):
        pick = task.branch(lambda ds: "full" if ds.endswith("01") else "delta", task_id="pick")
        pick() >> [EmptyOperator(task_id="full"), EmptyOperator(task_id="delta")]

    with DAG("report", schedule="@daily"):
        ExternalTaskSensor(task_id="wait", external_dag_id="tills", timeout=3600)
    ```
    """
    links = Links(project)
    analysed: dict[str, Choices | None] = {}
    for dag, task, external, target in links.sensors():
        # With another schedule, or a branch of its own, it may only wait on the right days.
        if dag.schedule != target.schedule or not links.is_certain(dag, task):
            continue
        if "skipped" in external.states or task.control.may_skip:
            continue
        if target.dag_id not in analysed:
            analysed[target.dag_id] = choices_of(target)
        choices = analysed[target.dag_id]
        awaited = external.task_ids or links.groups(target).get(external.group_id or "", ())
        if choices and (skipped := next(filter(choices.skipped.get, awaited), None)):
            problem = Problem(
                task.location_of("external_task_id"),
                f"{task.task_id!r} waits for {skipped!r} of {target.dag_id!r} to succeed, and "
                "times out whenever a branch there skips that task.",
                'Wait for a task after the join, or add "skipped" to allowed_states or '
                "skipped_states.",
                task.task_id,
            )
            yield links.between(dag.dag_id, [target.dag_id], problem)
