"""Questions about syntax alone. The answers are kept, since many tasks share their code."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
_Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


@dataclass(frozen=True)
class Loop:
    """A loop, and the names whose value changes with each round."""

    iterable: ast.expr
    varying: frozenset[str]
    scope: ast.AST
    refilled: frozenset[str] = frozenset()
    """The dictionaries from before the loop into which each round writes such a value."""


def _covers(node: ast.AST, line: int) -> bool:
    if not isinstance(node, ast.stmt | ast.expr):
        return True
    first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
    return first <= line <= (node.end_lineno or first)


def nodes_at(node: ast.AST, line: int) -> Iterator[ast.AST]:
    """Yield the nodes that span a line, outermost first."""
    for child in ast.iter_child_nodes(node):
        if _covers(child, line):
            yield child
            yield from nodes_at(child, line)


def own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """Yield the nodes below this one, without entering other functions and classes."""
    for child in ast.iter_child_nodes(node):
        yield child
        if not isinstance(child, FunctionNode | ast.ClassDef):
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
def loops_at(tree: ast.Module, line: int) -> tuple[Loop, ...]:
    """Return the loops that a line is in."""
    loops: list[Loop] = []
    scope: ast.AST = tree
    for node in nodes_at(tree, line):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            scope = node
        elif isinstance(node, ast.For):
            varying = _varying_names(node)
            loops.append(Loop(node.iter, varying, scope, _refilled_names(node, varying)))
        elif isinstance(node, _Comprehension):
            loops += [Loop(it.iter, assigned_names(it.target), node) for it in node.generators]
    return tuple(loops)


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
