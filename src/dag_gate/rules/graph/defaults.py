"""`default_args` that reach no task."""

from collections.abc import Iterator

from dag_gate.model.dags import Dag
from dag_gate.model.findings import Problem, Severity
from dag_gate.rules.registry import rule


@rule("default-args-ignored", Severity.WARNING)
def default_args_ignored(dag: Dag) -> Iterator[Problem]:
    """A setting in `default_args` has no effect.

    Airflow hands `default_args` to operators, and silently drops each key that they do not take:
    a setting of the DAG itself, or a misspelt one. A dictionary that is never passed to the DAG
    does nothing at all. Keys of your own are left alone.

    ```python wrong
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.sdk import DAG

    with DAG("stock", default_args={"retires": 2, "max_active_runs": 1}):
        EmptyOperator(task_id="rebuild")
    ```

    ```python right
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.sdk import DAG

    with DAG("stock", default_args={"retries": 2}, max_active_runs=1):
        EmptyOperator(task_id="rebuild")
    ```
    """
    for unused in dag.control.unused_defaults:
        if unused.dag_argument:
            yield Problem(
                unused.location,
                f"{unused.key!r} is a setting of the DAG, and has no effect in default_args.",
                f"Pass {unused.dag_argument}=... to the DAG itself.",
            )
        elif unused.resembles:
            yield Problem(
                unused.location,
                f"No task takes {unused.key!r}, so Airflow drops it from default_args unnoticed.",
                f"Did you mean {unused.resembles!r}?",
            )
    if location := dag.control.forgotten_defaults:
        yield Problem(
            location,
            "These default arguments are never passed to the DAG, so no task gets them.",
            "Pass them to the DAG as default_args, or delete them.",
        )
