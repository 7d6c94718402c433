"""The `python_callable` of an operator, and the function under `@task`."""

import inspect
from types import FunctionType
from typing import Any

from dag_gate._airflow import task_calls, task_code
from dag_gate.collect.probes.dataflow.reading import (
    Reading,
    argument_location,
    call_from_airflow,
    unwrap,
)
from dag_gate.collect.tracing.trace import Trace
from dag_gate.collect.tracing.values import Arguments, Context, Known
from dag_gate.model.dataflow import Sight


def read_callable(reading: Reading, *, context_may_grow: bool) -> None:
    """Read a task's callable, once for each set of arguments that it gets."""
    trace, operator = reading.trace, reading.trace.operator
    given = task_calls.setting(operator, "python_callable")
    at = argument_location(operator, "python_callable", trace)
    is_fixed = not task_calls.is_mapped(operator) and task_calls.runs_as_stock(reading.cls)
    if is_fixed and not callable(given):  # a sensor's constructor does not check
        trace.see(Sight.NOT_CALLABLE, at, type(given).__name__)
    try:
        parameters = list(inspect.signature(given).parameters.values())
    except (TypeError, ValueError):  # it is mapped, or built in
        trace.lost_track = True
        return
    reading.function = unwrap(given, trace)
    is_direct = task_calls.runs_as_stock(reading.cls) and not _has_foreign_wrapper(given, trace)
    takes_all = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters)
    for variant in task_calls.callable_arguments(operator):
        arguments = reading.inputs.arguments(variant, filtered=not takes_all)
        trace.context = context = arguments.context or trace.context
        context.closed &= is_direct and not context_may_grow
        if reading.is_a("_AssetMainOperator"):  # @asset passes the context by this name
            context.entries["context"] = Context({})
        if is_direct:
            _compare_arguments(reading, parameters, arguments)
            reading.calls.append(call_from_airflow(Known(given), arguments, at, trace))
        else:  # code that is not read may add arguments and change the result
            arguments.open = context.filtered = trace.lost_track = True
            call_from_airflow(Known(reading.function), arguments, at, trace)
            reading.calls.append(None)


def _has_foreign_wrapper(given: Any, trace: Trace) -> bool:
    if task_code.is_task_factory(given.__class__) or not hasattr(given, "__wrapped__"):
        return False
    return type(given) is not FunctionType or not trace.is_own(given.__code__.co_filename)


def _compare_arguments(
    reading: Reading, parameters: list[inspect.Parameter], arguments: Arguments
) -> None:
    trace = reading.trace
    keywords = {str(key) for key in trace.context.entries} - {"templates_dict"}
    for parameter in parameters[: len(arguments.positional)]:
        is_taken = parameter.name in keywords or task_calls.is_reserved(parameter.name, reading.cls)
        if is_taken and parameter.kind < parameter.KEYWORD_ONLY:
            at = argument_location(trace.operator, "op_args", trace)
            trace.see(Sight.RESERVED_PARAMETER, at, parameter.name, reading.name)
    for key in sorted(keywords - {it.name for it in parameters}) if trace.context.filtered else ():
        at = argument_location(trace.operator, "op_kwargs", trace)
        trace.see(Sight.UNUSED_ARGUMENT, at, key, reading.name)
