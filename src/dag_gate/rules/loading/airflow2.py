"""Interfaces of Airflow 2 that Airflow 3 no longer has."""

import re
from collections.abc import Iterator

from dag_gate.model.dags import DagFile
from dag_gate.model.findings import Location, Problem, Severity
from dag_gate.model.loading import Cause, Failure, Flaw, Lint
from dag_gate.rules.registry import rule

# ruff gives a replacement only where it can rewrite the code itself.
_ADVICE = {
    "days_ago": "Use a fixed date, such as `datetime(2025, 1, 1)`.",
    "provide_context": "Remove it; the context is always provided.",
    "apply_defaults": "Remove the decorator; BaseOperator applies the defaults itself.",
    "SubDagOperator": "Use a TaskGroup.",
    "timetable": "Use `schedule`.",
    "schedule_interval": "Use `schedule`.",
    "default_view": "Remove it.",
    "orientation": "Remove it.",
}
_MOVED = re.compile(r"(`\w+`) has been moved to (`[\w.]+`) since.*")
_OTHERWISE = "Replace it as Airflow's guide to upgrading to Airflow 3 describes."


def removal_behind(failure: Failure, file: DagFile) -> Lint | None:
    """Return the removed interface that explains a failed import, if one does."""
    if failure.cause is not Cause.EXCEPTION:
        return None
    removals = [lint for lint in file.loading.lints if lint.flaw is Flaw.REMOVED]
    for lint in removals:
        if is_about(lint, failure.subject):
            return lint
        if lint.location == failure.location and _short(lint.subject) in failure.message:
            return lint
    name = _short(failure.subject)
    if name in _ADVICE and (failure.alternatives or failure.subject.startswith("airflow.")):
        return Lint(Flaw.REMOVED, failure.location, failure.subject, "")
    return None


def is_about(lint: Lint, name: str) -> bool:
    """Tell whether a lint is about this name, or about something in this module."""
    return bool(name) and f"{lint.subject}.".startswith(f"{name}.")


@rule("removed-airflow2-api", Severity.ERROR)
def removed_airflow2_api(file: DagFile) -> Iterator[Problem]:
    """The code uses an argument, module or name that Airflow 3 removed.

    At the top of a file this stops the import; inside a task it fails the task. Once one has
    stopped the import, all the others in the file are reported too. Names that are only
    deprecated, and code under `try` or a version check, are left alone.

    ```python wrong
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.sdk import DAG

    with DAG("headcount", schedule_interval="0 7 * * 1"):
        EmptyOperator(task_id="count")
    ```

    ```python right
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.sdk import DAG

    with DAG("headcount", schedule="0 7 * * 1"):
        EmptyOperator(task_id="count")
    ```
    """
    reported: set[str] = set()
    for failure in file.loading.failures:
        if lint := removal_behind(failure, file):
            reported.add(lint.subject)
            yield _problem(lint, failure.location, "Airflow loads none of the file's DAGs")
    has_stopped_import = bool(reported)
    late = {broken.name: broken.location for broken in file.loading.broken_imports}
    for lint in file.loading.lints:
        if lint.flaw is not Flaw.REMOVED or lint.subject in reported:
            continue
        # A keyword or a top-level line in a file that loaded has shown that it works.
        if has_stopped_import or (lint.function and "." in lint.subject):
            reported.add(lint.subject)
            yield _problem(
                lint, late.get(lint.subject, lint.location), "this line fails when it is reached"
            )


def _problem(lint: Lint, location: Location, outcome: str) -> Problem:
    advice = _ADVICE.get(_short(lint.subject)) or _MOVED.sub(r"Use \1 from \2", lint.advice)
    message = f"Airflow 3 has no `{lint.subject}`, so {outcome}."
    return Problem(location, message, f"{advice.rstrip('.')}." if advice else _OTHERWISE)


def _short(dotted: str) -> str:
    return dotted.rpartition(".")[2]
