"""Valid schedules and limits that do not do what they seem to."""

import re
from collections.abc import Iterator

from dag_gate.model.dags import Dag
from dag_gate.model.findings import Problem, Severity
from dag_gate.rules.registry import rule


@rule("never-runs", Severity.ERROR)
def never_runs(dag: Dag) -> Iterator[Problem]:
    """A DAG or a task loads, and can never be scheduled.

    The causes are a date that no calendar has, an `end_date` before the first run, and a limit of
    0 on active runs or tasks, which does not mean "no limit".

    ```python wrong
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.sdk import DAG

    with DAG("half_year_close", schedule="0 6 31 6 *"):
        EmptyOperator(task_id="close")
    ```

    ```python right
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.sdk import DAG

    with DAG("half_year_close", schedule="0 6 L 6 *"):
        EmptyOperator(task_id="close")
    ```
    """
    control = dag.control
    if control.ends_before_start:
        yield Problem(
            dag.location_of("end_date"),
            "The DAG's end_date comes before its first run, so nothing is ever scheduled.",
            "Move end_date after start_date and the first run, or remove it.",
        )
    elif control.never_fires:
        yield Problem(
            dag.location_of("schedule"),
            "No date from start_date on matches the schedule, so the DAG is never scheduled.",
            "Check the day and the month. In cron, L is the last day of a month.",
        )
    for limit in control.zero_limits:
        yield Problem(dag.location_of(limit), *_zero_limit(limit))
    for task_id, task in dag.tasks.items():
        for limit in task.control.zero_limits:
            yield Problem(task.location_of(limit), *_zero_limit(limit), task_id)
        if task.control.ends_before_start and not control.ends_before_start:
            argument = "end_date" if "end_date" in task.argument_locations else "start_date"
            yield Problem(
                task.location_of(argument),
                "Together with the DAG's dates, the task ends before it starts, so no "
                "scheduled run includes it.",
                "Remove the task's own dates, or move them between those of the DAG.",
                task_id,
            )


def _zero_limit(limit: str) -> tuple[str, str]:
    return f"A {limit} below 1 lets nothing start; it does not lift the limit.", "Use 1 or more."


@rule("schedule-misread", Severity.WARNING)
def schedule_misread(dag: Dag) -> Iterator[Problem]:
    """A schedule is valid, and means something other than it seems to.

    `* 6 * * *` runs sixty times a day. `*/90` minutes is hourly. A day of the month and a day of
    the week mean either, not both. A sixth field is seconds, which other schedulers put first.
    Between assets, Python's `and` and `or` keep just one of them.

    ```python wrong
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.sdk import DAG

    with DAG("morning_report", schedule="* 6 * * *"):
        EmptyOperator(task_id="report")
    ```

    ```python right
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.sdk import DAG

    with DAG("morning_report", schedule="0 6 * * *"):
        EmptyOperator(task_id="report")
    ```
    """
    if keyword := dag.control.asset_keyword:
        yield Problem(
            dag.location_of("schedule"),
            f"Python's `{keyword}` keeps just one of the assets, so the DAG ignores the others.",
            f"Join them with {'&' if keyword == 'and' else '|'}.",
        )
    for cron in dag.control.crons:
        fields = cron.split()
        if len(fields) >= 5 and (misreading := _misreading(*fields)):
            meaning, fix = misreading
            yield Problem(dag.location_of("schedule"), f"{cron!r} {meaning}.", fix)


def _misreading(
    minute: str, hour: str, day: str, _month: str, weekday: str, second: str = "0", *_: str
) -> tuple[str, str] | None:
    if second in ("*", "?"):
        return (
            "has a sixth field, which Airflow reads as seconds, so it fires every second "
            "of each minute that the first five match",
            "Write five fields: minute, hour, day of the month, month, day of the week.",
        )
    if minute == "*" and re.fullmatch(r"\d+(,\d+)*|\*/([2-9]|\d\d)", hour):
        return "starts a run in every minute of those hours", "Put 0 in the first field."
    for field, unit, span in ((minute, "minutes", 60), (hour, "hours", 24), (day, "days", 31)):
        if (step := re.fullmatch(r"\*/(\d+)", field)) and int(step[1]) > span:
            return (
                f"does not run every {step[1]} {unit}, since a step starts anew after {span}",
                f"Use schedule=timedelta({unit}={step[1]}).",
            )
    week = re.fullmatch(r"(\d+)-(\d+)", day)
    if week and int(week[2]) - int(week[1]) == 6 and weekday.isalnum():
        return (
            f"runs on each of the days {day} and also on every such weekday, not only where "
            "both match",
            f"For the first such weekday of a month, write * as the day and {weekday}#1.",
        )
    return None
