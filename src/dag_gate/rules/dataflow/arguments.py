"""Arguments that pass the parse and are of no use to the running task."""

from collections.abc import Iterator

from dag_gate.model.dags import Dag
from dag_gate.model.dataflow import Sight
from dag_gate.model.findings import Problem, Severity
from dag_gate.rules.dataflow.sightings import sighted
from dag_gate.rules.registry import rule

_RESULT_OF = {
    "function": "Call it, and pass what the call gives.",
    "group": "Return a task's result from the group's function, and pass that.",
    "operator": "Pass its `.output`.",
}
_TYPE_OF = {
    "env": "Write the value in quotes, or wrap it in `str()`.",
    "op_kwargs": "Pass a dictionary, or give the list to `op_args`.",
}


@rule("argument-cannot-work", Severity.ERROR)
def argument_cannot_work(dag: Dag) -> Iterator[Problem]:
    """A task is given another task in place of its result, or an argument of the wrong type.

    Airflow hands on a `@task` function that was not called, an operator or a task group as the
    object that it is, and passes no data. It also leaves the types in a command's `env`, and that
    of `op_kwargs`, unchecked until the task runs.

    ```python wrong
    from airflow.sdk import DAG, task

    with DAG("orders", schedule=None):

        @task
        def extract():
            return [1, 2]

        @task
        def load(rows):
            print(sum(rows))

        load(extract)
    ```

    ```python right
    from airflow.sdk import DAG, task

    with DAG("orders", schedule=None):

        @task
        def extract():
            return [1, 2]

        @task
        def load(rows):
            print(sum(rows))

        load(extract())
    ```
    """
    for task_id, seen in sighted(dag, Sight.DEFINITION_PASSED):
        message = f"The task gets the {seen.detail} {seen.subject!r} itself, and not its result."
        yield Problem(seen.location, message, _RESULT_OF[seen.detail], task_id)
    for task_id, seen in sighted(dag, Sight.UNFIT_ARGUMENT):
        message = f"Airflow cannot use `{seen.subject}`: {seen.detail}. The task fails every time."
        yield Problem(seen.location, message, _TYPE_OF[seen.subject], task_id)
