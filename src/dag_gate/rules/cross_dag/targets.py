"""Sensors and triggers that name something that does not exist."""

from collections import defaultdict
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import PurePath

from dag_gate.config import Config
from dag_gate.model.control import ExternalTasks
from dag_gate.model.dags import Dag, Project, Task
from dag_gate.model.findings import Problem, Severity
from dag_gate.names import Names, words
from dag_gate.rules.cross_dag.links import Links
from dag_gate.rules.registry import rule
from dag_gate.spelling import did_you_mean


@rule("cross-dag-unknown-target", Severity.ERROR)
def cross_dag_unknown_target(project: Project, config: Config) -> Iterator[Problem]:
    """A trigger or a sensor names a DAG, task or group that does not exist.

    The trigger fails, and the sensor waits until it times out. A DAG may live in another
    repository, so an unknown DAG id is only reported when it is a slip of a known id, or the file,
    function or display name of a known DAG. List such a DAG under `external-dags` if it is real.

    ```python wrong
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
    from airflow.sdk import DAG

    with DAG("shipping_labels"):
        EmptyOperator(task_id="print")

    with DAG("picking", schedule="@daily"):
        TriggerDagRunOperator(task_id="start_labels", trigger_dag_id="shipping_label")
    ```

    ```python right
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
    from airflow.sdk import DAG

    with DAG("shipping_labels"):
        EmptyOperator(task_id="print")

    with DAG("picking", schedule="@daily"):
        TriggerDagRunOperator(task_id="start_labels", trigger_dag_id="shipping_labels")
    ```
    """
    links = Links(project)
    yield from _unknown_dags(project, links, config)
    for dag, task in links.tasks():
        for external in task.control.externals:
            if target := links.dags.get(external.dag_id):
                for argument, mistake, fix in _unknown_parts(external, target, links):
                    argument = argument if argument in task.argument_locations else f"{argument}s"
                    message = f"{mistake}, so {_effect(task)}."
                    problem = Problem(task.location_of(argument), message, fix, task.task_id)
                    yield links.between(dag.dag_id, [target.dag_id], problem)


def _unknown_dags(project: Project, links: Links, config: Config) -> Iterator[Problem]:
    triggered = {target.dag_id for *_, target in links.triggers()}
    by_hand = {key for key, dag in links.dags.items() if dag.control.started_by == "hand"}
    names = Names(links.dags, unclaimed=by_hand - triggered)
    nicknames = {name: key for key, dag in links.dags.items() for name in dag.control.nicknames}
    for file in project.files:
        if len(file.dags) == 1:
            nicknames[PurePath(file.path).stem] = file.dags[0].dag_id
    broken = {PurePath(file.path).stem for file in project.files if not file.loaded}
    owners: dict[str, list[str]] = defaultdict(list)
    for dag, task in links.tasks():
        owners[task.task_id].append(dag.dag_id)
    for dag, task in links.tasks():
        named = {trigger.dag_id: "trigger_dag_id" for trigger in task.control.triggers}
        named |= {external.dag_id: "external_dag_id" for external in task.control.externals}
        for dag_id, argument in named.items():
            if not dag_id or dag_id in links.dags or dag_id in broken:
                continue
            if any(fnmatchcase(dag_id, pattern) for pattern in config.external_dags):
                continue
            candidates = [nicknames.get(dag_id.removesuffix(".py")), *names.meant_by(dag_id)]
            candidates += _renamed(dag_id, task, owners)
            if meant := next((key for key in candidates if key and key != dag.dag_id), None):
                problem = Problem(
                    task.location_of(argument),
                    f"There is no DAG {dag_id!r}, so {_effect(task)}.",
                    f"Did you mean {meant!r}? If {dag_id!r} lives elsewhere, list it under "
                    "external-dags in [tool.dag-gate].",
                    task.task_id,
                )
                yield links.between(dag.dag_id, [meant], problem)


def _renamed(dag_id: str, task: Task, owners: dict[str, list[str]]) -> Iterator[str]:
    """Yield the one DAG that has the awaited task, if its id has a word more or a word less."""
    for external in task.control.externals:
        for task_id in external.task_ids or ():
            is_telling = len(owners[task_id]) == 1 and len(words(task_id)) > 1
            if is_telling and len(set(words(dag_id)) ^ set(words(owners[task_id][0]))) == 1:
                yield owners[task_id][0]


def _unknown_parts(
    external: ExternalTasks, target: Dag, links: Links
) -> Iterator[tuple[str, str, str]]:
    """Yield the argument, the mistake and the fix for each task or group that a DAG lacks."""
    groups = links.groups(target)
    if external.ids_are_text:
        mistake = "external_task_ids is one string, and each of its letters is taken for a task"
        yield "external_task_ids", mistake, "Use external_task_id, or pass a list."
        return
    for task_id in external.task_ids or ():
        if task_id in target.tasks:
            continue
        if task_id in groups:
            fix = "That is a task group: pass it as external_task_group_id."
        elif full := next((key for key in target.tasks if key.endswith(f".{task_id}")), None):
            fix = f"A task's id includes its group: use {full!r}."
        else:
            fix = did_you_mean(task_id, target.tasks, otherwise="Name one of that DAG's tasks.")
        yield "external_task_id", f"The DAG {target.dag_id!r} has no task {task_id!r}", fix
    if (group_id := external.group_id) and group_id not in groups:
        fix = did_you_mean(group_id, groups, otherwise="Name one of that DAG's groups.")
        if group_id in target.tasks:
            fix = "That is a task: pass it as external_task_id."
        yield "external_task_group_id", f"The DAG {target.dag_id!r} has no group {group_id!r}", fix


def _effect(task: Task) -> str:
    if task.control.triggers:
        return f"{task.task_id!r} fails in every run"
    if task.control.sensor:
        return f"{task.task_id!r} never succeeds"
    return f"clearing {task.task_id!r} clears nothing there"
