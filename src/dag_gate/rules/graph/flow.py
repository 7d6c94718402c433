"""How states flow through a graph. Sets of causes are integers, so that one pass serves all."""

from collections.abc import Iterable, Mapping
from graphlib import TopologicalSorter
from typing import NamedTuple

from dag_gate.model.dags import Dag, Task

RUNS, SKIPS, FAILS = "success", "skipped", "upstream_failed"


class Reaction(NamedTuple):
    """What becomes of a task with several upstream tasks. Those not mentioned succeed."""

    all_succeed: str
    one_skipped: str
    all_skipped: str
    one_failed: str


# Airflow's own code for this needs a database. A test compares the table with real runs.
TRIGGER_RULES = {
    "all_success": Reaction(RUNS, SKIPS, SKIPS, FAILS),
    "all_failed": Reaction(SKIPS, SKIPS, SKIPS, SKIPS),
    "all_done": Reaction(RUNS, RUNS, RUNS, RUNS),
    "all_done_min_one_success": Reaction(RUNS, SKIPS, SKIPS, RUNS),
    "all_done_setup_success": Reaction(RUNS, RUNS, RUNS, RUNS),
    "all_skipped": Reaction(SKIPS, SKIPS, RUNS, SKIPS),
    "always": Reaction(RUNS, RUNS, RUNS, RUNS),
    "none_failed": Reaction(RUNS, RUNS, RUNS, FAILS),
    "none_failed_min_one_success": Reaction(RUNS, RUNS, SKIPS, FAILS),
    "none_skipped": Reaction(RUNS, SKIPS, SKIPS, RUNS),
    "one_done": Reaction(RUNS, RUNS, SKIPS, RUNS),
    "one_failed": Reaction(SKIPS, SKIPS, SKIPS, RUNS),
    "one_success": Reaction(RUNS, RUNS, SKIPS, RUNS),
}
FAILURE_HANDLERS = ("one_failed", "all_failed")


def reaction(task: Task) -> Reaction:
    """Return how a task reacts. A trigger rule of a later Airflow is taken to run."""
    return TRIGGER_RULES.get(task.trigger_rule, TRIGGER_RULES["always"])


def is_branch(task: Task) -> bool:
    """Tell whether a task chooses among the tasks directly after it."""
    return task.is_a("BranchMixIn", "BranchSQLOperator", "HITLBranchOperator")


def in_order(dag: Dag) -> list[Task]:
    """Return the tasks, each after all that are upstream of it."""
    sorter = TopologicalSorter({task_id: task.upstream for task_id, task in dag.tasks.items()})
    return [dag.tasks[task_id] for task_id in sorter.static_order()]


def bits(tasks: Iterable[Task]) -> dict[str, int]:
    """Give each task a bit of its own."""
    return {task.task_id: 1 << index for index, task in enumerate(tasks)}


def union(marks: Mapping[str, int], task_ids: Iterable[str]) -> int:
    """Return the bits that any of the tasks has."""
    found = 0
    for task_id in task_ids:
        found |= marks.get(task_id, 0)
    return found


def intersection(marks: Mapping[str, int], task_ids: Iterable[str]) -> int:
    """Return the bits that all the tasks have."""
    found = -1
    for task_id in task_ids:
        found &= marks[task_id]
    return found


def inherit(dag: Dag, own: Mapping[str, int]) -> dict[str, int]:
    """Return each task's own bits together with those of all its ancestors."""
    marks: dict[str, int] = {}
    for task in in_order(dag):
        marks[task.task_id] = own.get(task.task_id, 0) | union(marks, task.upstream)
    return marks


def spread_skips(dag: Dag, skipped: Mapping[str, int]) -> dict[str, int]:
    """Given the cases in which some tasks are skipped, return those in which each surely is."""
    cases: dict[str, int] = {}
    for task in in_order(dag):
        inherited = 0
        if task.upstream and reaction(task).all_skipped == SKIPS:
            # `one_failed` can still be set off by an upstream task that was not skipped.
            one_is_enough = (
                reaction(task).one_skipped == SKIPS and task.trigger_rule != "one_failed"
            )
            inherited = (union if one_is_enough else intersection)(cases, task.upstream)
        cases[task.task_id] = skipped.get(task.task_id, 0) | inherited
    return cases


def can_skip(task: Task) -> bool:
    """Tell whether a task can start a skip, of itself or of the tasks after it."""
    return (
        task.control.may_skip
        or task.is_a("SkipMixin")
        or (bool(task.upstream) and reaction(task).all_succeed == SKIPS)
    )


def certain_tasks(dag: Dag) -> set[str]:
    """Return the ids of the tasks that run whenever nothing fails."""
    doubts = inherit(dag, {task_id: can_skip(task) for task_id, task in dag.tasks.items()})
    return {task_id for task_id, doubt in doubts.items() if not doubt}


def group_members(dag: Dag) -> dict[str, list[str]]:
    """Return the ids of the tasks in each group, with those of the groups inside it."""
    parents = {group.group_id: group.parent for group in dag.groups}
    members: dict[str, list[str]] = {group_id: [] for group_id in parents}
    for task in dag.tasks.values():
        group_id = task.group
        while group_id in members:
            members[group_id].append(task.task_id)
            group_id = parents[group_id]
    return members
