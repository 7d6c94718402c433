"""DAGs that are built without an exception, and that Airflow then turns down."""

from collections.abc import Iterator

from dag_gate.model.dags import DagFile
from dag_gate.model.findings import Problem, Severity
from dag_gate.model.loading import Cause
from dag_gate.rules.loading.failures import failures, problem_at
from dag_gate.rules.registry import rule

_REGISTER = "Register the class in a plugin, in plugins/ beside the DAG folder."
_STORING_FIXES = {
    "not registered": _REGISTER,
    "Unknown priority strategy": _REGISTER,
    "registered providers": "Correct the queue's address, or install the provider that reads it.",
}


@rule("graph-cycle", Severity.ERROR)
def graph_cycle(file: DagFile) -> Iterator[Problem]:
    """A task is, through others, its own upstream.

    Airflow rejects the DAG. The finding is at the dependency that closes the cycle.

    ```python wrong
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.sdk import DAG

    with DAG("payroll"):
        gross, net = EmptyOperator(task_id="gross"), EmptyOperator(task_id="net")
        gross >> net >> gross
    ```

    ```python right
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.sdk import DAG

    with DAG("payroll"):
        gross, net = EmptyOperator(task_id="gross"), EmptyOperator(task_id="net")
        gross >> net
    ```
    """
    for failure in failures(file, Cause.CYCLE):
        yield problem_at(
            failure,
            f"This closes the cycle {failure.message}, so Airflow rejects the DAG.",
            "Remove or reverse one of these dependencies.",
        )


@rule("schedule-invalid", Severity.ERROR)
def schedule_invalid(file: DagFile) -> Iterator[Problem]:
    """Airflow cannot read the DAG's schedule.

    It rejects the DAG, which then never runs. A cron expression is minute, hour, day of the
    month, month and day of the week, in this order.

    ```python wrong
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.sdk import DAG

    with DAG("permits", schedule="6 45 * * *"):
        EmptyOperator(task_id="expire")
    ```

    ```python right
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.sdk import DAG

    with DAG("permits", schedule="45 6 * * *"):
        EmptyOperator(task_id="expire")
    ```
    """
    for failure in failures(file, Cause.SCHEDULE):
        yield problem_at(
            failure,
            f"Airflow rejects this schedule, so the DAG never runs: {failure.message}",
            "Give a cron expression (minute hour day month weekday), a preset such as '@daily', "
            "a timedelta, a timetable, assets, or None.",
        )


@rule("dag-not-serializable", Severity.ERROR)
def dag_not_serializable(file: DagFile) -> Iterator[Problem]:
    """A DAG imports, but Airflow cannot store it.

    The scheduler works from a serialized copy. Without one the DAG is an import error, although
    a `DagBag` test passes. Timetables and priority strategies must be registered by a plugin.

    ```python wrong
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.sdk import DAG
    from airflow.timetables.simple import NullTimetable

    class Workdays(NullTimetable):
        pass

    with DAG("report", schedule=Workdays()):
        EmptyOperator(task_id="send")
    ```

    ```python right
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.sdk import DAG

    with DAG("report", schedule="0 6 * * 1-5"):
        EmptyOperator(task_id="send")
    ```
    """
    for failure in failures(file, Cause.SERIALIZATION):
        what = f"`{failure.subject}`" if failure.subject else "this"
        fixes = (fix for clue, fix in _STORING_FIXES.items() if clue in failure.message)
        yield problem_at(
            failure,
            f"Airflow cannot store {what}, so the DAG is an import error: {failure.message}",
            next(fixes, "Give a value of the type that the argument takes."),
        )


@rule("cluster-policy-violation", Severity.ERROR)
def cluster_policy_violation(file: DagFile) -> Iterator[Problem]:
    """One of the project's cluster policies rejects a DAG.

    Policies come from `airflow_local_settings.py` in an import root such as `config/`, or from an
    installed package.

    ```python wrong
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.sdk import DAG

    with DAG("report"):
        EmptyOperator(task_id="send")
    ```

    ```python wrong ../config/airflow_local_settings.py
    from airflow.exceptions import AirflowClusterPolicyViolation

    def dag_policy(dag):
        if not dag.tags:
            raise AirflowClusterPolicyViolation("Every DAG needs tags.")
    ```

    ```python right
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.sdk import DAG

    with DAG("report", tags=["finance"]):
        EmptyOperator(task_id="send")
    ```
    """
    for failure in failures(file, Cause.POLICY):
        message = f"A cluster policy rejects the DAG: {failure.message}"
        yield problem_at(failure, message, "Change the DAG as the policy asks.")
