"""One reading of a task's code, which is called on paper the way Airflow will call it."""

import ast
from dataclasses import dataclass, field
from types import FunctionType
from typing import Any

from dag_gate._airflow import task_calls, task_code
from dag_gate.collect.probes.dataflow.inputs import Inputs
from dag_gate.collect.tracing.calls import call
from dag_gate.collect.tracing.frames import Frame
from dag_gate.collect.tracing.library import wrapped_by
from dag_gate.collect.tracing.trace import TooLongError, Trace
from dag_gate.collect.tracing.values import Arguments, Value
from dag_gate.model.dataflow import Sight
from dag_gate.model.findings import Location

_MAX_LAYERS = 10


@dataclass
class Reading:
    """What came of reading one task."""

    trace: Trace
    inputs: Inputs
    cls: type
    function: Any = None
    """The project's function that gives the task's result, if there is one."""
    calls: list[Frame | None] = field(default_factory=list[Frame | None])
    """Each call of it, or None where its result passes through code that was not read."""

    @property
    def name(self) -> str:
        """The function's name."""
        return self.function.__name__ if self.function else ""

    @property
    def location(self) -> Location | None:
        """Where the function is defined."""
        return self.trace.location_of(self.function) if self.function else None

    @property
    def frames(self) -> list[Frame]:
        """The function's calls, or none unless they all give the task's result."""
        return [] if None in self.calls else list(filter(None, self.calls))

    def is_a(self, *class_names: str) -> bool:
        """Tell whether the operator is, or derives from, a class with one of these names."""
        return not task_calls.class_names(self.cls).isdisjoint(class_names)


def call_from_airflow(
    callee: Value, arguments: Arguments, at: Location, trace: Trace
) -> Frame | None:
    """Read a call from outside the project, and return the frame of the function that it enters."""
    airflow = Frame(trace, at.path)
    try:
        call(callee, arguments, ast.Pass(lineno=at.line), airflow)
    except (TooLongError, RecursionError):
        trace.give_up()
        return None
    return airflow.entered


def unwrap(given: Any, trace: Trace) -> Any:
    """Return the project's function at the heart of wrappers, partials and methods, or None."""
    layers = [given]
    while (inner := wrapped_by(layers[-1])) is not None and len(layers) < _MAX_LAYERS:
        layers.append(inner)
    heart = layers[-1]
    at = trace.location_of(heart) if type(heart) is FunctionType else None
    if at and any(type(it) is FunctionType and task_code.opens_session(it, ()) for it in layers):
        trace.see(Sight.DATABASE, at, "@provide_session")
    return heart if at else None


def argument_location(owner: Any, argument: str, trace: Trace) -> Location:
    """Return where an argument of a task or a DAG is written."""
    return trace.file.origin(owner).argument_locations.get(argument, trace.location)
