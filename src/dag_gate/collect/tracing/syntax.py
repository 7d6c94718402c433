"""Questions about syntax alone. The answers are kept, since many tasks share their code."""

import ast
from collections.abc import Iterator
from functools import cache

from dag_gate.collect.sources import Function

_DYNAMIC = {"__dict__", "__getattr__", "__setattr__", "globals", "setattr", "vars"}


def own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """Yield the nodes below this one, without entering other functions and classes."""
    for child in ast.iter_child_nodes(node):
        yield child
        if not isinstance(child, Function | ast.ClassDef):
            yield from own_nodes(child)


@cache
def assigned_names(node: ast.AST) -> frozenset[str]:
    """Return the variables that a statement or a target binds."""
    names: set[str | None] = set()
    for part in (node, *own_nodes(node)):
        if isinstance(part, ast.Name) and not isinstance(part.ctx, ast.Load):
            names.add(part.id)
        elif isinstance(part, ast.MatchAs | ast.MatchStar | ast.ClassDef):
            names.add(part.name)
    return frozenset(filter(None, names))


@cache
def mentioned_names(node: ast.AST) -> frozenset[str]:
    """Return the variables that occur anywhere in a node."""
    return frozenset(part.id for part in ast.walk(node) if isinstance(part, ast.Name))


@cache
def rebound_names(tree: ast.Module) -> frozenset[str]:
    """Return the variables that some function of a module declares global or nonlocal."""
    declarations = (it for it in statements_in(tree) if isinstance(it, ast.Global | ast.Nonlocal))
    return frozenset(name for declaration in declarations for name in declaration.names)


def statements_in(node: ast.AST) -> Iterator[ast.AST]:
    """Yield every statement below a node. This is much quicker than a walk of all nodes."""
    for block in ("body", "orelse", "handlers", "finalbody", "cases"):
        for statement in getattr(node, block, ()):
            yield statement
            yield from statements_in(statement)


@cache
def may_define(tree: ast.Module, attribute: str) -> bool:
    """Tell whether a module's code could give some object an attribute of this name."""
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(_, name, ast.Store()) if name == attribute:
                return True
            case ast.Global(names) if attribute in names:
                return True
            case ast.Name(name) | ast.Attribute(_, name) | ast.FunctionDef(name) if (
                name in _DYNAMIC
            ):
                return True
            case _:
                pass
    return False
