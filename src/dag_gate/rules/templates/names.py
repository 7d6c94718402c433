"""Names that templates and task code expect from the context."""

from collections.abc import Iterator

from dag_gate.model.airflow2 import REMOVED_CONTEXT_KEYS
from dag_gate.model.dags import Dag
from dag_gate.model.findings import Problem, Severity
from dag_gate.rules.registry import rule
from dag_gate.rules.templates.facts import each, outcome, reads
from dag_gate.spelling import did_you_mean


@rule("template-undefined-variable", Severity.ERROR)
def template_undefined_variable(dag: Dag) -> Iterator[Problem]:
    """A template uses a name that neither the context nor the DAG's macros define.

    Jinja cannot see the file's Python variables or imports, and a param is only known as
    `params.name`. The task fails while rendering.

    ```python wrong
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG

    region = "north"

    with DAG("example", schedule="@daily"):
        BashOperator(task_id="export", bash_command="echo {{ region }}")
    ```

    ```python right
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG

    with DAG("example", schedule="@daily", params={"region": "north"}):
        BashOperator(task_id="export", bash_command="echo {{ params.region }}")
    ```
    """
    known = {*dag.templates.context_keys, *dag.templates.dated_keys}
    for read, task_id in each(dag, lambda facts: facts.context_reads):
        if read.key in known or read.key in REMOVED_CONTEXT_KEYS or "." in read.key:
            continue
        if read.if_missing == "raises" and not read.guarded:
            message = f"Jinja does not know the name `{read.key}`, so rendering fails."
            yield Problem(
                read.location, message, _definition(read.key, known, dag, task_id), task_id
            )


def _definition(name: str, known: set[str], dag: Dag, task_id: str | None) -> str:
    own_params = dag.tasks[task_id].templates.params if task_id else None
    if name in (*dag.templates.params, *(own_params or ())):
        return f"Write `params.{name}`."
    if name in dag.templates.macros:
        return f"Write `macros.{name}`."
    return did_you_mean(name, known, "Pass the value in `params` or in `user_defined_macros`.")


@rule("removed-context-key", Severity.ERROR)
def removed_context_key(dag: Dag) -> Iterator[Problem]:
    """A template or a task's code uses a context key that Airflow 3 has removed.

    `execution_date`, `prev_ds`, `next_ds`, `yesterday_ds`, `tomorrow_ds`, `conf` and their
    relatives are gone. A template fails while rendering, `context[key]` raises, and
    `context.get(key)` or a parameter with a default quietly gives None.

    ```python wrong
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG

    with DAG("example", schedule="@daily"):
        BashOperator(task_id="export", bash_command="echo {{ execution_date }}")
    ```

    ```python right
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG

    with DAG("example", schedule="@daily"):
        BashOperator(task_id="export", bash_command="echo {{ logical_date }}")
    ```
    """
    for read, task_id in reads(dag, "context"):
        # An optional parameter named `conf` is more often the function's own.
        is_own = read.key == "conf" and read.if_missing == "none"
        is_optional = is_own or read.if_missing == "default"
        if read.key in REMOVED_CONTEXT_KEYS and not is_optional:
            message = f"Airflow 3 no longer provides `{read.key}`, so {outcome(read, task_id)}."
            yield Problem(read.location, message, REMOVED_CONTEXT_KEYS[read.key], task_id)
