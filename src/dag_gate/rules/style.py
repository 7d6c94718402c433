"""House style. These rules run only when `select` names them."""

import re
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase

from dag_gate.errors import UsageError
from dag_gate.model.dags import Dag, Task
from dag_gate.model.findings import Problem, Severity
from dag_gate.rules.registry import rule

_SNAKE_CASE = r"[a-z][a-z0-9_]*"


@rule("missing-owner", Severity.WARNING, opt_in=True)
def missing_owner(dag: Dag, *, allowed: Sequence[str] = ()) -> Iterator[Problem]:
    """A task has no owner, or one that is not among the option `allowed` (names or globs).

    ```python wrong
    from airflow.sdk import DAG, task

    with DAG("orders"):
        task.bash(lambda: "load-orders", task_id="load")()
    ```

    ```python right
    from airflow.sdk import DAG, task

    with DAG("orders", default_args={"owner": "sales"}):
        task.bash(lambda: "load-orders", task_id="load")()
    ```
    """

    def lacks_owner(task: Task) -> bool:
        owner = task.control.owner.strip()
        return not _matches(owner, allowed) if allowed else owner.lower() in ("", "airflow")

    choice = f" to one of {', '.join(allowed)}" if allowed else ""
    yield from _tasks_that(dag, lacks_owner, "no accepted owner", "owner", choice)


@rule("missing-retries", Severity.WARNING, opt_in=True)
def missing_retries(dag: Dag, *, minimum: int = 1) -> Iterator[Problem]:
    """A task has fewer retries than the option `minimum`.

    ```python wrong
    from airflow.sdk import DAG, task

    with DAG("orders"):
        task.bash(lambda: "load-orders", task_id="load")()
    ```

    ```python right
    from airflow.sdk import DAG, task

    with DAG("orders", default_args={"retries": 2}):
        task.bash(lambda: "load-orders", task_id="load")()
    ```
    """
    yield from _tasks_that(
        dag,
        lambda task: task.control.retries < minimum,
        "too few retries",
        "retries",
        f" to {minimum} or more",
    )


@rule("missing-timeout", Severity.WARNING, opt_in=True)
def missing_timeout(dag: Dag) -> Iterator[Problem]:
    """A task can run for ever: it has no `execution_timeout`, and its DAG no `dagrun_timeout`.

    A sensor's own `timeout` counts too.

    ```python wrong
    from airflow.sdk import DAG, task

    with DAG("orders"):
        task.bash(lambda: "load-orders", task_id="load")()
    ```

    ```python right
    from datetime import timedelta

    from airflow.sdk import DAG, task

    with DAG("orders", default_args={"execution_timeout": timedelta(hours=1)}):
        task.bash(lambda: "load-orders", task_id="load")()
    ```
    """

    def is_unlimited(task: Task) -> bool:
        sensor = task.control.sensor
        return not (task.control.execution_timeout or (sensor and "timeout" in sensor.given))

    if not dag.control.dagrun_timeout:
        yield from _tasks_that(dag, is_unlimited, "no time limit", "execution_timeout")


@rule("missing-tags", Severity.WARNING, opt_in=True)
def missing_tags(dag: Dag, *, one_of: Sequence[str] = ("*",)) -> Iterator[Problem]:
    """A DAG has no tag, or none that is among the option `one-of` (names or globs).

    ```python wrong
    from airflow.sdk import DAG, task

    with DAG("orders"):
        task.bash(lambda: "load-orders", task_id="load")()
    ```

    ```python right
    from airflow.sdk import DAG, task

    with DAG("orders", tags=["sales"]):
        task.bash(lambda: "load-orders", task_id="load")()
    ```
    """
    if not any(_matches(tag, one_of) for tag in dag.control.tags):
        choice = "" if "*" in one_of else f", with one of {', '.join(one_of)}"
        message = "The DAG has none of the required tags." if choice else "The DAG has no tags."
        yield Problem(dag.location_of("tags"), message, f"Pass tags=[...]{choice}.")


@rule("missing-docs", Severity.WARNING, opt_in=True)
def missing_docs(dag: Dag) -> Iterator[Problem]:
    """A DAG has neither `doc_md` nor a `description`. A `@dag` function's docstring counts.

    ```python wrong
    from airflow.sdk import DAG, task

    with DAG("orders"):
        task.bash(lambda: "load-orders", task_id="load")()
    ```

    ```python right
    from airflow.sdk import DAG, task

    with DAG("orders", doc_md="Loads the day's orders."):
        task.bash(lambda: "load-orders", task_id="load")()
    ```
    """
    if not dag.control.has_docs:
        yield Problem(dag.location, "The DAG has no documentation.", "Pass doc_md or description.")


@rule("naming-convention", Severity.WARNING, opt_in=True)
def naming_convention(
    dag: Dag, *, dag_id: str = _SNAKE_CASE, task_id: str = _SNAKE_CASE
) -> Iterator[Problem]:
    """An id does not match the regular expression in the option `dag-id` or `task-id`.

    Both are snake case by default. A task's id is taken without its groups.

    ```python wrong
    from airflow.sdk import DAG, task

    with DAG("LoadOrders"):
        task.bash(lambda: "load-orders", task_id="load")()
    ```

    ```python right
    from airflow.sdk import DAG, task

    with DAG("load_orders"):
        task.bash(lambda: "load-orders", task_id="load")()
    ```
    """
    try:
        dag_pattern, task_pattern = re.compile(dag_id), re.compile(task_id)
    except re.error as error:
        raise UsageError(
            f"[tool.dag-gate.rule-options.naming-convention]: {error.pattern!r} is not a regular "
            f"expression: {error}."
        ) from error
    if not dag_pattern.fullmatch(dag.dag_id):
        message = f"The DAG id {dag.dag_id!r} breaks the naming convention."
        yield Problem(dag.location_of("dag_id"), message, f"Make it match {dag_id}.")
    for key, task in dag.tasks.items():
        if not task_pattern.fullmatch(key.removeprefix(f"{task.group}.")):
            message = f"The task id {key!r} breaks the naming convention."
            yield Problem(task.location_of("task_id"), message, f"Make it match {task_id}.", key)


@rule("banned-operator", Severity.WARNING, opt_in=True)
def banned_operator(dag: Dag, *, operators: Sequence[str] = ()) -> Iterator[Problem]:
    """A task uses an operator that is listed in the option `operators`, or a subclass of one.

    Each entry is a class name, a qualified name or a decorator such as `@task.bash`, or a glob.

    ```toml wrong pyproject.toml
    [tool.dag-gate.rule-options.banned-operator]
    operators = ["BashOperator"]
    ```

    ```python wrong
    from airflow.sdk import DAG, task

    with DAG("orders"):
        task.bash(lambda: "echo loading", task_id="load")()
    ```

    ```toml right pyproject.toml
    [tool.dag-gate.rule-options.banned-operator]
    operators = ["BashOperator"]
    ```

    ```python right
    from airflow.sdk import DAG, task

    with DAG("orders"):
        task(lambda: print("loading"), task_id="load")()
    ```
    """
    for task_id, task in dag.tasks.items():
        names = (
            task.operator,
            *task.ancestry,
            *(name.rpartition(".")[2] for name in task.ancestry),
        )
        if banned := next((name for name in names if _matches(name, operators)), None):
            message = f"{task_id!r} uses {banned}, which this project has banned."
            yield Problem(task.location, message, "Use another operator.", task_id)


def _matches(name: str, patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)


def _tasks_that(
    dag: Dag, offends: Callable[[Task], bool], fault: str, setting: str, choice: str = ""
) -> Iterator[Problem]:
    """Report the DAG once if all the tasks that do work offend, and else each that does."""
    tasks = [task for task in dag.tasks.values() if not task.is_a("EmptyOperator")]
    offenders = list(filter(offends, tasks))
    if offenders and len(offenders) == len(tasks):
        fix = f"Set {setting}{choice} in default_args."
        yield Problem(dag.location_of("default_args"), f"The DAG's tasks have {fault}.", fix)
        return
    for task in offenders:
        message = f"{task.task_id!r} has {fault}."
        yield Problem(task.location_of(setting), message, f"Set {setting}{choice}.", task.task_id)
