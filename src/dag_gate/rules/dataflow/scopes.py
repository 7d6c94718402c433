"""Variables that hold something else, or nothing, by the time the task runs."""

from collections import Counter
from collections.abc import Iterator

from dag_gate.model.dags import Dag, DagFile, Task
from dag_gate.model.dataflow import Sight
from dag_gate.model.findings import Location, Problem, Severity
from dag_gate.rules.dataflow.sightings import sighted
from dag_gate.rules.registry import rule


@rule("callable-late-binding", Severity.ERROR)
def callable_late_binding(file: DagFile) -> Iterator[Problem]:
    """Tasks made in a loop read the loop's variable when they run.

    By then the loop has ended, so every task sees its last value, and all of them succeed.

    ```python wrong
    from airflow.providers.standard.operators.python import PythonOperator
    from airflow.sdk import DAG

    with DAG("sales", schedule=None):
        for region in ["emea", "apac"]:
            PythonOperator(task_id=region, python_callable=lambda: print(region))
    ```

    ```python right
    from airflow.providers.standard.operators.python import PythonOperator
    from airflow.sdk import DAG

    with DAG("sales", schedule=None):
        for region in ["emea", "apac"]:
            PythonOperator(task_id=region, python_callable=lambda region=region: print(region))
    ```
    """
    readers = [
        (dag, task, seen)
        for dag in file.dags
        for task in dag.tasks.values()
        if not task.dataflow.sighted(Sight.OUTER_NAME)
        for seen in task.dataflow.sighted(Sight.LOOP_VARIABLE)
    ]
    counts = Counter(seen for _, _, seen in readers)
    reported: set[tuple[Location | None, str]] = set()
    for dag, task, seen in readers:
        if counts[seen] > 1 and (task.dataflow.function, seen.subject) not in reported:
            reported.add((task.dataflow.function, seen.subject))
            yield Problem(
                seen.location,
                f"{seen.subject!r} is read when the task runs, after the loop has ended, "
                "so every task gets its last value.",
                f"Give each task its own copy: `{seen.detail}={{**{seen.subject}}}`."
                if seen.detail
                else f"Pass {seen.subject!r} to the task as an argument, or bind it as a default.",
                task.task_id,
                dag.dag_id,
            )


@rule("isolated-callable-outer-name", Severity.ERROR)
def isolated_callable_outer_name(dag: Dag) -> Iterator[Problem]:
    """A function that runs in another interpreter uses something that is not sent along.

    Virtualenv, external-Python, Docker and Kubernetes tasks get only the function's own source:
    none of the file's imports, constants or helpers, and no `ti`.

    ```python wrong
    import json

    from airflow.sdk import DAG, task

    with DAG("export", schedule=None):

        @task.virtualenv
        def export():
            return json.dumps({"rows": 3})

        export()
    ```

    ```python right
    from airflow.sdk import DAG, task

    with DAG("export", schedule=None):

        @task.virtualenv
        def export():
            import json

            return json.dumps({"rows": 3})

        export()
    ```
    """
    for task_id, seen in sighted(dag, Sight.OUTER_NAME):
        message = (
            f"The function runs alone in another interpreter, where {seen.subject!r} does not "
            "exist, so it fails with a NameError."
        )
        fix = f"Import or define {seen.subject!r} inside the function, or pass it as an argument."
        yield Problem(seen.location, message, fix, task_id)
    for task_id, seen in sighted(dag, Sight.WITHHELD_KEY):
        message = f"Airflow does not pass {seen.subject!r} to a function in another interpreter."
        fix = "Pass the values that it needs as arguments."
        yield Problem(seen.location, message, fix, task_id)


@rule("tasks-share-global", Severity.ERROR)
def tasks_share_global(dag: Dag) -> Iterator[Problem]:
    """One task changes a variable of the file, and a later task reads it.

    Each task runs in a process of its own, so the reader sees the value that the variable had at
    import. `dag.test()` hides this, since it runs all tasks in one process.

    ```python wrong
    from airflow.sdk import DAG, task

    ROWS = []

    with DAG("rows", schedule=None):

        @task
        def extract():
            ROWS.append(7)

        @task
        def load():
            print(ROWS)

        extract() >> load()
    ```

    ```python right
    from airflow.sdk import DAG, task

    with DAG("rows", schedule=None):

        @task
        def extract():
            return [7]

        @task
        def load(rows):
            print(rows)

        load(extract())
    ```
    """
    written = {task_id: _written(task) for task_id, task in dag.tasks.items()}
    reported: set[tuple[str, str]] = set()
    for task in dag.tasks.values() if any(written.values()) else ():
        for seen in task.dataflow.sighted(Sight.GLOBAL_READ):
            variable = (seen.location.path, seen.subject)
            if variable in written[task.task_id] or variable in reported:
                continue
            if writers := sorted(
                it for it in dag.ancestors(task.task_id) if variable in written[it]
            ):
                reported.add(variable)
                yield Problem(
                    seen.location,
                    f"{writers[0]!r} changes {seen.subject!r} in its own process, "
                    f"so {task.task_id!r} still sees the value from the import.",
                    f"Return the value from {writers[0]!r} and pass it to this task.",
                    task.task_id,
                )


def _written(task: Task) -> set[tuple[str, str]]:
    return {(it.location.path, it.subject) for it in task.dataflow.sighted(Sight.GLOBAL_WRITE)}


@rule("xcom-placeholder-used", Severity.ERROR)
def xcom_placeholder_used(dag: Dag) -> Iterator[Problem]:
    """A task's output is used as a value where it is only a placeholder.

    Calling a task in a DAG's body gives a placeholder, which Airflow replaces only in another
    task's arguments. In an `if` it is always true, and a task that reads it from the surrounding
    scope gets the placeholder itself.

    ```python wrong
    from airflow.sdk import DAG, task

    with DAG("files", schedule=None):

        @task
        def count():
            return 3

        total = count()

        @task
        def report():
            print(f"{total} files")

        total >> report()
    ```

    ```python right
    from airflow.sdk import DAG, task

    with DAG("files", schedule=None):

        @task
        def count():
            return 3

        total = count()

        @task
        def report(total):
            print(f"{total} files")

        report(total)
    ```
    """
    # As text, a placeholder is a template, and Airflow renders these tasks' results.
    rendered = {it.task_id for it in dag.dataflow.expansions if it.as_kwargs}
    rendered |= {task.task_id for task in dag.tasks.values() if task.is_a("BashOperator")}
    for task_id, seen in sighted(dag, Sight.CAPTURED_OUTPUT):
        if task_id in rendered:
            continue
        message = f"This is a placeholder for the result of {seen.subject!r}, and never the result."
        yield Problem(seen.location, message, "Pass it to the task as an argument.", task_id)
    for _, seen in sighted(dag, Sight.TESTED_OUTPUT):
        message = (
            f"This condition is settled at import, on a placeholder for the result of "
            f"{seen.subject!r}, so every run goes the same way."
        )
        fix = "Decide in a `@task.branch` or a `@task.short_circuit`."
        yield Problem(seen.location, message, fix, seen.subject)
