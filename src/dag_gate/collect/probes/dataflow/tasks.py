"""Reads all the code that the project wrote for one task."""

import re
from types import FunctionType
from typing import Any

from dag_gate._airflow import task_calls
from dag_gate.collect.context import ProbeContext
from dag_gate.collect.probes.dataflow.callables import read_callable
from dag_gate.collect.probes.dataflow.callbacks import read_callbacks
from dag_gate.collect.probes.dataflow.inputs import Inputs
from dag_gate.collect.probes.dataflow.reading import (
    Reading,
    argument_location,
    call_from_airflow,
    unwrap,
)
from dag_gate.collect.tracing.loops import loops_making_task
from dag_gate.collect.tracing.trace import Trace
from dag_gate.collect.tracing.values import Arguments, Bound, Context, Instance, Known
from dag_gate.model.dataflow import Sight
from dag_gate.model.findings import Location

_HOOKS = ("pre_execute", "post_execute")
_HOOK_ARGUMENTS = (*_HOOKS, "_pre_execute_hook", "_post_execute_hook")
_RENDERERS = ("render_template", "render_template_fields")
# The classes whose `execute` leaves the work to another method.
_DELEGATES = {"BaseSensorOperator": "poke", "BaseBranchOperator": "choose_branch"}
_DATABASE_COMMAND = re.compile(
    r"(?:\A|&&)\s*(airflow (?:db (?:clean|check|migrate)|dags (?:trigger|pause|unpause|delete)"
    r"|tasks clear|pools set|variables set|connections add))\b(?!.* (?:-h|--help))"
)


def read_task(operator: Any, context: ProbeContext, *, decides: bool) -> Reading:
    """Read a task's callable, methods, callbacks and other function arguments."""
    trace = Trace(operator.dag, operator, context.origin(operator).location, context, decides)
    reading = Reading(trace, Inputs(trace), task_calls.class_of(operator))
    reading.inputs.take_fields()
    has_hook = any(task_calls.setting(operator, name) for name in _HOOK_ARGUMENTS)
    may_grow = has_hook or bool(task_calls.callbacks(operator, "on_execute_callback"))
    if reading.is_a("PythonOperator", "PythonSensor", "DecoratedOperator"):
        has_own_hook = task_calls.own_methods(reading.cls, _HOOKS)
        read_callable(reading, context_may_grow=may_grow or bool(has_own_hook))
    _read_methods(reading, context_may_grow=may_grow)
    _read_other_arguments(trace)
    for key in task_calls.stray_keys(operator):
        trace.see(Sight.STRAY_KEY, trace.location, key)
    if reading.is_a("BashOperator"):
        _read_command(trace)
    trace.lost_track |= has_hook
    if may_grow:
        trace.tested.add("params.*")
    trace.context.closed &= task_calls.runs_as_stock(reading.cls) and not may_grow
    read_callbacks(operator, trace)
    return reading


def _read_methods(reading: Reading, *, context_may_grow: bool) -> None:
    """Read the methods that Airflow calls on an operator class of the project."""
    trace, cls = reading.trace, reading.cls
    executor = next(base for base in cls.__mro__ if "execute" in vars(base))
    main = _DELEGATES.get(executor.__name__, "execute")
    is_mapped = task_calls.is_mapped(trace.operator)
    this = Instance(cls) if is_mapped else Known(trace.operator)
    context = Context({}, closed=not context_may_grow and reading.function is None)
    methods = task_calls.own_methods(cls, ("pre_execute", main, "post_execute"))
    is_abstract = executor.__name__ == "BaseOperator" or (main == "poke" and _lacks_poke(cls))
    if is_abstract and not task_calls.setting(trace.operator, "start_from_trigger"):
        trace.see(Sight.NO_METHOD, trace.location, main, cls.__name__)
    if methods and not is_mapped and not task_calls.own_methods(cls, _RENDERERS):
        reading.inputs.render_fields()
    for name in methods:
        if (method := unwrap(getattr(cls, name), trace)) is None:
            continue
        trace.context = context
        # Airflow passes the context to `execute` by name, and to the others by position.
        arguments = Arguments([context], open=True)
        if name == "execute":
            arguments = Arguments(keywords={"context": context}, open=True)
        at = Location(method.__code__.co_filename, method.__code__.co_firstlineno)
        frame = call_from_airflow(Bound(Known(method), this), arguments, at, trace)
        trace.lost_track |= is_mapped
        if name == main:
            # An operator that defers gives its result from another method.
            may_defer = name == "execute" and trace.lost_track
            reading.function, reading.calls = method, [None if may_defer else frame]


def _lacks_poke(cls: Any) -> bool:
    return cls.poke.__qualname__ == "BaseSensorOperator.poke"


def _read_other_arguments(trace: Trace) -> None:
    """Read functions such as a `response_check`, and note collections that a loop reuses."""
    origin = trace.file.origin(trace.operator)
    for argument, given in origin.arguments.items():
        if type(given) is FunctionType and argument not in (
            "python_callable",
            *task_calls.CALLBACKS,
        ):
            call_from_airflow(Known(given), Arguments(open=True), trace.location, trace)
        elif given.__class__ is dict and (written := origin.written.get(argument)):
            name = getattr(written.node, "id", None)
            is_kept = name and given is task_calls.setting(trace.operator, argument)
            if is_kept and any(name in loop.refilled for loop in loops_making_task(trace)):
                trace.see(Sight.LOOP_VARIABLE, written.location, str(name), argument)


def _read_command(trace: Trace) -> None:
    command = task_calls.setting(trace.operator, "bash_command")
    inherits_settings = not task_calls.setting(trace.operator, "env")
    if (
        isinstance(command, str)
        and inherits_settings
        and (match := _DATABASE_COMMAND.search(command))
    ):
        trace.see(
            Sight.DATABASE, argument_location(trace.operator, "bash_command", trace), match[1]
        )
