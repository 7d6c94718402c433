"""DAGs that differ from one parse to the next."""

from collections.abc import Iterator

from dag_gate.model.dags import DagFile
from dag_gate.model.findings import Location, Problem, Severity
from dag_gate.model.loading import SHARED_VALUE, Difference, Drift
from dag_gate.rules.registry import rule

_CHANGES = {
    Drift.CLOCK: "changes with the clock",
    Drift.CHANCE: "changes at every parse",
    Drift.SET_ORDER: "comes in another order in each process",
    Drift.ADDRESS: "writes out an object's address, which differs in each process,",
}
_FIXES = {
    Drift.CLOCK: "Use a template such as `{{ ds }}`, or read the clock inside the task.",
    Drift.CHANCE: "Use a constant or a template such as `{{ run_id }}`, or draw it in a task.",
    Drift.SET_ORDER: "Wrap it in `sorted(...)`, or use a list.",
    Drift.ADDRESS: "Put in the value that was meant: call the function, or take the attribute.",
}
_NEVER_RENDERED = {"dag_id", "task_id", "downstream_task_ids", "timetable", "params", SHARED_VALUE}
_SUBJECTS = {
    "dag_id": "the DAG's id",
    "task_id": "the ids of the tasks",
    "downstream_task_ids": "the order of the tasks",
    "timetable": "the schedule",
    "expand_input": "what the task is mapped over",
    "op_kwargs_expand_input": "what the task is mapped over",
    "op_args": "the task's arguments",
    "op_kwargs": "the task's arguments",
}


def _by_cause(file: DagFile) -> list[Difference]:
    """Return one difference for each line that causes any, a start date before all others."""
    first: dict[Location, Difference] = {}
    for difference in sorted(file.loading.differences, key=lambda d: not _is_start(d)):
        first.setdefault(difference.location, difference)
    return list(first.values())


def _is_start(difference: Difference) -> bool:
    return difference.field.endswith("start_date") and difference.drift is Drift.CLOCK


@rule("start-date-dynamic", Severity.ERROR)
def start_date_dynamic(file: DagFile) -> Iterator[Problem]:
    """The start date is worked out from the time of parsing.

    It keeps moving past runs that are due, a run for an earlier date succeeds with no tasks, and
    Airflow stores a new version of the DAG each time it moves.

    ```python wrong
    import pendulum
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.sdk import DAG

    with DAG("renewals", schedule="@daily", start_date=pendulum.now("UTC")):
        EmptyOperator(task_id="renew")
    ```

    ```python right
    import pendulum
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.sdk import DAG

    with DAG("renewals", schedule="@daily", start_date=pendulum.datetime(2025, 1, 1)):
        EmptyOperator(task_id="renew")
    ```
    """
    for difference in filter(_is_start, _by_cause(file)):
        yield Problem(
            difference.location,
            "The start date moves with the clock, so runs from before it get no tasks, "
            "and the stored DAG keeps changing.",
            "Use a fixed date, such as `datetime(2025, 1, 1)`, with `catchup=False`.",
            difference.task_id,
            difference.dag_id,
        )


@rule("parse-nondeterministic", Severity.ERROR)
def parse_nondeterministic(file: DagFile) -> Iterator[Problem]:
    """A DAG comes out differently when its file is parsed again.

    Airflow stores a new version each time, and every task parses the file anew, so the tasks of
    one run see different values. That includes a global that two tasks' functions read. The second
    parse here happens on another date, with other random numbers, and with sets in another order.

    ```python wrong
    import uuid

    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG

    with DAG("points"):
        BashOperator(task_id="stage", bash_command=f"echo stage_{uuid.uuid4().hex}")
    ```

    ```python right
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG

    with DAG("points"):
        BashOperator(task_id="stage", bash_command="echo stage_{{ run_id }}")
    ```
    """
    for difference in _by_cause(file):
        if not _is_start(difference):
            subject = _SUBJECTS.get(difference.field, f"`{difference.field}`")
            cause = f"`{difference.expression}`" if 0 < len(difference.expression) < 50 else "This"
            effect = f"decides {subject}, so the stored DAG keeps changing and"
            if difference.field == SHARED_VALUE:
                effect = "several tasks read it. Each task parses the file anew, so"
            yield Problem(
                difference.location,
                f"{cause} {_CHANGES[difference.drift]} and {effect} the tasks of one run can "
                "disagree.",
                _fix(difference),
                difference.task_id,
                difference.dag_id,
            )


def _fix(difference: Difference) -> str:
    if difference.field in _NEVER_RENDERED and difference.drift in (Drift.CLOCK, Drift.CHANCE):
        return "Use a constant here, and work out what changes from run to run inside a task."
    return _FIXES[difference.drift]
