"""Sensors and time limits."""

from collections.abc import Iterator

from dag_gate.model.dags import Dag, Task
from dag_gate.model.findings import Problem, Severity
from dag_gate.rules.graph.durations import duration
from dag_gate.rules.registry import rule

# These end by themselves, at a time that cannot be known before the run.
_CLOCK_SENSORS = ("TimeSensor", "DateTimeSensor", "TimeDeltaSensor", "WaitSensor")


@rule("sensor-unbounded", Severity.WARNING)
def sensor_unbounded(dag: Dag, *, max_hours: float = 12) -> Iterator[Problem]:
    """A sensor can hold a worker slot for days.

    By default a sensor keeps its slot while it waits, and waits for a week. When its input is
    missing, each run adds another, until no other task can start. The option `max-hours` is the
    longest wait allowed in a slot. A DAG that runs `@once` is left alone.

    ```python wrong
    from airflow.providers.standard.sensors.filesystem import FileSensor
    from airflow.sdk import DAG

    with DAG("prices", schedule="@daily"):
        FileSensor(task_id="wait", filepath="prices.csv")
    ```

    ```python right
    from airflow.providers.standard.sensors.filesystem import FileSensor
    from airflow.sdk import DAG

    with DAG("prices", schedule="@daily"):
        FileSensor(task_id="wait", filepath="prices.csv", mode="reschedule", timeout=4 * 3600)
    ```
    """
    if dag.schedule == "@once":
        return
    if dag.control.max_active_runs == 1:
        effect = "no other run of the DAG can start meanwhile"
    else:
        effect = "every run that waits takes another slot"
    for task_id, task in dag.tasks.items():
        sensor = task.control.sensor
        if not sensor or not sensor.holds_slot or sensor.timeout is None:
            continue
        if task.is_a(*_CLOCK_SENSORS) and sensor.delay is None:
            continue
        limits = (task.control.execution_timeout, dag.control.dagrun_timeout, sensor.delay)
        longest = min([sensor.timeout, *(limit for limit in limits if limit is not None)])
        if longest > max_hours * 3600:
            yield Problem(
                task.location_of("timeout"),
                f"The sensor holds a worker slot while it waits, for up to {duration(longest)}, "
                f"and {effect}.",
                'Set a timeout, in seconds, and pass mode="reschedule" or deferrable=True.',
                task_id,
            )


@rule("timeout-conflict", Severity.WARNING)
def timeout_conflict(dag: Dag) -> Iterator[Problem]:
    """One time limit cuts off what another setting asks for.

    This covers a sensor that times out before its second look or before its delay is over, and
    retries, waits and task timeouts that do not fit in the DAG's `dagrun_timeout`. A sensor's
    `timeout` and `poke_interval` are both in seconds.

    ```python wrong
    from airflow.providers.standard.sensors.filesystem import FileSensor
    from airflow.sdk import DAG

    with DAG("prices", schedule="@daily"):
        FileSensor(task_id="wait", filepath="prices.csv", poke_interval=300, timeout=60)
    ```

    ```python right
    from airflow.providers.standard.sensors.filesystem import FileSensor
    from airflow.sdk import DAG

    with DAG("prices", schedule="@daily"):
        FileSensor(task_id="wait", filepath="prices.csv", poke_interval=300, timeout=3600)
    ```
    """
    for task in dag.tasks.values():
        yield from _sensor_conflicts(task)
    if not (limit := dag.control.dagrun_timeout):
        return
    needs = ((*need, task) for task in dag.tasks.values() for need in _needs(task))
    longest = max(needs, key=lambda need: need[0], default=None)
    if longest and longest[0] > limit:
        seconds, purpose, task = longest
        yield Problem(
            dag.location_of("dagrun_timeout"),
            f"The run is failed after {duration(limit)}, before {task.task_id!r} has had the "
            f"{duration(seconds)} {purpose}.",
            "Raise dagrun_timeout, or shorten the task's setting.",
            task.task_id,
        )


def _sensor_conflicts(task: Task) -> Iterator[Problem]:
    sensor = task.control.sensor
    if not sensor or not sensor.timeout:
        return
    limit = task.control.execution_timeout
    interval = sensor.poke_interval or 0
    argument = "timeout"
    if sensor.delay and sensor.delay > sensor.timeout + interval and not task.upstream:
        effect = f"long before its delay of {duration(sensor.delay)} is over"
    elif "poke_interval" in sensor.given and interval > sensor.timeout:
        effect = f"but looks only every {duration(interval)}, so it gives up at its second look"
    elif limit and sensor.holds_slot and "timeout" in sensor.given and limit < sensor.timeout:
        argument = "execution_timeout"
        effect = f"but execution_timeout fails it after {duration(limit)}"
    else:
        return
    yield Problem(
        task.location_of(argument),
        f"The sensor has a timeout of {duration(sensor.timeout)}, {effect}.",
        f"Raise {argument}. A plain number is read as seconds.",
        task.task_id,
    )


def _needs(task: Task) -> Iterator[tuple[float, str]]:
    """Yield the lengths of time that a task's settings ask for."""
    control = task.control
    if not task.is_a("EmptyOperator"):
        yield control.retries * control.retry_delay, "that its retries wait"
        yield control.execution_timeout or 0, "that its execution_timeout allows"
    if sensor := control.sensor:
        yield sensor.delay or 0, "that it waits for"
        if sensor.timeout and "timeout" in sensor.given:
            yield sensor.timeout, "that its timeout allows"
