"""The facts of a DAG, gathered across its tasks so that a shared template is reported once."""

from collections.abc import Callable, Iterable, Iterator
from typing import Literal, TypeVar

from dag_gate.model.dags import Dag, Task
from dag_gate.model.dataflow import Read
from dag_gate.model.templates import Fault, TaskTemplate, TemplateFault

Fact = TypeVar("Fact")
Source = Literal["context", "param", "conf", "previous_run"]


def each(
    dag: Dag, facts: Callable[[TaskTemplate], Iterable[Fact]]
) -> Iterator[tuple[Fact, str | None]]:
    """Yield each distinct fact of one kind, with the id of the first task that has it."""
    first: dict[Fact, str | None] = dict.fromkeys(facts(dag.templates.outside_tasks))
    for task in dag.tasks.values():
        for fact in facts(task.templates):
            first.setdefault(fact, task.task_id)
    yield from first.items()


def faults(dag: Dag, *kinds: Fault) -> Iterator[tuple[TemplateFault, str | None]]:
    """Yield the faults of some kinds."""
    return each(dag, lambda facts: (fault for fault in facts.faults if fault.fault in kinds))


def reads_by_task(dag: Dag, source: Source) -> Iterator[tuple[Read, Task | None]]:
    """Yield what templates and code take from a source. The DAG's callbacks have no task."""
    holders = [
        *((task, task.templates, task.dataflow) for task in dag.tasks.values()),
        (None, dag.templates.outside_tasks, dag.dataflow.outside_tasks),
    ]
    for task, *facts in holders:
        yield from ((read, task) for it in facts for read in getattr(it, f"{source}_reads", ()))


def unguarded(reads: Iterable[tuple[Read, Task | None]]) -> Iterator[tuple[Read, str | None]]:
    """Yield the reads that no test guards, once for each key and line."""
    first: dict[object, tuple[Read, str | None]] = {}
    for read, task in reads:
        if not read.guarded:
            first.setdefault((read.key, read.location), (read, task and task.task_id))
    yield from first.values()


def reads(dag: Dag, source: Source) -> Iterator[tuple[Read, str | None]]:
    """Yield the unguarded reads of a source."""
    return unguarded(reads_by_task(dag, source))


def may_be_left_out(dag: Dag, task_id: str | None) -> bool:
    """Tell whether a branch or a condition may keep a task out of some kinds of run."""
    deciders = ("SkipMixin", "BranchMixIn", "BaseBranchOperator", "ShortCircuitOperator")
    if task_id is None:
        return False
    earlier = (dag.tasks[it] for it in dag.ancestors(task_id))
    is_decided = any(it.is_a(*deciders) or it.control.may_skip for it in earlier)
    return is_decided or dag.tasks[task_id].control.may_skip


def outcome(read: Read, task_id: str | None) -> str:
    """Say what becomes of a task, or the DAG's callback, that does not get what it reads."""
    result = "fails" if read.if_missing == "raises" else "goes on without a value"
    return f"the {'task' if task_id else 'callback'} {result}"


def suggest(nearest: str | None, otherwise: str) -> str:
    """Return a fix that offers the nearest name, if there is one."""
    return f"Did you mean {nearest!r}?" if nearest else otherwise
