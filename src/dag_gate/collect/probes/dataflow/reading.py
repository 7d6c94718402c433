"""Calls a task's code on paper, the way Airflow will call it."""

import ast
import inspect
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from types import FunctionType
from typing import Any

from dag_gate._airflow import task_calls, task_code
from dag_gate.collect.context import ProbeContext
from dag_gate.collect.probes.dataflow.inputs import Inputs
from dag_gate.collect.tracing.calls import call
from dag_gate.collect.tracing.frames import Frame
from dag_gate.collect.tracing.library import wrapped_by
from dag_gate.collect.tracing.trace import TooLongError, Trace
from dag_gate.collect.tracing.values import Arguments, Bound, Context, Instance, Known, Value
from dag_gate.model.dataflow import Sight, Sighting
from dag_gate.model.findings import Location

TASK_CALLBACKS = tuple(
    f"on_{event}_callback" for event in ("execute", "success", "failure", "retry", "skipped")
)
_HOOKS = ("pre_execute", "post_execute")
# The classes whose `execute` leaves the work to another method.
_DELEGATES = {"BaseSensorOperator": "poke", "BaseBranchOperator": "choose_branch"}
_MAX_LAYERS = 10


@dataclass
class Reading:
    """What came of reading one task."""

    trace: Trace
    inputs: Inputs
    cls: type
    function: FunctionType | None = None
    """The project's function that gives the task's result."""
    calls: list[Frame | None] = field(default_factory=list[Frame | None])
    """Each call of it, or None where its result passes through code that was not read."""

    @property
    def name(self) -> str:
        """The function's name."""
        return self.function.__name__ if self.function else ""

    @property
    def location(self) -> Location | None:
        """Where the function is defined."""
        node = self.function and self.trace.definition_of(self.function)
        return (
            Location(self.function.__code__.co_filename, node.lineno)
            if self.function and node
            else None
        )

    @property
    def frames(self) -> list[Frame]:
        """The function's calls, or none unless they all give the task's result."""
        return [] if None in self.calls else list(filter(None, self.calls))

    def is_a(self, *class_names: str) -> bool:
        """Tell whether the operator is, or derives from, a class with one of these names."""
        return not task_calls.class_names(self.cls).isdisjoint(class_names)


def read_task(operator: Any, context: ProbeContext, *, decides: bool) -> Reading:
    """Read the callable, the methods and the callbacks that the project wrote for a task."""
    trace = Trace(operator.dag, operator, context.origin(operator).location, context, decides)
    reading = Reading(trace, Inputs(trace), task_calls.class_of(operator))
    reading.inputs.take_fields()
    if reading.is_a("PythonOperator", "PythonSensor", "DecoratedOperator"):
        _read_callable(reading)
    _read_methods(reading)
    trace.lost_track |= any(
        task_calls.setting(operator, name) for hook in _HOOKS for name in (hook, f"_{hook}_hook")
    )
    read_callbacks({it: task_calls.setting(operator, it) for it in TASK_CALLBACKS}, operator, trace)
    return reading


def read_callbacks(callbacks: Mapping[str, Any], owner: Any, trace: Trace) -> None:
    """Read a task's or a DAG's callbacks, each of which is called with the context."""
    trace.in_callback = True
    for argument, given in callbacks.items():
        listed: Any = given if isinstance(given, list | tuple) else [given] if given else []  # pyright: ignore[reportUnknownVariableType]
        for callback in listed:
            at = _argument_location(owner, argument, trace)
            if not callable(callback):
                trace.see(Sight.UNFIT_CALLBACK, at, argument, "it is not callable")
            elif not task_code.is_airflows(type(callback)) or task_code.is_task_factory(
                type(callback)
            ):
                _call(Known(callback), Arguments([Context({}, closed=False)]), at, trace)
            trace.sightings = [
                Sighting(Sight.UNFIT_CALLBACK, at, argument, it.detail)
                if it.sight is Sight.UNFIT_ENTRY and it.location == at
                else it
                for it in trace.sightings
            ]


def _argument_location(owner: Any, argument: str, trace: Trace) -> Location:
    return trace.file.origin(owner).argument_locations.get(argument, trace.location)


def _call(callee: Value, arguments: Arguments, at: Location, trace: Trace) -> Frame | None:
    """Call as Airflow does from outside, and return the frame of the project's function."""
    airflow = Frame(trace, at.path, None)
    try:
        call(callee, arguments, ast.Pass(lineno=at.line), airflow)
    except (TooLongError, RecursionError):
        trace.give_up()
        return None
    return airflow.entered


def _read_callable(reading: Reading) -> None:
    trace, operator = reading.trace, reading.trace.operator
    given = task_calls.setting(operator, "python_callable")
    signature = None
    with suppress(TypeError, ValueError):
        signature = inspect.signature(given)
    if signature is None:
        trace.lost_track = True
        return
    at = _argument_location(operator, "python_callable", trace)
    is_stock = task_calls.runs_as_stock(reading.cls)
    reading.function = _own_function(given, trace)
    is_wrapped = _has_foreign_wrapper(given, trace)
    takes_all = any(it.kind is it.VAR_KEYWORD for it in signature.parameters.values())
    for variant in task_calls.callable_arguments(operator):
        arguments = reading.inputs.arguments(variant, filtered=not takes_all)
        trace.context = arguments.context or trace.context
        if is_stock and not is_wrapped:
            _compare_arguments(reading, signature, arguments, takes_all)
            reading.calls.append(_call(Known(given), arguments, at, trace))
            continue
        # A wrapper or an operator that is not read may add arguments and change the result.
        arguments.open, trace.context.closed, trace.context.filtered = True, False, True
        if type(given) is FunctionType and task_code.opens_session(given, set()):
            trace.see(Sight.DATABASE, reading.location or at, "@provide_session")
        _call(Known(reading.function or given), arguments, at, trace)
        reading.calls.append(None)
        trace.lost_track = True


def _own_function(given: Any, trace: Trace) -> FunctionType | None:
    """Return the project's function at the heart of wrappers, partials and methods."""
    layers = [given]
    while (inner := wrapped_by(layers[-1])) is not None and len(layers) < _MAX_LAYERS:
        layers.append(inner)
    heart = layers[-1]
    return heart if type(heart) is FunctionType and trace.definition_of(heart) else None


def _has_foreign_wrapper(given: Any, trace: Trace) -> bool:
    if task_code.is_task_factory(type(given)) or not hasattr(given, "__wrapped__"):
        return False
    return type(given) is not FunctionType or not trace.is_own(given.__code__.co_filename)


def _compare_arguments(
    reading: Reading, signature: inspect.Signature, arguments: Arguments, takes_all: bool
) -> None:
    trace = reading.trace
    keywords = trace.context.entries.keys() - {"templates_dict"}
    always_there = task_calls.shared_context_keys(reading.cls) or task_code.CONTEXT_KEYS
    taken = keywords | ((always_there & task_code.CONTEXT_KEYS) - task_code.OCCASIONAL_KEYS)
    for parameter in list(signature.parameters.values())[: len(arguments.positional)]:
        if parameter.name in taken and parameter.kind < parameter.KEYWORD_ONLY:
            at = _argument_location(trace.operator, "op_args", trace)
            trace.see(Sight.RESERVED_PARAMETER, at, parameter.name, reading.name)
    for key in () if takes_all else sorted(map(str, keywords - signature.parameters.keys())):
        at = _argument_location(trace.operator, "op_kwargs", trace)
        trace.see(Sight.UNUSED_ARGUMENT, at, key, reading.name)


def _read_methods(reading: Reading) -> None:
    """Read the methods that Airflow calls on an operator class of the project."""
    trace, cls = reading.trace, reading.cls
    is_mapped = task_calls.is_mapped(trace.operator)
    this = Instance(cls) if is_mapped else Known(trace.operator)
    executor = next(base for base in cls.__mro__ if "execute" in vars(base))
    main = _DELEGATES.get(executor.__name__, "execute")
    for name in (main, *_HOOKS):
        method = _own_function(getattr(cls, name, None), trace)
        if method is None:
            continue
        trace.context = Context({})
        # Airflow passes the context to `execute` by name, and to the others by position.
        arguments = Arguments(keywords={"context": trace.context})
        if name != "execute":
            arguments = Arguments([trace.context], open=name == "post_execute")
        at = Location(method.__code__.co_filename, method.__code__.co_firstlineno)
        frame = _call(Bound(Known(method), this), arguments, at, trace)
        trace.lost_track |= is_mapped
        if name == main:
            # An operator that defers gives its result from another method.
            may_defer = name == "execute" and trace.lost_track and frame and frame.falls_through
            reading.function, reading.calls = method, [None if may_defer else frame]
