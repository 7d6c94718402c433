"""Tasks that branches and short circuits skip by accident."""

from collections.abc import Iterator

from dag_gate.model.dags import Dag, Task
from dag_gate.model.findings import Problem, Severity
from dag_gate.rules.graph.choices import Choices, choices_of
from dag_gate.rules.graph.flow import (
    RUNS,
    bits,
    can_skip,
    inherit,
    intersection,
    reaction,
    spread_skips,
    union,
)
from dag_gate.rules.registry import rule


@rule("branch-join-skipped", Severity.ERROR)
def branch_join_skipped(dag: Dag) -> Iterator[Problem]:
    """A task that joins the paths of a branch is skipped, while the run stays green.

    A branch skips the paths that it does not choose, and the default trigger rule passes a skip
    on. The same befalls a task that the branch chooses, if it also follows another option.

    ```python wrong
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.sdk import DAG, task

    with DAG("rates", params={"backup": False}):

        @task.branch
        def pick(params):
            return "backup" if params["backup"] else "main"

        publish = EmptyOperator(task_id="publish")
        pick() >> [EmptyOperator(task_id="main"), EmptyOperator(task_id="backup")] >> publish
    ```

    ```python right
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.sdk import DAG, task

    with DAG("rates", params={"backup": False}):

        @task.branch
        def pick(params):
            return "backup" if params["backup"] else "main"

        publish = EmptyOperator(task_id="publish", trigger_rule="none_failed_min_one_success")
        pick() >> [EmptyOperator(task_id="main"), EmptyOperator(task_id="backup")] >> publish
    ```
    """
    if not (choices := choices_of(dag)):
        return
    never = {task_id: choices.covered(ways) for task_id, ways in choices.skipped.items()}
    for task_id, task in dag.tasks.items():
        if union(never, task.upstream) or choices.covered(choices.passed_over[task_id]):
            continue
        if left_out := never[task_id] or _ends_every_path(dag, task, choices):
            when = f"whenever {choices.branch_of(left_out).task_id!r} leaves a path out"
        elif in_vain := choices.chosen[task_id] & choices.skipped[task_id]:
            when = f"even when {choices.branch_of(in_vain).task_id!r} chooses it"
        else:
            continue
        better = (
            "one_failed" if task.trigger_rule == "all_failed" else "none_failed_min_one_success"
        )
        yield Problem(
            task.location_of("trigger_rule"),
            f"{task_id!r} is skipped {when}: a path that was not chosen leads to it, and its "
            f"trigger rule {task.trigger_rule} passes the skip on.",
            f'Give it trigger_rule="{better}".',
            task_id,
        )


def _ends_every_path(dag: Dag, task: Task, choices: Choices) -> int:
    """Return a branch's bit if all its ways lead to the task alone, and some of them skip it."""
    is_only_exit = all(len(dag.tasks[up].downstream) == 1 for up in task.upstream)
    # The ways in which one path arrives, and another brings a skip.
    lost = choices.skipped[task.task_id] & ~intersection(choices.skipped, task.upstream)
    reached = choices.covered(choices.followed[task.task_id])
    return reached & choices.touched(lost) if is_only_exit else 0


@rule("branch-option-unreachable", Severity.WARNING)
def branch_option_unreachable(dag: Dag) -> Iterator[Problem]:
    """A task directly after a branch is in none of the branch's answers, so it never runs.

    A branch skips every task directly after it that it did not choose, whatever that task's
    trigger rule.

    ```python wrong
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.sdk import DAG, task

    with DAG("rates", params={"backup": False}):

        @task.branch
        def pick(params):
            return "backup" if params["backup"] else "main"

        pick() >> [EmptyOperator(task_id=name) for name in ("main", "backup", "audit")]
    ```

    ```python right
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.sdk import DAG, task

    with DAG("rates", params={"backup": False}):

        @task.branch
        def pick(params):
            return ["backup", "audit"] if params["backup"] else ["main", "audit"]

        pick() >> [EmptyOperator(task_id=name) for name in ("main", "backup", "audit")]
    ```
    """
    if not (choices := choices_of(dag)):
        return
    for task_id, ways in choices.passed_over.items():
        if covered := choices.covered(ways):
            branch = choices.branch_of(covered).task_id
            yield Problem(
                dag.tasks[task_id].location,
                f"{task_id!r} comes directly after the branch {branch!r}, which never chooses "
                "it, so it is skipped in every run.",
                f"Return {task_id!r} from the branch, or wire it to another task.",
                task_id,
            )


@rule("short-circuit-overrides-trigger-rule", Severity.WARNING)
def short_circuit_overrides_trigger_rule(dag: Dag) -> Iterator[Problem]:
    """A short circuit skips a task whose trigger rule was chosen to survive a skip.

    By default a short circuit skips everything after it, however far, and ignores trigger rules.
    Setting `ignore_downstream_trigger_rules` either way says which is meant.

    ```python wrong
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG, task

    with DAG("stock", params={"recount": False}):

        @task.short_circuit
        def is_due(params):
            return params["recount"]

        report = BashOperator(task_id="report", bash_command="report", trigger_rule="none_failed")
        is_due() >> BashOperator(task_id="recount", bash_command="recount") >> report
    ```

    ```python right
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG, task

    with DAG("stock", params={"recount": False}):

        @task.short_circuit(ignore_downstream_trigger_rules=False)
        def is_due(params):
            return params["recount"]

        report = BashOperator(task_id="report", bash_command="report", trigger_rule="none_failed")
        is_due() >> BashOperator(task_id="recount", bash_command="recount") >> report
    ```
    """
    circuits = [task for task in dag.tasks.values() if task.control.skips_all_below]
    if not circuits:
        return
    marks = bits(circuits)
    below = inherit(dag, marks)
    respectful = spread_skips(dag, {key: union(marks, t.upstream) for key, t in dag.tasks.items()})
    other_skips = inherit(
        dag, {key: key not in marks and can_skip(t) for key, t in dag.tasks.items()}
    )
    reported = 0
    for task_id, task in dag.tasks.items():
        is_marker = task.is_a("EmptyOperator") and not (task.downstream or task.control.outlets)
        if is_marker or task.is_teardown or reaction(task).one_skipped != RUNS:
            continue
        overriding = union(below, task.upstream) & union(respectful, task.upstream)
        overriding &= ~respectful[task_id] & ~reported
        if task.trigger_rule == "all_done" or len(task.upstream) > 1:
            # The rule may be for failures, or a habit at joins, unless some work before it did run.
            overriding &= ~intersection(below, task.upstream)
        if task.trigger_rule != "all_done" and union(other_skips, task.upstream):
            continue
        if overriding:
            circuit = circuits[overriding.bit_length() - 1]
            if task.trigger_rule == circuit.trigger_rule:
                continue  # A default for all tasks says nothing about this skip.
            reported |= marks[circuit.task_id]
            yield Problem(
                circuit.location,
                f"When {circuit.task_id!r} returns false it also skips {task_id!r}, in spite of "
                f"that task's trigger rule {task.trigger_rule}.",
                "Pass ignore_downstream_trigger_rules=False, or True if the skip is meant.",
                circuit.task_id,
            )
