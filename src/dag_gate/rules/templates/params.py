"""Params and the run's conf."""

from collections.abc import Collection, Iterator, Sequence

from dag_gate.model.dags import Dag, Project, Task
from dag_gate.model.findings import Problem, Severity
from dag_gate.model.templates import Runs
from dag_gate.names import Names
from dag_gate.rules.registry import rule
from dag_gate.rules.templates.facts import (
    each,
    may_be_left_out,
    outcome,
    reads,
    reads_by_task,
    unguarded,
)
from dag_gate.spelling import closest, did_you_mean


@rule("param-undeclared", Severity.ERROR)
def param_undeclared(project: Project) -> Iterator[Problem]:
    """A template or a task's code reads a param that neither the DAG nor the task declares.

    A scheduled run has only the declared params, so it fails. A run that is started by hand may get
    more through its conf; there the rule speaks only if the name resembles a declared param
    that nothing reads, or if another DAG triggers the run without it.

    ```python wrong
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG

    with DAG("example", schedule="@daily", params={"width": 320}):
        BashOperator(task_id="export", bash_command="echo {{ params.quality }}")
    ```

    ```python right
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG

    with DAG("example", schedule="@daily", params={"width": 320}):
        BashOperator(task_id="export", bash_command="echo {{ params.width }}")
    ```
    """
    tasks = (task for dag in project.dags for task in dag.tasks.values())
    triggers = [trigger for task in tasks for trigger in task.control.triggers]
    for dag in project.dags:
        confs = [it.conf for it in triggers if it.dag_id in (dag.dag_id, None)]
        yield from _undeclared(dag, confs)


def _undeclared(dag: Dag, confs: Sequence[Collection[str] | None]) -> Iterator[Problem]:
    by_hand = dag.templates.runs is Runs.MANUAL
    every = list(reads_by_task(dag, "param"))
    missing = [(read, task) for read, task in every if _lacks(dag, task, read.key)]
    for read, task_id in unguarded(missing):
        own = dag.tasks[task_id].templates.params if task_id else None
        declared = {*dag.templates.params, *(own or ())}
        unread = declared - {it.key for it, _ in every}
        is_typo = bool(Names(unread).meant_by(read.key))
        # Code that can do without the param is only wrong if it misspells one.
        is_wrong = is_typo or read.if_missing == "raises"
        if by_hand:
            is_supplied = any(conf is None or read.key in conf for conf in confs)
            is_wrong &= not is_supplied and bool(confs or closest(read.key, unread))
        if is_wrong:
            when = "unless a run's conf has it" if by_hand else "in every scheduled run"
            message = f"The param `{read.key}` is not declared, so {outcome(read, task_id)} {when}."
            fix = did_you_mean(read.key, declared, "Add it, with a default, to the DAG's `params`.")
            yield Problem(read.location, message, fix, task_id, dag.dag_id)


def _lacks(dag: Dag, task: Task | None, param: str) -> bool:
    own = task.templates.params if task else ()
    return own is not None and param not in (*dag.templates.params, *own)


@rule("param-default-invalid", Severity.ERROR)
def param_default_invalid(dag: Dag) -> Iterator[Problem]:
    """A param's default does not pass the param's own schema.

    At import, Airflow checks only the params of a scheduled DAG itself. Those of a task, and of a
    DAG that is started by hand, are first checked when a run needs them.

    ```python wrong
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG, Param

    with DAG("example", params={"width": Param("320", type="integer")}):
        BashOperator(task_id="export", bash_command="echo {{ params.width }}")
    ```

    ```python right
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG, Param

    with DAG("example", params={"width": Param(320, type="integer")}):
        BashOperator(task_id="export", bash_command="echo {{ params.width }}")
    ```
    """
    by_hand = dag.templates.runs is Runs.MANUAL
    of_dag = [(param, None) for param in dag.templates.invalid_params]
    for param, task_id in [*of_dag, *each(dag, lambda facts: facts.invalid_params)]:
        if not (by_hand and param.is_blank):
            yield Problem(
                param.location,
                f"Airflow rejects the default of the param `{param.name}` ({param.error}), "
                "so a run that does not replace it fails.",
                "Give the param a default that fits its schema, or correct the schema.",
                task_id,
            )


@rule("conf-on-scheduled-run", Severity.ERROR)
def conf_on_scheduled_run(dag: Dag) -> Iterator[Problem]:
    """A task of a scheduled DAG needs a key of `dag_run.conf`.

    Only a run that is triggered by hand or by another DAG has a conf. The task works when it is
    tried that way, and fails in every run that the scheduler starts.

    ```python wrong
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG

    with DAG("example", schedule="@daily"):
        BashOperator(task_id="export", bash_command="echo {{ dag_run.conf['region'] }}")
    ```

    ```python right
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG

    with DAG("example", schedule="@daily", params={"region": "north"}):
        BashOperator(task_id="export", bash_command="echo {{ params.region }}")
    ```
    """
    if dag.templates.runs is Runs.MANUAL:
        return
    for read, task_id in reads(dag, "conf"):
        if read.if_missing == "raises" and not may_be_left_out(dag, task_id):
            message = f"A scheduled run has an empty conf, so reading `{read.key}` from it fails."
            fix = f"Declare a param `{read.key}` with a default and read that. A conf overrides it."
            yield Problem(read.location, message, fix, task_id)
