"""Callables whose answer steers the run: branches, short circuits, sensors and `@task.bash`."""

from collections.abc import Iterator
from fnmatch import fnmatchcase

from dag_gate.model.dags import Dag, Task
from dag_gate.model.dataflow import Branching, Choice, Sight
from dag_gate.model.findings import Problem, Severity
from dag_gate.rules.dataflow.links import id_advice
from dag_gate.rules.registry import rule

_RUNS_AFTER_SKIPS = {"all_done", "all_skipped", "always", "none_failed"}
_WITHOUT_VERDICT = {
    "ShortCircuitOperator": ("everything downstream is always skipped", "True to go on"),
    "BaseSensorOperator": ("the sensor waits until it times out", "True when the wait is over"),
    "BaseBranchOperator": ("every option is always skipped", "the id of the task to follow"),
    "_BashDecoratedOperator": ("the task fails for want of a command", "the command"),
}


@rule("branch-unknown-target", Severity.ERROR)
def branch_unknown_target(dag: Dag) -> Iterator[Problem]:
    """A branch chooses something that is not a task or a group directly downstream of it.

    For an id that does not exist, Airflow fails the branch. For a task that is elsewhere in the
    DAG, it skips all the options and the run stays green.

    ```python wrong
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG, task

    with DAG("reindex", schedule=None):

        @task.branch
        def choose():
            return "full_reindex"

        choose() >> BashOperator(task_id="full_rebuild", bash_command="echo rebuilding")
    ```

    ```python right
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG, task

    with DAG("reindex", schedule=None):

        @task.branch
        def choose():
            return "full_rebuild"

        choose() >> BashOperator(task_id="full_rebuild", bash_command="echo rebuilding")
    ```
    """
    for task in dag.tasks.values():
        if (branching := task.dataflow.branching) is None:
            continue
        members = _members(dag)
        options = [it for it, ids in members.items() if not ids.isdisjoint(task.downstream)]
        for choice in branching.patterns:
            if message := _why_wrong(choice, task, branching, members, dag):
                otherwise = "Nothing follows the branch yet."
                if task.downstream:
                    otherwise = f"Its options are: {', '.join(task.downstream)}."
                fix = f"Add `{task.task_id} >> {choice.value}`. {otherwise}"
                if choice.value not in members:
                    fix = id_advice(choice.value, options, otherwise)
                yield Problem(choice.location, message, fix, task.task_id)
        for output in task.dataflow.outputs.reachable:
            types = sorted({shape.type for shape in output.shapes})
            if types and all(it in ("bool", "int") or it.endswith("Operator") for it in types):
                message = f"The branch returns a value of type {types[0]}, so it fails."
                fix = "Return the id of the task to follow, as a string."
                yield Problem(output.location, message, fix, task.task_id)


def _members(dag: Dag) -> dict[str, set[str]]:
    """Return the tasks that each id stands for: itself, or all those in its group."""
    parents = {group.group_id: group.parent for group in dag.groups}
    members: dict[str, set[str]] = {group_id: set() for group_id in parents}
    for task in dag.tasks.values():
        members[task.task_id] = {task.task_id}
        group = task.group
        while group is not None:
            members[group].add(task.task_id)
            group = parents[group]
    return members


def _why_wrong(
    choice: Choice, branch: Task, branching: Branching, members: dict[str, set[str]], dag: Dag
) -> str | None:
    if not any(fnmatchcase(known, choice.value) for known in members):
        return (
            f"There is no task or group {choice.value!r}, so the branch fails when it chooses it."
        )
    chosen = members.get(choice.value)
    if not chosen or not chosen.isdisjoint(branch.downstream):
        return None
    if _is_left_to_a_twin(chosen, branch, branching, dag):
        return None
    companions = {it.value for outcome in branching.outcomes if choice in outcome for it in outcome}
    followed = {it for name in companions for it in members.get(name, ())} & {*branch.downstream}
    for task_id in chosen:
        before = dag.ancestors(task_id)
        is_past_options = (
            branch.task_id in before and dag.tasks[task_id].trigger_rule in _RUNS_AFTER_SKIPS
        )
        if is_past_options or before & followed or dag.descendants(task_id) & {*branch.downstream}:
            return None
    return (
        f"{choice.value!r} is not directly downstream of the branch, "
        "so choosing it only skips the tasks that are."
    )


def _is_left_to_a_twin(chosen: set[str], branch: Task, branching: Branching, dag: Dag) -> bool:
    """Tell whether several branches share one function, and each guards some of its answers."""
    guards_its_own = any(choice.value in branch.downstream for choice in branching.patterns)
    before = (dag.tasks[up] for task_id in chosen for up in dag.tasks[task_id].upstream)
    return guards_its_own and any(task.dataflow.branching == branching for task in before)


@rule("callable-returns-nothing", Severity.ERROR)
def callable_returns_nothing(dag: Dag) -> Iterator[Problem]:
    """A branch, short circuit, sensor or `@task.bash` function lacks its `return`.

    Airflow takes None for "no": it skips everything downstream, or waits until the timeout.

    ```python wrong
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG, task

    with DAG("gate", schedule=None):

        @task.short_circuit
        def has_files():
            files = ["a.csv"]
            print(len(files) > 0)

        has_files() >> BashOperator(task_id="load", bash_command="echo loading")
    ```

    ```python right
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG, task

    with DAG("gate", schedule=None):

        @task.short_circuit
        def has_files():
            files = ["a.csv"]
            return len(files) > 0

        has_files() >> BashOperator(task_id="load", bash_command="echo loading")
    ```
    """
    for task in dag.tasks.values():
        kind = next((name for name in _WITHOUT_VERDICT if task.is_a(name)), None)
        for seen in task.dataflow.sighted(Sight.NO_VERDICT):
            has_effect = task.downstream or task.is_a("BaseSensorOperator", "BashOperator")
            if kind and has_effect and seen.subject != "execute":
                outcome, answer = _WITHOUT_VERDICT[kind]
                message = f"{seen.subject}() never returns a true value, so {outcome}."
                yield Problem(seen.location, message, f"Return {answer}.", task.task_id)
