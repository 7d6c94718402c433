"""Why Airflow turned down a DAG that was built without an exception."""

import ast
import graphlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from dag_gate._airflow.parsing import Rejection, Stage
from dag_gate.collect.context import ProbeContext
from dag_gate.collect.origins import frames_of
from dag_gate.collect.probes.loading.exceptions import chain_of, steps, text_of
from dag_gate.model.findings import Location
from dag_gate.model.loading import Cause, Failure


def describe_rejected_dag(failure: Failure, rejection: Rejection, context: ProbeContext) -> Failure:
    """Move a failure to the task, argument or dependency that it is about."""
    dag, chain = rejection.dag, chain_of(rejection.error)
    failure = replace(failure, dag_id=str(dag.dag_id))
    if failure.cause is Cause.CYCLE:
        return _cycle(failure, dag, context)
    task = _task_at_fault(chain, dag)
    origin = context.origin(task or dag)
    if rejection.stage is Stage.SERIALIZATION:
        cause = next(
            (error for error in chain if "Failed to serialize" not in str(error)), chain[0]
        )
        failure = replace(failure, cause=Cause.SERIALIZATION, message=text_of(cause))
    clues = [str(step) for step in getattr(rejection.error, "absolute_path", ())]
    clues += [str(value) for value in reversed(list(_locals(chain, ("key", "k"))))]
    if failure.cause is Cause.SCHEDULE or "timetable" in failure.message.lower():
        clues.insert(0, "schedule")
    clues += [word for word in re.findall(r"\w+", failure.message) if word != "dag"]
    locations = origin.argument_locations
    argument = next((clue for clue in clues if clue in locations), "")
    location = locations.get(argument) or _quoted_value(failure, context) or origin.location
    return replace(failure, location=location, task_id=task and task.task_id, subject=argument)


def _quoted_value(failure: Failure, context: ProbeContext) -> Location | None:
    """Return the one place in the file that has a string which a serialization error quotes."""
    source = context.source(context.path)
    if not source or failure.cause is not Cause.SERIALIZATION:
        return None
    quoted = set(re.findall(r"'([^']+)'", failure.message)) - {failure.dag_id}
    nodes = [it for it in source.nodes if isinstance(it, ast.Constant) and it.value in quoted]
    return source.location(nodes[0]) if len(nodes) == 1 else None


def _locals(chain: Sequence[BaseException], names: Sequence[str]) -> Iterator[Any]:
    """Yield the values of these variables in the frames that failed, the outermost first."""
    for error in chain:
        for step in steps(error.__traceback__):
            variables = step.tb_frame.f_locals
            yield from (variables[name] for name in names if name in variables)


def _task_at_fault(chain: Sequence[BaseException], dag: Any) -> Any:
    tasks = {id(task) for task in dag.tasks}
    return next((value for value in _locals(chain, ("op", "task")) if id(value) in tasks), None)


def _cycle(failure: Failure, dag: Any, context: ProbeContext) -> Failure:
    """Point at the edge of the cycle that was set last."""
    try:
        graphlib.TopologicalSorter(
            {task.task_id: sorted(task.upstream_task_ids) for task in dag.tasks}
        ).prepare()
    except graphlib.CycleError as error:
        ring: list[str] = error.args[1][:-1]
    else:
        return replace(failure, location=context.origin(dag).location)
    following = dict(zip(ring, [*ring[1:], ring[0]], strict=True))
    set_at: dict[str, Location] = {}
    for before, after, stack in context.constructions.edges(dag):
        if following.get(before) == after and stack:
            set_at.setdefault(after, frames_of(stack)[0].location)
    first, location = next(reversed(set_at.items()), (ring[0], context.origin(dag).location))
    start = ring.index(first)
    path = " >> ".join([*ring[start:], *ring[:start], first])
    return replace(failure, location=location, message=path)
