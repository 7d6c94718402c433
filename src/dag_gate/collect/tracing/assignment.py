"""Assignments and definitions."""

import ast

from dag_gate.collect.sources import Function
from dag_gate.collect.tracing.calls import escape
from dag_gate.collect.tracing.frames import Closure, Frame, evaluate
from dag_gate.collect.tracing.members import elements_of, set_attribute
from dag_gate.collect.tracing.methods import set_item
from dag_gate.collect.tracing.uses import use
from dag_gate.collect.tracing.values import UNKNOWN, Instance, Value, either, options
from dag_gate.model.dataflow import Sight, Usage


def assign(target: ast.expr, value: Value, frame: Frame) -> None:
    """Follow an assignment."""
    match target:
        case ast.Name(name):
            frame.names[name] = value
            if name in frame.declared_outer:
                _assign_outer(target, value, frame)
        case ast.Tuple(parts) | ast.List(parts):
            _unpack(parts, value, frame)
        case ast.Starred(inner):
            assign(inner, UNKNOWN, frame)
        case ast.Attribute(owner_node) | ast.Subscript(owner_node):
            for owner in options(evaluate(owner_node, frame)):
                if not _store(owner, target, value, frame):
                    escape(value, target, frame)
        case _:
            pass


def _store(owner: Value, target: ast.Attribute | ast.Subscript, value: Value, frame: Frame) -> bool:
    """Put a value into another, and tell whether it can still be followed."""
    if isinstance(target, ast.Subscript):
        return set_item(owner, evaluate(target.slice, frame), value, target, frame)
    set_attribute(owner, target, value, frame)
    return isinstance(owner, Instance)


def _assign_outer(target: ast.Name, value: Value, frame: Frame) -> None:
    escape(value, target, frame)
    scope = frame.outer
    while scope:
        if target.id in scope.names:
            scope.blur([target.id])
            return
        scope = scope.outer
    frame.trace.see(Sight.GLOBAL_WRITE, frame.at(target), target.id)


def _unpack(targets: list[ast.expr], value: Value, frame: Frame) -> None:
    rows = [elements_of(option) or [] for option in options(value)]
    fits = all(len(row) == len(targets) for row in rows)
    if not fits and targets:
        use(value, Usage.ITERATION, targets[0], frame)
        escape(value, targets[0], frame)
    for index, target in enumerate(targets):
        assign(target, either(row[index] for row in rows) if fits else UNKNOWN, frame)


def closure_of(node: Function, frame: Frame) -> Value:
    """Return the function that a `def` or a `lambda` makes."""
    parameters = node.args
    by_position = [*parameters.posonlyargs, *parameters.args]
    pairs = [
        *zip(reversed(by_position), reversed(parameters.defaults), strict=False),
        *zip(parameters.kwonlyargs, parameters.kw_defaults, strict=True),
    ]
    return Closure(
        node, frame, {it.arg: evaluate(default, frame) for it, default in pairs if default}
    )
