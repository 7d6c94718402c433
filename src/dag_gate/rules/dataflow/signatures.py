"""Functions that cannot be called the way they will be."""

from collections.abc import Iterator

from dag_gate.model.airflow2 import REMOVED_CONTEXT_KEYS
from dag_gate.model.dags import Dag, Task
from dag_gate.model.dataflow import Sight
from dag_gate.model.findings import Problem, Severity
from dag_gate.rules.dataflow.sightings import sighted
from dag_gate.rules.registry import rule
from dag_gate.spelling import closest


@rule("callable-signature-mismatch", Severity.ERROR)
def callable_signature_mismatch(dag: Dag) -> Iterator[Problem]:
    """A callable, or an operator's `execute`, does not fit the arguments that Airflow gives it.

    Airflow fills parameters from `op_args`, `op_kwargs` and the context, and silently drops the
    keywords that the function does not name. A parameter that is left over fails every run.

    ```python wrong
    from airflow.providers.standard.operators.python import PythonOperator
    from airflow.sdk import DAG


    def snapshot(table):
        print(table)


    with DAG("crm", schedule=None):
        PythonOperator(task_id="copy", python_callable=snapshot, op_kwargs={"name": "contacts"})
    ```

    ```python right
    from airflow.providers.standard.operators.python import PythonOperator
    from airflow.sdk import DAG


    def snapshot(table):
        print(table)


    with DAG("crm", schedule=None):
        PythonOperator(task_id="copy", python_callable=snapshot, op_kwargs={"table": "contacts"})
    ```
    """
    for task in dag.tasks.values():
        yield from list(_stray_keys(task, dag)) or _unfilled(task)
    for task_id, seen in sighted(dag, Sight.RESERVED_PARAMETER):
        message = (
            f"{seen.detail}() gets {seen.subject!r} by position and again by name, from the "
            "context or `op_kwargs`, so the task fails with a ValueError."
        )
        yield Problem(seen.location, message, "Rename the parameter, or pass it by name.", task_id)
    for task_id, seen in sighted(dag, Sight.UNFIT_ENTRY):
        message = f"Airflow cannot call {seen.subject}(): {seen.detail}. The task fails every time."
        is_method = seen.subject.endswith((".execute", ".poke", ".choose_branch", "_execute"))
        fix = "Give it a `context` parameter." if is_method else "Pass what the function takes."
        yield Problem(seen.location, message, fix, task_id)
    for task_id, seen in sighted(dag, Sight.NOT_CALLABLE):
        message = f"`python_callable` is a {seen.subject} and no function, so the task fails."
        fix = "Pass the function without calling it, and its arguments in `op_kwargs`."
        yield Problem(seen.location, message, fix, task_id)
    for task_id, seen in sighted(dag, Sight.NO_METHOD):
        message = f"{seen.detail} does not define `{seen.subject}`, so the task fails every time."
        yield Problem(seen.location, message, f"Define `{seen.subject}(self, context)`.", task_id)
    for task_id, seen in sighted(dag, Sight.UNKNOWN_CONTEXT_KEY):
        if seen.subject not in REMOVED_CONTEXT_KEYS:
            message = (
                f"Neither the context nor `op_kwargs` has the key {seen.subject!r}, "
                "so this fails with a KeyError."
            )
            fix = f"Did you mean {seen.detail!r}?" if seen.detail else "Pass it in `op_kwargs`."
            yield Problem(seen.location, message, fix, task_id)


def _stray_keys(task: Task, dag: Dag) -> Iterator[Problem]:
    if not task.is_mapped:
        return
    strays = {seen.location: seen.subject for seen in task.dataflow.sighted(Sight.STRAY_KEY)}
    for expansion in dag.dataflow.expansions:
        producer = dag.tasks.get(expansion.task_id)
        if producer and expansion.mapped_id == task.task_id and expansion.accepted_keys is not None:
            strays |= {
                output.location: key
                for output in producer.dataflow.outputs.reachable
                for shape in output.shapes
                for key in shape.element_keys
                if key not in expansion.accepted_keys
            }
    for location, key in strays.items():
        message = (
            f"`expand_kwargs` gives {task.task_id!r} the key {key!r}, which is none of its "
            "parameters, so the task fails with a TypeError."
        )
        yield Problem(location, message, "Rename the key, or leave it out.", task.task_id)


def _unfilled(task: Task) -> Iterator[Problem]:
    facts = task.dataflow
    unused = {seen.subject: seen for seen in facts.sighted(Sight.UNUSED_ARGUMENT)}
    missing = facts.sighted(Sight.MISSING_PARAMETER)
    for seen in [it for it in missing if it.subject not in REMOVED_CONTEXT_KEYS][:1]:
        name, location = seen.subject, task.location_of("op_kwargs")
        if stray := closest(name, unused) or next(iter(unused), None):
            fix = f"Rename the key {stray!r} to {name!r}."
        elif name in ("context", "kwargs"):
            location, fix = seen.location, f"Write `**{name}` to receive the context."
        else:
            fix = f"Pass {name!r} to the task, or give the parameter a default."
        message = f"Nothing fills the parameter {name!r} of {seen.detail}(), so the task fails."
        yield Problem(location, message, fix, task.task_id)
    defaults = [seen.subject for seen in facts.sighted(Sight.DEFAULT_USED)]
    for key, seen in unused.items():
        if not missing and (meant := closest(key, defaults)):
            message = (
                f"{seen.detail}() has no parameter {key!r}, so Airflow drops the argument "
                f"and {meant!r} keeps its default."
            )
            yield Problem(seen.location, message, f"Rename the key to {meant!r}.", task.task_id)


@rule("call-cannot-work", Severity.ERROR)
def call_cannot_work(dag: Dag) -> Iterator[Problem]:
    """Code in a task calls one of Airflow's or the project's functions with the wrong arguments.

    The call raises a TypeError as soon as it is reached. Typical are `xcom_pull(task_id=...)` and
    `Variable.get(default_var=...)`, whose keyword is `default` in `airflow.sdk`.

    ```python wrong
    from airflow.sdk import DAG, Variable, task

    with DAG("regions", schedule=None):

        @task
        def region():
            return Variable.get("region", default_var="eu")

        region()
    ```

    ```python right
    from airflow.sdk import DAG, Variable, task

    with DAG("regions", schedule=None):

        @task
        def region():
            return Variable.get("region", default="eu")

        region()
    ```
    """
    for task_id, seen in sighted(dag, Sight.UNFIT_CALL):
        message = f"This call of {seen.subject}() fails with a TypeError: {seen.detail}."
        yield Problem(seen.location, message, "Pass the arguments that it takes.", task_id)


@rule("callback-cannot-run", Severity.ERROR)
def callback_cannot_run(dag: Dag) -> Iterator[Problem]:
    """A callback does not take the context, or is called where it should be passed.

    Airflow calls a callback with one argument and only logs its errors, so nobody notices that the
    alert never goes out.

    ```python wrong
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG


    def alert():
        print("the load failed")


    with DAG("load", schedule=None):
        BashOperator(task_id="load", bash_command="echo load", on_failure_callback=alert)
    ```

    ```python right
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG


    def alert(context):
        print("the load failed")


    with DAG("load", schedule=None):
        BashOperator(task_id="load", bash_command="echo load", on_failure_callback=alert)
    ```
    """
    for task_id, seen in sighted(dag, Sight.UNFIT_CALLBACK):
        message = f"Airflow cannot call `{seen.subject}` with the context: {seen.detail}."
        fix = "Pass a function whose only required parameter is the context."
        yield Problem(seen.location, f"{message} The callback never runs.", fix, task_id)
    for task_id, seen in sighted(dag, Sight.CALLED_CALLBACK):
        message = f"{seen.detail}() runs at every parse, and `{seen.subject}` is set to None."
        fix = f"Pass `{seen.detail}` itself, or a `functools.partial` of it."
        yield Problem(seen.location, message, fix, task_id)
