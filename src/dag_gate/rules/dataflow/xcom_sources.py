"""Pulls that ask the wrong task."""

from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from functools import cache
from itertools import compress

from dag_gate.model.dags import Dag, DagFile, Task
from dag_gate.model.dataflow import RETURN_KEY, Usage, XComPull
from dag_gate.model.findings import Location, Problem, Severity
from dag_gate.rules.dataflow.links import id_advice, links_of, never_pushes, pulls_of, pushed_keys
from dag_gate.rules.registry import rule


@rule("xcom-unknown-task", Severity.ERROR)
def xcom_unknown_task(file: DagFile) -> Iterator[Problem]:
    """An XCom is pulled from a task that the DAG does not have.

    The pull gives None, and a template the text "None", so the run often stays green. The usual
    causes are a renamed task and a missing task-group prefix.

    ```python wrong
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG

    with DAG("orders", schedule=None):
        stage = BashOperator(task_id="stage", bash_command="echo batch-7")
        command = "echo {{ ti.xcom_pull(task_ids='extract') }}"
        stage >> BashOperator(task_id="load", bash_command=command)
    ```

    ```python right
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG

    with DAG("orders", schedule=None):
        stage = BashOperator(task_id="stage", bash_command="echo batch-7")
        command = "echo {{ ti.xcom_pull(task_ids='stage') }}"
        stage >> BashOperator(task_id="load", bash_command=command)
    ```
    """
    return _first_of_each_line(_unknown_tasks(file))


def _unknown_tasks(file: DagFile) -> Iterator[Problem]:
    pulls = [
        (dag, task, pull, task_id, _has_task(dag, task_id))
        for dag in file.dags
        for task in dag.tasks.values()
        for pull in pulls_of(task, dag)
        for task_id in pull.task_ids or filter(None, [pull.id_pattern])
    ]
    # Code that several DAGs share may allow for a task that only some of them have.
    answered = {(pull.location, task_id) for _, _, pull, task_id, exists in pulls if exists}
    for dag, task, pull, task_id, exists in pulls:
        may_exist = (pull.location, task_id) in answered or task_id in dag.dataflow.optional_tasks
        if not exists and not (may_exist and _copes_with_none(pull)):
            yield Problem(
                pull.location,
                f"There is no task {task_id!r}, so this pull always gives None.",
                id_advice(task_id, dag.tasks, "Name a task of this DAG, or pass `dag_id`."),
                task.task_id,
                dag.dag_id,
            )


def _has_task(dag: Dag, pattern: str) -> bool:
    return pattern in dag.tasks or any(fnmatchcase(task_id, pattern) for task_id in dag.tasks)


def _first_of_each_line(problems: Iterable[Problem]) -> Iterator[Problem]:
    """Report a line once, however many tasks a loop or a factory makes of it."""
    first: dict[Location, Problem] = {}
    for problem in problems:
        first.setdefault(problem.location, problem)
    yield from first.values()


def _copes_with_none(pull: XComPull) -> bool:
    return pull.conditional or not pull.uses or pull.uses[0].usage is Usage.TEST


@rule("xcom-not-upstream", Severity.ERROR)
def xcom_not_upstream(file: DagFile) -> Iterator[Problem]:
    """A task pulls an XCom from a task that it does not wait for.

    A pull sets no dependency. Whenever the scheduler starts the reader first, the pull gives None.
    Sensors and callbacks are exempt, since they may look at tasks that are still running.

    ```python wrong
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG

    with DAG("invoices", schedule=None):
        rate = BashOperator(task_id="rate", bash_command="echo 1.25")
        command = "echo {{ ti.xcom_pull(task_ids='rate') }}"
        convert = BashOperator(task_id="convert", bash_command=command)
    ```

    ```python right
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG

    with DAG("invoices", schedule=None):
        rate = BashOperator(task_id="rate", bash_command="echo 1.25")
        command = "echo {{ ti.xcom_pull(task_ids='rate') }}"
        convert = BashOperator(task_id="convert", bash_command=command)
        rate >> convert
    ```
    """
    return _first_of_each_line(problem for dag in file.dags for problem in _not_awaited(dag))


def _not_awaited(dag: Dag) -> Iterator[Problem]:
    ancestors = cache(dag.ancestors)
    links = [it for it in links_of(dag) if not it.is_argument and not it.pull.in_callback]
    waits = [
        link.producer is link.consumer or link.producer.task_id in ancestors(link.consumer.task_id)
        for link in links
    ]
    # A function that several tasks share may pull only for those that it is right for.
    sound = {(it.pull.location, it.producer.task_id) for it in compress(links, waits)}
    for link, is_waiting in zip(links, waits, strict=True):
        producer, consumer = link.producer.task_id, link.consumer.task_id
        is_for_others = link.pull.conditional and (link.pull.location, producer) in sound
        may_look_back = link.consumer.dataflow.outputs.repeats  # at an earlier round of its loop
        if is_waiting or is_for_others or may_look_back or link.consumer.is_a("BaseSensorOperator"):
            continue
        if consumer in ancestors(producer):
            message = f"{producer!r} runs after {consumer!r}, so this pull always gives None."
            fix = f"Run {producer!r} first, or pull from a task that is upstream."
        else:
            message = (
                f"{consumer!r} does not wait for {producer!r}, "
                "so this pull gives None whenever it starts first."
            )
            fix = f"Add the dependency `{producer} >> {consumer}`."
        yield Problem(link.pull.location, message, fix, consumer, dag.dag_id)


@rule("xcom-pull-without-task", Severity.ERROR)
def xcom_pull_without_task(dag: Dag) -> Iterator[Problem]:
    """A pull names no task, and the pulling task does not push that key itself.

    In Airflow 2 such a pull searched every task of the run. In Airflow 3 it reads only the calling
    task's own XComs, so it gives None.

    ```python wrong
    from airflow.sdk import DAG, task

    with DAG("report", schedule=None):

        @task
        def count(ti=None):
            ti.xcom_push(key="rows", value=12)

        @task
        def report(ti=None):
            print(ti.xcom_pull(key="rows"))

        count() >> report()
    ```

    ```python right
    from airflow.sdk import DAG, task

    with DAG("report", schedule=None):

        @task
        def count(ti=None):
            ti.xcom_push(key="rows", value=12)

        @task
        def report(ti=None):
            print(ti.xcom_pull(task_ids="count", key="rows"))

        count() >> report()
    ```
    """
    for task in dag.tasks.values():
        for pull in pulls_of(task, dag):
            if pull.task_ids != () or pull.key is None or pull.in_callback:
                continue
            sources = _pushers(pull.key, dag)
            is_elsewhere = bool(sources) or pull.key == RETURN_KEY or never_pushes(task, pull.key)
            if is_elsewhere and task not in sources:
                source = repr(sources[0].task_id) if sources else "..."
                yield Problem(
                    pull.location,
                    f"Without `task_ids`, Airflow 3 looks for {pull.key!r} only in this task's "
                    "own XComs, so the pull gives None.",
                    f"Pass `task_ids={source}`.",
                    task.task_id,
                )


def _pushers(key: str, dag: Dag) -> list[Task]:
    return [
        task
        for task in dag.tasks.values()
        if key in (pushed_keys(task) or ())
        or any(fnmatchcase(key, push.key) for push in task.dataflow.outputs.pushes)
    ]
