"""DAGs that never reach Airflow, or reach it under one id."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePath

from dag_gate.model.dags import Dag, DagFile, Project
from dag_gate.model.findings import Location, Problem, Severity
from dag_gate.model.loading import Definition
from dag_gate.rules.loading.unused import unused
from dag_gate.rules.registry import rule

_LOST_DAGS = {
    Definition.DAG_FUNCTION: (
        "Importing the file never calls `{}`, so Airflow has no such DAG.",
        "Add `{}()` at the top level of the file.",
    ),
    Definition.DAG_OBJECT: (
        "No global variable keeps this DAG, so Airflow never sees it.",
        "Build it in a `with DAG(...)` block, or give each DAG a global of its own.",
    ),
    Definition.DAG_IN_SCRIPT: (
        "Airflow imports the file and does not run it as a script, so it has no DAG {!r}.",
        'Move the DAG out of `if __name__ == "__main__":`.',
    ),
}


@rule("duplicate-dag-id", Severity.ERROR)
def duplicate_dag_id(project: Project) -> Iterator[Problem]:
    """Two DAGs have the same id.

    Airflow keeps whichever it parsed last, with no import error, so only one of them runs at any
    time. Importing one DAG file from another registers its DAGs a second time.

    ```python wrong
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.sdk import DAG

    with DAG("orders_export"):
        EmptyOperator(task_id="orders")

    with DAG("orders_export"):
        EmptyOperator(task_id="refunds")
    ```

    ```python right
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.sdk import DAG

    with DAG("orders_export"):
        EmptyOperator(task_id="orders")

    with DAG("refunds_export"):
        EmptyOperator(task_id="refunds")
    ```
    """
    holders: defaultdict[str, list[tuple[DagFile, Dag]]] = defaultdict(list)
    for file in project.files:
        for dag in file.dags:
            holders[dag.dag_id].append((file, dag))
        for again in file.loading.overwritten:
            message = f"This file already has a DAG {again.dag_id!r}, and Airflow keeps only one."
            fix = "Give each DAG its own id."
            yield Problem(again.location, message, fix, None, again.dag_id, (file.path,))
    for namesakes in holders.values():
        namesakes.sort(key=lambda holder: _import_of(*holder) is not None)
        for file, dag in namesakes[1:]:
            yield _duplicate(file, dag, namesakes[0][0])


def _import_of(file: DagFile, dag: Dag) -> Location | None:
    return next((b.location for b in file.loading.borrowed if b.dag_id == dag.dag_id), None)


def _duplicate(file: DagFile, dag: Dag, other: DagFile) -> Problem:
    path = PurePath(other.path)
    name = path.name if path.name != PurePath(file.path).name else f"{path.parent.name}/{path.name}"
    outcome = "each parse of one file overwrites the other's"
    if location := _import_of(file, dag):
        message = f"This import registers the DAG {dag.dag_id!r} of {name} again, so {outcome}."
        fix = "Move what both files need into a module that makes no DAG."
    else:
        location = dag.location_of("dag_id")
        message = f"{name} has a DAG {dag.dag_id!r} too, so {outcome}."
        fix = "Give each DAG its own id, or delete the copy."
    return Problem(location, message, fix, None, dag.dag_id, (file.path, other.path))


@rule("dag-never-registered", Severity.ERROR)
def dag_never_registered(project: Project) -> Iterator[Problem]:
    """A DAG is defined, but Airflow never gets it.

    A `@dag` function must be called when the file is imported. A `DAG(...)` must be used in a
    `with` block or be kept in a global variable. Otherwise there is no DAG and no error.

    ```python wrong
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.sdk import dag

    @dag
    def newsletter():
        EmptyOperator(task_id="send")
    ```

    ```python right
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.sdk import dag

    @dag
    def newsletter():
        EmptyOperator(task_id="send")

    newsletter()
    ```
    """
    for file, lost in unused(project, *_LOST_DAGS):
        message, fix = (text.format(lost.name) for text in _LOST_DAGS[lost.definition])
        yield Problem(lost.location, message, fix, related_files=(file.path,))


@rule("dag-file-skipped", Severity.ERROR)
def dag_file_skipped(project: Project) -> Iterator[Problem]:
    """A file builds a DAG, but Airflow never imports it.

    In safe mode, which is the default, Airflow reads only files whose text has both "airflow" and
    "dag" in it. A short file that calls a factory often has not.

    ```python wrong
    from factory import pipeline

    pipeline("orders")
    ```

    ```python wrong factory.py
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.sdk import DAG

    def pipeline(name):
        with DAG(name):
            EmptyOperator(task_id="load")
    ```

    ```python right
    # An Airflow DAG.
    from factory import pipeline

    pipeline("orders")
    ```

    ```python right factory.py
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.sdk import DAG

    def pipeline(name):
        with DAG(name):
            EmptyOperator(task_id="load")
    ```
    """
    registered = {dag.dag_id for dag in project.dags}
    imported = {source for file in project.files for source in file.sources}
    for file in project.files:
        lost = [hidden for hidden in file.loading.hidden if hidden.dag_id not in registered]
        if lost and file.path not in imported:
            yield Problem(
                lost[0].location,
                f"Airflow's safe mode skips this file, so there is no DAG {lost[0].dag_id!r}.",
                'Put the words "Airflow" and "DAG" in the file; a comment will do.',
                dag_id=lost[0].dag_id,
            )
