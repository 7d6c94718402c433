"""Work that a file does at every parse."""

from collections.abc import Iterator

from dag_gate.model.dags import DagFile
from dag_gate.model.findings import Location, Problem, Severity
from dag_gate.model.loading import Access, Cause, Resource
from dag_gate.rules.loading.failures import failures, problem_at
from dag_gate.rules.registry import rule

_MOVE_IT = "Do this inside a task, or generate a file that the DAG reads"
_FIXES = {
    Resource.VARIABLE: "Look it up inside a task, or use the template `{{ var.value.NAME }}`",
    Resource.CONNECTION: "Look it up inside a task, or use the template `{{ conn.NAME.host }}`",
    Resource.DATABASE: "Ask Airflow's REST API from inside a task",
}
_TABLES = {Resource.VARIABLE: "variables", Resource.CONNECTION: "connections"}


def _action(access: Access) -> str:
    match access.resource:
        case Resource.NETWORK:
            return f"connects to {access.target}"
        case Resource.DATABASE:
            return "tries to open Airflow's metadata database"
        case Resource.SQLITE:
            return f"opens the database {access.target!r}"
        case Resource.PROGRAM:
            return f"runs the program {access.target!r}"
        case _:
            return f"asks for the {access.resource} {access.target!r}"


def _fix(access: Access) -> str:
    return _FIXES.get(access.resource, _MOVE_IT).replace("NAME", access.target)


@rule("parse-time-io", Severity.WARNING)
def parse_time_io(file: DagFile) -> Iterator[Problem]:
    """A file uses the network, a database, a program, a Variable or a Connection as it is imported.

    That happens at every parse and before every task, and a slow answer stalls parsing. The
    access is observed during the import, however it is written.

    ```python wrong
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG, Variable

    BUCKET = Variable.get("bucket", default="support")

    with DAG("tickets"):
        BashOperator(task_id="export", bash_command=f"echo {BUCKET}")
    ```

    ```python right
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG

    with DAG("tickets"):
        BashOperator(task_id="export", bash_command="echo {{ var.value.bucket }}")
    ```
    """
    reported = {failure.location for failure in file.loading.failures}
    for access in file.loading.accesses:
        if access.location not in reported:
            reported.add(access.location)
            yield Problem(
                access.location,
                f"This {_action(access)} at every parse and before every task, "
                "so a slow answer stalls them.",
                f"{_fix(access)}.",
            )


@rule("parse-time-io-failed", Severity.ERROR)
def parse_time_io_failed(file: DagFile) -> Iterator[Problem]:
    """A file cannot be imported without the network, or a Variable or Connection that is not set.

    Its DAGs vanish whenever the answer does not come, and here they could not be checked. To keep
    a lookup, give it a value under `[tool.dag-gate.variables]` or `[tool.dag-gate.connections]`.

    ```python wrong
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG, Variable

    with DAG("tickets"):
        BashOperator(task_id="export", bash_command=f"echo {Variable.get('bucket')}")
    ```

    ```python right
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG

    with DAG("tickets"):
        BashOperator(task_id="export", bash_command="echo {{ var.value.bucket }}")
    ```
    """
    for failure in failures(file, Cause.UNANSWERED):
        access = next(a for a in reversed(file.loading.accesses) if a.location == failure.location)
        table = _TABLES.get(access.resource)
        yield problem_at(
            failure,
            f"This {_action(access)} at every parse, and the import fails without an answer, "
            "as it did here. The file's DAGs could not be checked.",
            f"{_fix(access)}." + (f" Or set it under [tool.dag-gate.{table}]." if table else ""),
        )


@rule("parse-slow", Severity.WARNING)
def parse_slow(file: DagFile, *, seconds: float = 2) -> Iterator[Problem]:
    """A file's own code takes more than `seconds` (2) to import.

    Every parse and every task start waits for it. The time that installed libraries take to
    import is not counted.

    ```python wrong
    import time

    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.sdk import DAG

    time.sleep(2.2)

    with DAG("report"):
        EmptyOperator(task_id="send")
    ```

    ```python right
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.sdk import DAG

    with DAG("report"):
        EmptyOperator(task_id="send")
    ```
    """
    loading = file.loading
    # Retries against the network that the check refuses say nothing about production.
    was_refused = any(access.resource is Resource.NETWORK for access in loading.accesses)
    if file.loaded and loading.seconds >= seconds and not was_refused:
        yield Problem(
            loading.slowest or Location(file.path, 1),
            f"The import takes more than {seconds:g} s, which delays every parse and every task.",
            "Move the slow work into a task, or split a file that builds very many tasks.",
        )
