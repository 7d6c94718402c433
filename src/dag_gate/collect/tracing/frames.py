"""The variables of one call, and the two entry points of the walk."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import singledispatch
from typing import Any

from dag_gate.collect.sources import Function
from dag_gate.collect.tracing.syntax import assigned_names
from dag_gate.collect.tracing.trace import Trace
from dag_gate.collect.tracing.values import UNKNOWN, Container, Value, either, options
from dag_gate.model.findings import Location

Names = dict[str, Value]


@dataclass(eq=False)
class Frame(Value):
    """A function or module that is being read. As a value, it is that module."""

    trace: Trace
    path: str
    outer: "Frame | None" = None
    """The frame in which the function was defined, if that was read too."""
    function: Any = None
    """Otherwise the real function, whose closure and globals hold the other names."""
    names: Names = field(default_factory=Names)
    declared_outer: set[str] = field(default_factory=set[str])
    returns: list[tuple[Location, Value]] = field(default_factory=list[tuple[Location, Value]])
    loop_exits: list[Names] = field(default_factory=list[Names])
    falls_through: bool = False
    yields: bool = False
    entered: "Frame | None" = None
    """In the frame that stands for Airflow, the frame of the function that it called."""

    def at(self, node: ast.AST) -> Location:
        """Return where a node of this frame's code is."""
        return Location(self.path, getattr(node, "lineno", 1))

    def merge(self, paths: list[Names]) -> bool:
        """Go on from the end of any of these paths, and tell whether there is one."""
        if len(paths) == 1:
            self.names = paths[0]
        elif paths:
            names = {name for path in paths for name in path}
            self.names = {
                name: either(path[name] for path in paths if name in path) for name in names
            }
        return bool(paths)

    def blur(self, names: Iterable[str]) -> None:
        """Allow that these variables have changed in a way that was not followed."""
        for name in names:
            if name in self.names:
                self.names[name] = either([self.names[name], UNKNOWN])


@dataclass(eq=False)
class Closure(Value):
    """A function that the code being read defines."""

    node: Function
    frame: Frame
    defaults: Names


@singledispatch
def evaluate(node: ast.AST, frame: Frame) -> Value:
    """Read an expression and return what is known of its value."""
    for child in ast.iter_child_nodes(node):
        evaluate(child, frame)
    return UNKNOWN


@singledispatch
def execute(node: ast.AST, frame: Frame) -> bool:
    """Read a statement and tell whether the next one can be reached."""
    if isinstance(node, ast.ClassDef):
        frame.trace.lost_track = True
        frame.names[node.name] = UNKNOWN
    elif isinstance(node, ast.Delete):
        frame.names |= dict.fromkeys(assigned_names(node), UNKNOWN)
        _delete_items(node, frame)
    else:
        evaluate(node, frame)
    return True


def _delete_items(node: ast.Delete, frame: Frame) -> None:
    owners = (evaluate(it.value, frame) for it in node.targets if isinstance(it, ast.Subscript))
    for owner in options(either(owners)):
        if isinstance(owner, Container):
            owner.closed = owner.exact = False


def execute_block(block: list[ast.stmt], frame: Frame) -> bool:
    """Read statements in turn and tell whether their end can be reached."""
    for statement in block:
        frame.trace.step()
        if not execute(statement, frame):
            return False
    return True
