"""The facts of a DAG, gathered across its tasks so that a shared template is reported once."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from dag_gate.model.dags import Dag, Task
from dag_gate.model.dataflow import Read
from dag_gate.model.templates import Fault, TaskTemplate, TemplateFault

Fact = TypeVar("Fact")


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


def reads(dag: Dag, of: Callable[[Task], Iterable[Read]]) -> Iterator[tuple[Read, str]]:
    """Yield the reads that no test guards, once for each key and line."""
    first: dict[object, tuple[Read, str]] = {}
    for task in dag.tasks.values():
        for read in of(task):
            if not read.guarded:
                first.setdefault((read.key, read.location), (read, task.task_id))
    yield from first.values()


def context_reads(task: Task) -> tuple[Read, ...]:
    """Return what a task's templates and code need from the context."""
    both = (*task.templates.context_reads, *task.dataflow.context_reads)
    return tuple(read for read in both if read.if_missing != "default")


def may_be_left_out(dag: Dag, task: Task) -> bool:
    """Tell whether a branch or a condition may keep a task out of some kinds of run."""
    deciders = ("SkipMixin", "BranchMixIn", "BaseBranchOperator", "ShortCircuitOperator")
    earlier = (dag.tasks[task_id] for task_id in dag.ancestors(task.task_id))
    return task.control.may_skip or any(it.is_a(*deciders) or it.control.may_skip for it in earlier)


def outcome(read: Read) -> str:
    """Say what becomes of a task that does not get what it reads."""
    return "the task fails" if read.if_missing == "raises" else "the task goes on without a value"


def suggest(nearest: str | None, otherwise: str) -> str:
    """Return a fix that offers the nearest name, if there is one."""
    return f"Did you mean {nearest!r}?" if nearest else otherwise
