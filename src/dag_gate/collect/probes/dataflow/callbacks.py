"""The callbacks of a task or a DAG."""

import ast
from collections.abc import Iterator
from typing import Any

from dag_gate._airflow import task_calls, task_code
from dag_gate.collect.context import ProbeContext
from dag_gate.collect.probes.dataflow.reading import argument_location, call_from_airflow
from dag_gate.collect.tracing.syntax import own_nodes, statements_in
from dag_gate.collect.tracing.trace import Trace
from dag_gate.collect.tracing.values import Arguments, Context, Known
from dag_gate.model.dataflow import Sight, Sighting


def read_callbacks(owner: Any, trace: Trace) -> None:
    """Read the callbacks of a task or a DAG, each of which is called with the context."""
    trace.in_callback = True
    written = trace.file.origin(owner).written
    for argument in task_calls.CALLBACKS:
        callbacks = task_calls.callbacks(owner, argument)
        for callback in callbacks:
            _read_callback(callback, owner, argument, trace)
        if argument in written and not any(callbacks):
            at = written[argument].location
            for name in _procedures_called(written[argument].node, trace.file):
                trace.see(Sight.CALLED_CALLBACK, at, argument, name)


def _read_callback(callback: Any, owner: Any, argument: str, trace: Trace) -> None:
    at, cls = argument_location(owner, argument, trace), callback.__class__
    if callback is None or (task_code.is_airflows(cls) and not task_code.is_task_factory(cls)):
        return  # a notifier, or the like
    if not callable(callback):
        trace.see(Sight.UNFIT_CALLBACK, at, argument, "it is not callable")
        return
    earlier = len(trace.sightings)
    context = Context(dict(trace.context.entries), closed=trace.context.closed)
    call_from_airflow(Known(callback), Arguments([context]), at, trace)
    trace.sightings[earlier:] = [
        Sighting(Sight.UNFIT_CALLBACK, at, argument, it.detail)
        if it.sight is Sight.UNFIT_ENTRY
        else it
        for it in trace.sightings[earlier:]
    ]


def _procedures_called(argument: ast.AST, file: ProbeContext) -> Iterator[str]:
    """Yield the project's functions that an argument calls and that never return a value."""
    for part in argument.elts if isinstance(argument, ast.List) else [argument]:
        if not isinstance(part, ast.Call):
            continue
        name = ast.unparse(part.func)
        definitions = [
            statement
            for source in filter(None, map(file.source, file.modules))
            for statement in statements_in(source.tree)
            if isinstance(statement, ast.FunctionDef) and statement.name == name.rpartition(".")[2]
        ]
        inside = (node for definition in definitions for node in own_nodes(definition))
        if definitions and not any(isinstance(it, ast.Return) and it.value for it in inside):
            yield name
