"""The difference between two snapshots, in words."""

from collections.abc import Iterator

from dag_gate.snapshots.graphs import Snapshot, TaskSnapshot


def describe_changes(old: Snapshot, new: Snapshot) -> Iterator[str]:
    """Yield a phrase per change, such as "edge extract -> load removed"."""
    yield from _changed("schedule", old.schedule, new.schedule)
    yield from _changed("catch-up", *("on" if side.catchup else "off" for side in (old, new)))
    yield from (f"task {task_id} removed" for task_id in old.tasks if task_id not in new.tasks)
    yield from (f"task {task_id} added" for task_id in new.tasks if task_id not in old.tasks)
    for task_id, task in new.tasks.items():
        if task != (earlier := old.tasks.get(task_id, task)):
            yield from (f"task {task_id}: {change}" for change in _task_changes(earlier, task))
    yield from (f"edge {edge} removed" for edge in sorted(set(old.edges) - set(new.edges)))
    yield from (f"edge {edge} added" for edge in sorted(set(new.edges) - set(old.edges)))


def _task_changes(old: TaskSnapshot, new: TaskSnapshot) -> Iterator[str]:
    yield from _changed("operator", old.operator, new.operator)
    yield from _changed("trigger rule", old.trigger_rule, new.trigger_rule)
    yield from _changed("group", old.group or "none", new.group or "none")
    yield from (f"no longer {flag}" for flag in old.flags if flag not in new.flags)
    yield from (f"now {flag}" for flag in new.flags if flag not in old.flags)


def _changed(what: str, old: str, new: str) -> Iterator[str]:
    if old != new:
        yield f"{what} changed from {old} to {new}"
