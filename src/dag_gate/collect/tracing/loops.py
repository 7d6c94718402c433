"""The loops that make tasks, and the variables that they go on changing afterwards."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from dag_gate.collect.bindings import parameters_of
from dag_gate.collect.conditions import enclosing
from dag_gate.collect.sources import Function, Source
from dag_gate.collect.tracing.syntax import assigned_names, mentioned_names, own_nodes
from dag_gate.collect.tracing.trace import Trace

_Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


@dataclass(frozen=True)
class Loop:
    """A loop. `scope` is the module, function or comprehension whose variables it changes."""

    iterable: ast.expr
    scope: ast.AST
    varying: frozenset[str]
    """The variables whose value differs from round to round."""
    refilled: frozenset[str] = frozenset()
    """The dictionaries from before the loop into which each round writes such a value."""


def loops_making_task(trace: Trace) -> Iterator[Loop]:
    """Yield the loops that were running when the task, or the DAG, was made."""
    for frame in trace.file.origin(trace.operator or trace.dag).frames:
        if frame.source and frame.call:
            yield from _loops_around(frame.call, frame.source)


def is_loop_variable(name: str, function: Any, trace: Trace) -> bool:
    """Tell whether a loop that made the function, or the task, went on to change a variable."""
    source = trace.file.source(function.__code__.co_filename)
    definition = trace.definition_of(function)
    if source is None or definition is None:
        return False
    loops = [*_loops_around(definition, source), *loops_making_task(trace)]
    loops = [loop for loop in loops if name in loop.varying and not _runs_once(loop, function)]
    if name not in function.__code__.co_freevars:
        return any(loop.scope is source.tree for loop in loops)
    owners = (node for node, _ in enclosing(source, definition) if loops and _binds(node, name))
    return next(owners, None) in [loop.scope for loop in loops]


@cache
def _loops_around(node: ast.AST, source: Source) -> tuple[Loop, ...]:
    loops: list[Loop] = []
    for outer, _ in enclosing(source, node):
        if isinstance(outer, ast.For):
            loops.append(_for_loop(outer, source))
        elif isinstance(outer, _Comprehension):
            loops += [Loop(it.iter, outer, assigned_names(it.target)) for it in outer.generators]
    return tuple(loops)


@cache
def _for_loop(node: ast.For, source: Source) -> Loop:
    varying = _varying_names(node)
    return Loop(node.iter, source.scope(node), varying, _refilled_names(node, varying))


def _binds(scope: ast.AST, name: str) -> bool:
    if isinstance(scope, _Comprehension):
        return any(name in assigned_names(loop.target) for loop in scope.generators)
    return isinstance(scope, Function) and (
        name in assigned_names(scope) or any(it.arg == name for it in parameters_of(scope))
    )


def _runs_once(loop: Loop, function: Any) -> bool:
    if isinstance(loop.iterable, ast.List | ast.Tuple):
        return [isinstance(element, ast.Starred) for element in loop.iterable.elts] == [False]
    named = function.__globals__.get(getattr(loop.iterable, "id", ""))
    return type(named) in (dict, list, tuple, set) and len(named) == 1


def _varying_names(loop: ast.For) -> frozenset[str]:
    varying = assigned_names(loop.target)
    for node in own_nodes(loop):
        is_assignment = isinstance(node, ast.Assign | ast.AnnAssign | ast.withitem)
        if isinstance(node, ast.AugAssign) or (is_assignment and mentioned_names(node) & varying):
            varying |= assigned_names(node)
    return varying


def _refilled_names(loop: ast.For, varying: frozenset[str]) -> frozenset[str]:
    names: set[str] = set()
    for statement in loop.body:
        match statement:
            case ast.Assign([ast.Subscript(ast.Name(name), ast.Constant())], value) | ast.Expr(
                ast.Call(ast.Attribute(ast.Name(name), "update")) as value
            ) if mentioned_names(value) & varying:
                names.add(name)
            case _:
                pass
    return frozenset(names) - assigned_names(loop)
