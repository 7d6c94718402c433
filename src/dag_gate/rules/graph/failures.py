"""Failures that the run's state does not show."""

from collections.abc import Iterator

from dag_gate.model.dags import Dag, Task
from dag_gate.model.findings import Problem, Severity
from dag_gate.names import mentions
from dag_gate.rules.graph.flow import FAILS, FAILURE_HANDLERS, in_order, reaction
from dag_gate.rules.registry import rule

# These rules say that some upstream failures are expected.
_TOLERANT = ("one_success", "one_done", "all_done_min_one_success")
_FALLBACK = "fallback backup failover recover secondary alternat mirror cache"
_VERDICT = "watch check verif validat assert"
_OPTIONAL = "optional effort"
_TIDYING = "cleanup tidy tear delete remove drop. purge stop. terminate shut destroy unlock lock."
# These words also name real work, such as `clean_orders` or `close_books`.
_HOUSEKEEPING = (
    f"{_TIDYING} clean release close scale notif alert mail email slack teams page message log. "
    "end. finish final done complete"
)
_ALARM = f"{_HOUSEKEEPING} fail error report incident ticket roll"


@rule("failure-masked", Severity.ERROR)
def failure_masked(dag: Dag) -> Iterator[Problem]:
    """A task can fail and the run still ends green.

    A run's state is that of its last tasks. A clean-up or an alert that runs after a failure, and
    succeeds, makes the run a success: no DAG callback fires and DAGs that wait for it go ahead.

    ```python wrong
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG

    with DAG("training"):
        train = BashOperator(task_id="train", bash_command="train-model")
        train >> BashOperator(task_id="stop", bash_command="stop-cluster", trigger_rule="all_done")
    ```

    ```python right
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG

    with DAG("training"):
        train = BashOperator(task_id="train", bash_command="train-model")
        train >> BashOperator(task_id="stop", bash_command="stop-cluster").as_teardown()
    ```
    """
    absorbers = {key for key, task in dag.tasks.items() if _absorbs_failure(dag, task)}
    if not absorbers:
        return
    order = in_order(dag)
    leaves = {task.task_id for task in order if _decides_run(dag, task)}
    shown = _shown_failures(order, leaves, absorbers)
    epilogues = _epilogues(order, leaves) & absorbers
    has_strict_leaf = any(reaction(dag.tasks[leaf]).one_failed == FAILS for leaf in leaves)
    hidden: dict[str, str] = {}
    blamed: set[str] = set()
    for task in order:
        work = next((hidden[up] for up in task.upstream if up in hidden), None)
        if task.task_id not in shown:
            if _is_work(task):
                hidden[task.task_id] = task.task_id
            elif work:
                hidden[task.task_id] = work
        elif work and work not in blamed and task.task_id in epilogues:
            if task.is_a("EmptyOperator") and has_strict_leaf:
                continue  # The usual way to let a side path fail.
            blamed.add(work)
            yield _masked(task, work)


def _masked(task: Task, work: str) -> Problem:
    argument, cause = "trigger_rule", f"its trigger rule is {task.trigger_rule}"
    fix = "Mark it with .as_teardown(), or add a last task that follows the work directly."
    if task.is_teardown:
        argument, cause = "on_failure_fail_dagrun", "on_failure_fail_dagrun makes it count"
        fix = f"Add a last task that follows {work!r} directly, or drop on_failure_fail_dagrun."
    elif task.trigger_rule in FAILURE_HANDLERS:
        fix = "Make it raise an error at its end, or use on_failure_callback instead."
    return Problem(
        task.location_of(argument),
        f"When {work!r} fails the run still ends in success: only the last tasks decide its "
        f"state, and {task.task_id!r} does not pass the failure on ({cause}).",
        fix,
        task.task_id,
    )


def _absorbs_failure(dag: Dag, task: Task) -> bool:
    """Tell whether a task succeeds after a failure, with no sign that failures are expected."""
    if reaction(task).one_failed == FAILS or _may_fail_the_run(task):
        return False
    if task.trigger_rule in FAILURE_HANDLERS:
        # `all_failed` is also how a second source is tried, under any name.
        is_alarm = task.trigger_rule == "one_failed" or mentions(task.task_id, _ALARM)
        return is_alarm and not mentions(task.task_id, _FALLBACK)
    if task.trigger_rule in _TOLERANT:
        # An alert that succeeds is the one success that such a rule asks for.
        before = (dag.tasks[key] for key in task.upstream)
        alerts = (up for up in before if up.trigger_rule in FAILURE_HANDLERS and _is_chore(up))
        return any(not alert.control.may_raise for alert in alerts) or (
            task.trigger_rule == "one_done" and _is_chore(task)
        )
    return task.control.counts_for_run


def _may_fail_the_run(task: Task) -> bool:
    """Tell whether a task may look at what went before, and fail on purpose."""
    is_readable = task.is_a("PythonOperator", "BashOperator", "EmptyOperator")
    return task.control.may_raise or (not is_readable and mentions(task.task_id, _VERDICT))


def _decides_run(dag: Dag, task: Task) -> bool:
    after = (dag.tasks[task_id].control.counts_for_run for task_id in task.downstream)
    return task.control.counts_for_run and not any(after)


def _shown_failures(order: list[Task], leaves: set[str], absorbers: set[str]) -> set[str]:
    """Return the tasks whose failure may fail the run."""
    shown = leaves | {task.task_id for task in order if task.is_setup}
    for task in reversed(order):
        if task.task_id in shown and task.task_id not in absorbers and task.control.counts_for_run:
            shown.update(task.upstream)
    return shown


def _epilogues(order: list[Task], leaves: set[str]) -> set[str]:
    """Return the tasks that wind a run up. Elsewhere, going on after a failure may be meant."""
    checked: set[str] = set()  # A task after these may look at the states, and fail the run.
    before_work: set[str] = set()
    for task in reversed(order):
        if _may_fail_the_run(task) or task.task_id in checked:
            checked.update(task.upstream)
        if task.task_id in before_work or not (task.is_a("EmptyOperator") or _is_chore(task)):
            before_work.update(task.upstream)
    return leaves | {
        task.task_id
        for task in order
        if task.task_id not in checked and (task.task_id not in before_work or _tidies(task))
    }


def _tidies(task: Task) -> bool:
    """Tell whether a task can be nothing but a clean-up or an alert, wherever it stands."""
    is_named_so = mentions(task.task_id.replace("clean_up", "cleanup"), f"{_TIDYING} notif alert")
    return task.is_teardown or (is_named_so and not task.is_a("EmptyOperator"))


def _is_chore(task: Task) -> bool:
    return task.is_teardown or mentions(task.task_id, _HOUSEKEEPING)


def _is_work(task: Task) -> bool:
    return not (
        task.is_a("EmptyOperator")
        or task.is_teardown
        or task.trigger_rule in FAILURE_HANDLERS
        or (task.trigger_rule == "all_done" and _is_chore(task))
        or mentions(task.task_id, _OPTIONAL)
    )
