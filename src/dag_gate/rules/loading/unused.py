"""Tasks that are written down and are in no DAG."""

from collections.abc import Iterator

from dag_gate.model.dags import DagFile, Project
from dag_gate.model.findings import Problem, Severity
from dag_gate.model.loading import Definition, Unused
from dag_gate.rules.registry import rule

_FUNCTIONS = (Definition.DAG_FUNCTION, Definition.TASK_FUNCTION, Definition.GROUP_FUNCTION)


def unused(project: Project, *definitions: Definition) -> Iterator[tuple[DagFile, Unused]]:
    """Yield the unused definitions of these kinds, except functions that other files can call."""
    imported = {source for file in project.files for source in file.sources}
    for file in project.files:
        for lost in file.loading.unused:
            is_shared = lost.definition in _FUNCTIONS and not lost.dag_id and file.path in imported
            if lost.definition in definitions and not is_shared:
                yield file, lost


@rule("task-never-called", Severity.ERROR)
def task_never_called(project: Project) -> Iterator[Problem]:
    """A `@task` or `@task_group` function is never called.

    Only the call adds it to a DAG, so the DAG runs green without this step. A function that is
    called under some condition, that another file can import, or whose name an operator of the
    DAG has as its id, is left alone.

    ```python wrong
    from airflow.sdk import DAG, task

    with DAG("grades"):

        @task
        def validate(): ...

        @task
        def publish(): ...

        publish()
    ```

    ```python right
    from airflow.sdk import DAG, task

    with DAG("grades"):

        @task
        def validate(): ...

        @task
        def publish(): ...

        validate() >> publish()
    ```
    """
    for file, lost in unused(project, Definition.TASK_FUNCTION, Definition.GROUP_FUNCTION):
        if not _is_replaced(lost, file):
            yield Problem(
                lost.location,
                f"`{lost.name}` is never called, so the DAG runs without it.",
                f"Call `{lost.name}(...)` in the DAG, or delete it.",
                dag_id=lost.dag_id,
                related_files=(file.path,),
            )


def _is_replaced(lost: Unused, file: DagFile) -> bool:
    """Tell whether a classic operator does the step that this function is named for."""
    namesakes = (dag.tasks.get(lost.name) for dag in file.dags if lost.dag_id in (None, dag.dag_id))
    return any(it and not it.is_a("DecoratedOperator", "EmptyOperator") for it in namesakes)


@rule("task-without-dag", Severity.ERROR)
def task_without_dag(project: Project) -> Iterator[Problem]:
    """An operator is created outside any DAG, or a `.partial()` is never expanded.

    Airflow drops it without an error, so the DAG runs green without this step.

    ```python wrong
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG

    with DAG("backup"):
        BashOperator(task_id="dump", bash_command="echo dump")
    BashOperator(task_id="upload", bash_command="echo upload")
    ```

    ```python right
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG

    with DAG("backup"):
        dump = BashOperator(task_id="dump", bash_command="echo dump")
        dump >> BashOperator(task_id="upload", bash_command="echo upload")
    ```
    """
    for file, lost in unused(project, Definition.OPERATOR, Definition.PARTIAL):
        if lost.definition is Definition.OPERATOR:
            message = f"The task {lost.name!r} is in no DAG, so it never runs."
            fix = "Create it inside the `with DAG(...)` block, or give it `dag=`."
        else:
            message = f"The task {lost.name!r} is never expanded, so it never runs."
            fix = "Add `.expand(...)`, or create the operator without `.partial`."
        yield Problem(lost.location, message, fix, related_files=(file.path,))
