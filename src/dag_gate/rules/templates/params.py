"""Params and the run's conf."""

from collections.abc import Iterator
from functools import partial

from dag_gate.model.dags import Dag, Project, Task
from dag_gate.model.dataflow import Read
from dag_gate.model.findings import Problem, Severity
from dag_gate.model.templates import Runs
from dag_gate.names import Names
from dag_gate.rules.registry import rule
from dag_gate.rules.templates.facts import (
    each,
    may_be_left_out,
    outcome,
    reads,
)
from dag_gate.spelling import did_you_mean


@rule("param-undeclared", Severity.ERROR)
def param_undeclared(project: Project) -> Iterator[Problem]:
    """A template or a task's code reads a param that neither the DAG nor the task declares.

    A scheduled run has only the declared params, so it fails. A run that is started by hand may get
    more through its conf; there the rule speaks only if the DAG declares other params, or is
    triggered without this one by another DAG.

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
        by_hand = dag.templates.runs is Runs.MANUAL
        for read, task_id in reads(dag, partial(_undeclared, dag)):
            task = dag.tasks[task_id]
            declared = (*dag.templates.params, *(task.templates.params or ()))
            is_supplied = any(conf is None or read.key in conf for conf in confs)
            if by_hand and (is_supplied or not (declared or confs)):
                continue
            # Code that can do without the param is only wrong if it misspells one.
            typo = Names(declared).meant_by(read.key)
            if read.if_missing == "raises" or (typo and typo[0] not in _params_read(dag)):
                when = "unless a run's conf has it" if by_hand else "in every scheduled run"
                message = f"The param `{read.key}` is not declared, so {outcome(read)} {when}."
                fix = did_you_mean(
                    read.key, declared, "Add it, with a default, to the DAG's `params`."
                )
                yield Problem(read.location, message, fix, task_id, dag.dag_id)


def _undeclared(dag: Dag, task: Task) -> list[Read]:
    if task.templates.params is None:
        return []
    declared = {*dag.templates.params, *task.templates.params}
    return [read for read in _param_reads(task) if read.key not in declared]


def _param_reads(task: Task) -> tuple[Read, ...]:
    return (*task.templates.param_reads, *task.dataflow.param_reads)


def _params_read(dag: Dag) -> set[str]:
    return {read.key for task in dag.tasks.values() for read in _param_reads(task)}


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
    for read, task_id in reads(dag, lambda it: (*it.templates.conf_reads, *it.dataflow.conf_reads)):
        if read.if_missing == "raises" and not may_be_left_out(dag, dag.tasks[task_id]):
            message = f"A scheduled run has an empty conf, so reading `{read.key}` from it fails."
            fix = f"Declare a param `{read.key}` with a default and read that. A conf overrides it."
            yield Problem(read.location, message, fix, task_id)
