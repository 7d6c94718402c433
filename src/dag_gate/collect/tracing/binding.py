"""Matches a call's arguments with a function's parameters."""

import ast
import inspect
from collections.abc import Mapping
from functools import cache
from types import FunctionType

from dag_gate._airflow.task_code import CONTEXT_KEYS
from dag_gate.collect.sources import Function
from dag_gate.collect.tracing.frames import Frame
from dag_gate.collect.tracing.supplied import context_value, is_context_key
from dag_gate.collect.tracing.syntax import mentioned_names
from dag_gate.collect.tracing.values import (
    UNKNOWN,
    Arguments,
    Context,
    Entries,
    Items,
    Known,
    Value,
    either,
)
from dag_gate.model.dataflow import Sight


def bind(node: Function, defaults: Mapping[str, Value], arguments: Arguments, frame: Frame) -> None:
    """Give each parameter its value in the frame of a new call."""
    parameters = node.args
    by_position = [*parameters.posonlyargs, *parameters.args]
    named = [*by_position, *parameters.kwonlyargs]
    given = dict(zip((it.arg for it in by_position), arguments.positional, strict=False))
    given |= arguments.keywords
    for parameter in named:
        name = parameter.arg
        frame.names[name] = given.pop(name, None) or _not_given(
            parameter, defaults.get(name), arguments, node, frame
        )
    if parameters.vararg:
        rest = arguments.positional[len(by_position) :]
        frame.names[parameters.vararg.arg] = Items(tuple, rest, closed=not arguments.open)
    if parameters.kwarg:
        context, closed = arguments.context, not arguments.open
        frame.names[parameters.kwarg.arg] = (
            Context(context.entries | given, context.filtered, closed=closed and context.closed)
            if context
            else Entries(given, closed=closed)
        )


def _not_given(
    parameter: ast.arg,
    default: Value | None,
    arguments: Arguments,
    node: Function,
    frame: Frame,
) -> Value:
    """Return the value of a parameter that only the context or its default can fill."""
    name, context, trace = parameter.arg, arguments.context, frame.trace
    if context is None:
        return either([default or UNKNOWN, UNKNOWN]) if arguments.open else default or UNKNOWN
    if name in context.entries:
        return context.entries[name]
    is_supplied = is_context_key(name, trace)
    if not is_supplied and (arguments.open or not context.closed):
        return UNKNOWN
    at, function = frame.at(parameter), getattr(node, "name", "lambda")
    if default is None and (name in CONTEXT_KEYS or not is_supplied):
        trace.read("context", name, at, "raises")
    elif isinstance(default, Known) and default.obj is None and name in mentioned_names(node):
        trace.read("context", name, at, "none")
        default = context_value(name, trace)
    if is_supplied:
        return context_value(name, trace)
    trace.see(Sight.DEFAULT_USED if default else Sight.MISSING_PARAMETER, at, name, function)
    return default or UNKNOWN


@cache
def signature_of(function: FunctionType) -> inspect.Signature:
    """Return the signature that calls really meet, which for a wrapper is the wrapper's."""
    bare = FunctionType(function.__code__, {}, None, function.__defaults__, function.__closure__)
    bare.__kwdefaults__ = function.__kwdefaults__
    return inspect.signature(bare)


def misfit(function: FunctionType, arguments: Arguments) -> str | None:
    """Return why a call is sure to raise TypeError, if it is."""
    signature, context = signature_of(function), arguments.context
    takes_any_keyword = function.__code__.co_flags & inspect.CO_VARKEYWORDS
    if context and not context.filtered and not takes_any_keyword:
        return "it gets the whole context but has no **kwargs"
    try:
        signature.bind_partial(*arguments.positional, **arguments.keywords)
        if not arguments.open and not context:
            signature.bind(*arguments.positional, **arguments.keywords)
    except TypeError as error:
        return str(error)
    return None
