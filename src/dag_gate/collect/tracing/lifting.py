"""Real objects as values, and the names that a function takes from outside itself."""

import ast
import builtins
from types import FunctionType
from typing import Any

from dag_gate._airflow.task_code import database_setting_name
from dag_gate.collect.tracing.frames import Frame
from dag_gate.collect.tracing.loops import is_loop_variable
from dag_gate.collect.tracing.syntax import rebound_names
from dag_gate.collect.tracing.trace import Trace
from dag_gate.collect.tracing.values import (
    MAX_OPTIONS,
    SCALARS,
    UNKNOWN,
    Container,
    Database,
    Entries,
    Items,
    Known,
    Value,
)
from dag_gate.model.dataflow import Sight

_MAX_DEPTH = 4
_MAX_COPIES = 200
_COLLECTIONS = (list, tuple, set, frozenset)
_UNSET: Any = object()


def lift(obj: Any, trace: Trace, depth: int = 0) -> Value:
    """Return a real object as a value. Collections are copied, so that reading changes nothing."""
    cls: Any = type(obj)  # pyright: ignore[reportUnknownVariableType]
    if id(obj) in trace.lifted:
        return trace.lifted[id(obj)]
    if cls is not dict and cls not in _COLLECTIONS:
        return Known(obj)
    closed = depth < _MAX_DEPTH and len(obj) <= MAX_OPTIONS and len(trace.lifted) < _MAX_COPIES
    if cls is dict:
        closed = closed and all(issubclass(type(key), SCALARS) for key in obj)
        keys = obj if closed else ()
        value = Entries({key: lift(obj[key], trace, depth + 1) for key in keys}, closed=closed)
    else:
        elements = [lift(item, trace, depth + 1) for item in (obj if closed else ())]
        value = Items(cls, elements, exact=closed, closed=closed)
    trace.lifted[id(obj)] = value
    return value


def look_up(node: ast.Name, frame: Frame) -> Value:
    """Return the value of a variable."""
    scope = frame
    while node.id not in scope.names and scope.outer:
        scope = scope.outer
    if node.id in scope.names:
        return scope.names[node.id]
    obj = _outer_object(scope.function, node.id) if scope.function else _UNSET
    if obj is _UNSET:
        return Known(getattr(builtins, node.id)) if hasattr(builtins, node.id) else UNKNOWN
    trace = frame.trace
    if is_loop_variable(node.id, scope.function, trace):
        trace.see(Sight.LOOP_VARIABLE, frame.at(node), node.id)
        return UNKNOWN
    tree = trace.tree_of(frame.path)
    if tree and node.id in rebound_names(tree):
        trace.see(Sight.GLOBAL_READ, frame.at(node), node.id)
        return UNKNOWN
    if setting := database_setting_name(obj):
        return Database(setting)
    value = lift(obj, trace)
    if isinstance(value, Container) and type(obj) in (dict, list, set):
        value.shared_as = node.id
        trace.see(Sight.GLOBAL_READ, frame.at(node), node.id)
    return value


def _outer_object(function: FunctionType, name: str) -> Any:
    code = function.__code__
    if name in code.co_varnames or name in code.co_cellvars:
        return _UNSET
    if name not in code.co_freevars:
        return function.__globals__.get(name, _UNSET)
    try:
        return (function.__closure__ or ())[code.co_freevars.index(name)].cell_contents
    except ValueError:  # the enclosing function never assigned it
        return _UNSET
