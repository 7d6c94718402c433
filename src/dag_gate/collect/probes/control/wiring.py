"""Signs in the source that a dependency was meant."""

import ast
import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from dag_gate.collect.conditions import enclosing
from dag_gate.collect.context import ProbeContext
from dag_gate.collect.expressions import Written
from dag_gate.collect.origins import Origin
from dag_gate.collect.sources import Source
from dag_gate.model.control import WiringSlip

_CHAIN_IMPORT = re.compile(r"from airflow[\w.]* import (\([^)]*|.*)\bchain")


def is_named_after_loop(operator: Any, context: ProbeContext) -> bool:
    """Tell whether a loop puts a task in a variable that is read once the loop is over."""
    for frame in context.origin(operator).frames:
        if not (source := frame.source) or not frame.call:
            continue
        match source.parent(frame.call):
            case ast.Assign(targets=[ast.Name(id=name)]) as assignment:
                loop = _loop_around(assignment, source)
                if loop and _is_next_read(name, loop, source):
                    return True
            case _:
                pass
    return False


def _loop_around(node: ast.AST, source: Source) -> ast.For | None:
    loops = (outer for outer, _ in enclosing(source, node) if isinstance(outer, ast.For))
    return next((loop for loop in loops if source.scope(loop) is source.scope(node)), None)


@cache  # the tasks of a loop all ask the same
def _is_next_read(name: str, loop: ast.For, source: Source) -> bool:
    later = (
        node
        for node in source.nodes
        if isinstance(node, ast.Name) and node.id == name and node.lineno > (loop.end_lineno or 0)
        if source.scope(node) is source.scope(loop)
    )
    first = min(later, key=lambda node: node.lineno, default=None)
    return first is not None and isinstance(first.ctx, ast.Load)


def wiring_slips(dag: Any, context: ProbeContext) -> tuple[WiringSlip, ...]:
    """Return the file's statements that wire less than they seem to, with its first DAG."""
    source = context.source(context.path)
    if not source or dag is not context.dags[0]:
        return ()
    return tuple(_slips(source, context.origin(dag)))


def _slips(source: Source, origin: Origin) -> Iterator[WiringSlip]:
    for statement in (node for node in source.nodes if type(node) is ast.Expr):
        match statement.value:
            case ast.Tuple(elts=parts):
                if any(map(_is_arrow, parts)) and any(isinstance(p, ast.Name) for p in parts):
                    yield WiringSlip("comma", source.location(statement))
            case ast.Call(func=ast.Name(id="chain" | "chain_linear"), args=[only]):
                tasks = origin.follow(Written(source, only)).node
                is_one = isinstance(tasks, ast.List) and len(tasks.elts) == 1
                is_list = isinstance(tasks, ast.List | ast.ListComp) and not is_one
                if is_list and _CHAIN_IMPORT.search(source.text):
                    yield WiringSlip("chain", source.location(statement))
            case _:
                pass


def _is_arrow(node: ast.expr) -> bool:
    return isinstance(node, ast.BinOp) and isinstance(node.op, ast.RShift | ast.LShift)
