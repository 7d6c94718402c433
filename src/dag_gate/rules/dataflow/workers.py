"""Things that a task cannot do on an Airflow 3 worker."""

from collections.abc import Iterator

from dag_gate.model.airflow2 import REMOVED_ATTRIBUTES
from dag_gate.model.dags import Dag
from dag_gate.model.dataflow import Sight
from dag_gate.model.findings import Problem, Severity
from dag_gate.rules.dataflow.sightings import sighted
from dag_gate.rules.registry import rule

_STATES = "Use `ti.get_task_states()` or `ti.get_ti_count()`."
_REPLACEMENTS = {
    **REMOVED_ATTRIBUTES,
    "logical_date": "Use `logical_date` from the context.",
    "strftime": "Use `logical_date`, which is a date.",
    "dag_run": "Use `dag_run` from the context.",
    "get_dagrun": "Use `dag_run` from the context.",
    "get_last_dagrun": "Use `ti.get_previous_dagrun()`.",
    "get_task_instance": _STATES,
    "get_task_instances": _STATES,
    "current_state": _STATES,
    "xcom_pull": 'Use `context["ti"].xcom_pull()`.',
    "xcom_push": 'Use `context["ti"].xcom_push()`.',
}
_ASK_THE_API = "Use the methods of `ti`, such as `get_task_states()`, or Airflow's REST API."


@rule("task-uses-metadata-db", Severity.ERROR)
def task_uses_metadata_db(dag: Dag) -> Iterator[Problem]:
    """A task or a callback opens Airflow's own database.

    Airflow 3 workers refuse this with a RuntimeError, although `dag.test()` allows it. The rule
    follows the task into the project's helpers, and knows the methods of Airflow's models that
    open a session themselves, such as `DagRun.find`.

    ```python wrong
    from airflow.sdk import DAG, task
    from airflow.models import DagRun

    with DAG("history", schedule=None):

        @task
        def count_failures(ti=None):
            return len(DagRun.find(dag_id=ti.dag_id, state="failed"))

        count_failures()
    ```

    ```python right
    from airflow.sdk import DAG, task

    with DAG("history", schedule=None):

        @task
        def count_failures(ti=None):
            return ti.get_dr_count(dag_id=ti.dag_id, states=["failed"])

        count_failures()
    ```
    """
    reported: set[tuple[str | None, str]] = set()
    for task_id, seen in sighted(dag, Sight.DATABASE):
        if (task_id, seen.location.path) not in reported:
            reported.add((task_id, seen.location.path))
            message = f"`{seen.subject}` opens the metadata database, which a worker refuses."
            yield Problem(seen.location, f"{message} This code fails.", _ASK_THE_API, task_id)


@rule("missing-runtime-attribute", Severity.ERROR)
def missing_runtime_attribute(dag: Dag) -> Iterator[Problem]:
    """A task uses an attribute that `ti`, `dag_run`, `dag`, its operator or a helper lacks.

    On a worker Airflow's objects are no longer the database models of Airflow 2, and lack most of
    their methods. The rule asks the installed Airflow which ones they have. For the project's own
    operators and modules, it speaks only if no code of the project could set the attribute.

    ```python wrong
    from airflow.sdk import DAG, task

    with DAG("manual", schedule=None):

        @task
        def is_manual(dag_run=None):
            return dag_run.external_trigger

        is_manual()
    ```

    ```python right
    from airflow.sdk import DAG, task

    with DAG("manual", schedule=None):

        @task
        def is_manual(dag_run=None):
            return dag_run.run_type == "manual"

        is_manual()
    ```
    """
    for task_id, seen in sighted(dag, Sight.MISSING_ATTRIBUTE):
        message = (
            f"On a worker, {seen.detail} has no attribute {seen.subject!r}, "
            "so this fails with an AttributeError."
        )
        fix = _REPLACEMENTS.get(seen.subject, "Check the spelling, and what Airflow 3 offers.")
        yield Problem(seen.location, message, fix, task_id)


@rule("task-inside-task", Severity.ERROR)
def task_inside_task(dag: Dag) -> Iterator[Problem]:
    """A running task calls a `@task` function, or builds an operator and drops it.

    That only describes a task, and the run's tasks are already fixed, so the work is never done
    and the outer task can still succeed.

    ```python wrong
    from airflow.sdk import DAG, task

    with DAG("mail", schedule=None):

        @task
        def send(address):
            print(address)

        @task
        def send_all():
            for address in ["ops", "sales"]:
                send(address)

        send_all()
    ```

    ```python right
    from airflow.sdk import DAG, task

    with DAG("mail", schedule=None):

        @task
        def send(address):
            print(address)

        send.expand(address=["ops", "sales"])
    ```
    """
    for task_id, seen in sighted(dag, Sight.NESTED_TASK):
        message = f"In a running task, {seen.subject}() only describes a task, which never runs."
        fix = "Make it a task in the DAG's body, or call a plain function or a hook here."
        yield Problem(seen.location, message, fix, task_id)
