"""Which statements give a name its value."""

import ast
import sys
from collections.abc import Sequence
from functools import cache

from dag_gate.collect.sources import Function, Source, read_source
from dag_gate.collect.user_code import is_user_code


def module_source(name: str) -> Source | None:
    """Return one of the user's imported modules."""
    path = getattr(sys.modules.get(name), "__file__", None)
    return read_source(path) if path and is_user_code(path) else None


def globals_named(source: Source, name: str) -> Sequence[ast.AST]:
    """Return the nodes that bind a name at the top level of a module."""
    return _bindings(source).get((source.tree, name), ())


def parameters_of(function: ast.AST) -> list[ast.arg]:
    """Return a function's named parameters."""
    if not isinstance(function, Function):
        return []
    return [*function.args.posonlyargs, *function.args.args, *function.args.kwonlyargs]


def binding_of(source: Source, node: ast.AST, name: str) -> tuple[ast.AST, Sequence[ast.AST]]:
    """Return the scope that gives a name its value here, and the nodes that do so."""
    while True:
        node = source.scope(node)
        bindings = _bindings(source).get((node, name), ())
        if bindings or node is source.tree:
            return node, bindings


@cache
def _bindings(source: Source) -> dict[tuple[ast.AST, str], list[ast.AST]]:
    found: dict[tuple[ast.AST, str], list[ast.AST]] = {}
    for node in source.nodes:
        match node:
            case ast.Name(name, ast.Store() | ast.Del()):
                key = source.scope(node), name
            case ast.arg(name):
                key = source.parent(source.parent(node) or node) or node, name
            case ast.alias(name, alias):
                key = source.scope(node), alias or name
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
                key = source.scope(node), name
            case _:
                continue
        found.setdefault(key, []).append(node)
    return found
