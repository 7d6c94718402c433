"""Whether the logical dates of two DAGs meet. Airflow is imported only to settle a doubt."""

from collections.abc import Collection
from datetime import datetime, timedelta

from dag_gate.model.control import Clock, ExternalTasks
from dag_gate.model.dags import Dag, Task
from dag_gate.rules.graph.durations import duration

Mismatch = tuple[str, str]
"""The cause and the fix."""

_PASS_THE_DATE = (
    'Trigger it with logical_date="{{ logical_date }}", or link the DAGs with an asset.'
)


def without_dates(dag: Dag, target: Dag, undated: Collection[str]) -> Mismatch | None:
    """Judge a wait where one DAG has no times. `undated` DAGs are triggered, never with a date."""
    own, other = dag.control.started_by, target.control.started_by
    if other == "assets" and own in ("clock", "assets"):
        return "runs that assets start have no logical date", "Schedule this DAG on an asset too."
    # A DAG that nothing here triggers may get its dates from elsewhere.
    if other == "hand" and own == "clock" and target.dag_id in undated:
        return "that DAG has no schedule, and its trigger gives it no logical date", _PASS_THE_DATE
    unscheduled = own == "assets" or (own == "hand" and dag.dag_id in undated)
    if other == "clock" and unscheduled:
        return (
            "this DAG's runs start at arbitrary moments, and that DAG has no run at those",
            "Pass an execution_date_fn that rounds down to that DAG's schedule.",
        )
    return None


def between_clocks(
    task: Task, external: ExternalTasks, own: Clock, other: Clock, always_waits: bool
) -> Mismatch | None:
    """Judge a wait between two DAGs that run at set times."""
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
