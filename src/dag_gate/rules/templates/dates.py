"""Dates that a run of this kind does not have."""

from collections.abc import Iterator

from dag_gate.model.dags import Dag, Project
from dag_gate.model.findings import Problem, Severity
from dag_gate.model.templates import Runs
from dag_gate.rules.registry import rule
from dag_gate.rules.templates.facts import may_be_left_out, outcome, reads

_UNDATED = {
    Runs.ASSETS: "Runs started by an asset",
    Runs.TIME_OR_ASSETS: "Runs started by an asset",
    Runs.PARTITIONS: "Runs of a partitioned schedule",
}


@rule("no-logical-date", Severity.ERROR)
def no_logical_date(project: Project) -> Iterator[Problem]:
    """A task needs a logical date in a DAG whose runs have none.

    A run that is started by an asset, by a partitioned schedule, or by a trigger with
    `logical_date=None` has no `ds`, `ts`, `logical_date` or data interval. `dag.test()` supplies a
    date, so only real runs fail. Every run has `dag_run.run_after`.

    ```python wrong
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG, Asset

    with DAG("example", schedule=[Asset("prices")]):
        BashOperator(task_id="export", bash_command="echo {{ ds }}")
    ```

    ```python right
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG, Asset

    with DAG("example", schedule=[Asset("prices")]):
        BashOperator(task_id="export", bash_command="echo {{ dag_run.run_after | ds }}")
    ```
    """
    triggered = {
        task.templates.undated_trigger for dag in project.dags for task in dag.tasks.values()
    }
    for dag in project.dags:
        runs = _UNDATED.get(dag.templates.runs)
        if not runs and dag.dag_id in triggered:
            runs = "The runs that another DAG triggers here"
        if runs:
            yield from _dates_needed(dag, runs)


def _dates_needed(dag: Dag, runs: str) -> Iterator[Problem]:
    has_dated_runs = dag.templates.runs not in (Runs.ASSETS, Runs.PARTITIONS)
    for read, task_id in reads(dag, "context"):
        is_date = read.key.removeprefix("dag_run.") in dag.templates.dated_keys
        is_needed = is_date and read.if_missing != "default"
        if is_needed and not (has_dated_runs and may_be_left_out(dag, task_id)):
            message = f"{runs} have no `{read.key}`, so {outcome(read, task_id)}."
            fix = "Use `dag_run.run_after`, which every run has: `{{ dag_run.run_after | ds }}`."
            yield Problem(read.location, message, fix, task_id, dag.dag_id)


@rule("empty-data-interval", Severity.WARNING)
def empty_data_interval(dag: Dag) -> Iterator[Problem]:
    """A task selects the period from `data_interval_start` to its end, which is empty.

    In Airflow 3 a cron expression or a `timedelta` gives a trigger timetable, whose interval starts
    and ends at the same moment. A query for that period finds no rows, and the run succeeds. A
    task that only logs the two dates, or shifts one of them, is left alone.

    ```python wrong
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG

    with DAG("example", schedule="@daily"):
        period = "--since {{ data_interval_start }} --before {{ data_interval_end }}"
        BashOperator(task_id="export", bash_command="export " + period)
    ```

    ```python right
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG, CronDataIntervalTimetable

    with DAG("example", schedule=CronDataIntervalTimetable("@daily", "UTC")):
        period = "--since {{ data_interval_start }} --before {{ data_interval_end }}"
        BashOperator(task_id="export", bash_command="export " + period)
    ```
    """
    if not dag.templates.has_empty_intervals:
        return
    periods = {
        location: task.task_id
        for task in dag.tasks.values()
        if (location := task.templates.plain_interval or task.dataflow.plain_interval)
    }
    for location, task_id in periods.items():
        yield Problem(
            location,
            "With this schedule `data_interval_start` equals `data_interval_end`, "
            "so the period between them is empty.",
            "Schedule the DAG with `CronDataIntervalTimetable`, or set "
            "`[scheduler] create_cron_data_intervals` here as it is in production.",
            task_id,
        )


@rule("no-previous-run", Severity.WARNING)
def no_previous_run(dag: Dag) -> Iterator[Problem]:
    """A template computes with a date of the last successful run, which the first run lacks.

    `prev_start_date_success` and its relatives are None until a run has succeeded. A template that
    formats or shifts one fails in the first run, and so in all that follow.

    ```python wrong
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG

    with DAG("example", schedule="@daily"):
        since = "{{ prev_start_date_success.isoformat() }}"
        BashOperator(task_id="export", bash_command="export --since " + since)
    ```

    ```python right
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG

    with DAG("example", schedule="@daily"):
        since = "{{ (prev_start_date_success or logical_date).isoformat() }}"
        BashOperator(task_id="export", bash_command="export --since " + since)
    ```
    """
    for read, task_id in reads(dag, "previous_run"):
        if not may_be_left_out(dag, task_id):
            message = (
                f"`{read.key}` is None until a run has succeeded, so the first run fails here."
            )
            fix = f"Give the first run a date: `({read.key} or dag_run.run_after)`."
            yield Problem(read.location, message, fix, task_id)
