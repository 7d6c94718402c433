"""Sensors that wait for a run or a state that never comes."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta

from dag_gate.model.control import Clock, ExternalTasks
from dag_gate.model.dags import Dag, Project, Task
from dag_gate.model.findings import Problem, Severity
from dag_gate.rules.cross_dag.links import Links
from dag_gate.rules.graph.choices import Choices, choices_of
from dag_gate.rules.graph.durations import duration
from dag_gate.rules.registry import rule

_PASS_THE_DATE = (
    'Trigger it with logical_date="{{ logical_date }}", or link the DAGs with an asset.'
)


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
    given_dates: dict[str, list[bool]] = defaultdict(list)
    for _, _, trigger, target in links.triggers():
        given_dates[target.dag_id].append(trigger.sets_date)
    for dag, task, external, target in links.sensors():
        if any(given_dates[target.dag_id]) or (
            external.offset is None and not external.wanted_dates
        ):
            continue
        own, other = dag.control.clock, target.control.clock
        if own and other:
            always_waits = links.is_certain(dag, task) and not task.control.may_skip
            mismatch = _mismatch(task, external, own, other, always_waits)
        else:
            mismatch = _no_dates(dag, target, given_dates[dag.dag_id])
        if mismatch:
            cause, fix = mismatch
            places = (
                task.argument_locations.get(f"execution_{way}") for way in ("delta", "date_fn")
            )
            message = f"{task.task_id!r} times out waiting for {target.dag_id!r}: {cause}."
            location = next(filter(None, places), task.location)
            problem = Problem(location, message, fix, task.task_id)
            yield links.between(dag.dag_id, [target.dag_id], problem)


def _no_dates(dag: Dag, target: Dag, given_dates: list[bool]) -> tuple[str, str] | None:
    own, other = dag.control.started_by, target.control.started_by
    if other == "assets" and own in ("clock", "assets"):
        return "runs that assets start have no logical date", "Schedule this DAG on an asset too."
    if other == "hand" and own == "clock":
        return "that DAG has no schedule, and no task gives it a logical date", _PASS_THE_DATE
    unscheduled = own == "assets" or (own == "hand" and given_dates and not any(given_dates))
    if other == "clock" and unscheduled:
        return (
            "this DAG's runs start at arbitrary moments, and that DAG has no run at those",
            "Pass an execution_date_fn that rounds down to that DAG's schedule.",
        )
    return None


def _mismatch(
    task: Task, external: ExternalTasks, own: Clock, other: Clock, always_waits: bool
) -> tuple[str, str] | None:
    if own == other and external.offset == 0:
        return None
    if own.floats != other.floats and (other.floats or external.offset is not None):
        return (
            "without catchup, a timedelta schedule counts from the moment when its DAG is "
            "switched on, so the two DAGs share no logical date",
            "Give both DAGs a cron schedule.",
        )
    from dag_gate._airflow.run_dates import run_from, sample_runs

    runs = sample_runs(own)
    wanted = external.wanted_dates or [
        (run.logical_date - timedelta(seconds=external.offset or 0),) for run in runs
    ]
    timeout = task.control.sensor and task.control.sensor.timeout
    misses: list[datetime] = []
    waits: list[float] = []
    for run, dates in zip(runs, wanted, strict=True):
        found = {date: run_from(other, date) for date in dates}
        absent = [date for date, match in found.items() if not match or match.logical_date != date]
        misses += absent[:1]
        waits.append(
            max((m.starts - run.starts).total_seconds() if m else 0 for m in found.values())
        )
    # A single miss may be the night on which the clocks change.
    if misses and (len(misses) == len(runs) or (always_waits and len(misses) > 1)):
        how_often = "every run" if len(misses) == len(runs) else "some runs"
        return (
            f"in {how_often} it looks for a logical date on which that DAG has no run, such as "
            f"{misses[0]:%A %d %B at %H:%M} UTC",
            _alignment([run.logical_date for run in runs], other),
        )
    if timeout and waits and min(waits) > timeout and not task.upstream and not misses:
        return (
            f"the run that it looks for starts {duration(min(waits))} after its own, and its "
            f"timeout is {duration(timeout)}",
            "execution_delta is subtracted: a positive one looks at an earlier run.",
        )
    return None


def _alignment(dates: list[datetime], other: Clock) -> str:
    """Suggest the delta that reaches the other DAG's latest run, if one serves every run."""
    from dag_gate._airflow.run_dates import latest_run

    runs = [latest_run(other, date) for date in dates]
    deltas = {run and date - run.logical_date for date, run in zip(dates, runs, strict=True)}
    if len(deltas) > 1 or (delta := deltas.pop()) is None:
        return "No one execution_delta fits: align the schedules, or pass an execution_date_fn."
    if not delta:
        return "The DAGs have runs on the same dates, so the sensor needs no offset."
    count, unit = duration(delta.total_seconds()).split()
    return f"Pass execution_delta=timedelta({unit.removesuffix('s')}s={count})."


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
