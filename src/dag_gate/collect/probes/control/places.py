"""Finding the line on which a key or a name is written."""

import ast
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from dag_gate.collect.context import ProbeContext
from dag_gate.model.findings import Location

_MOST_NAMES_FOLLOWED = 4


def place_of(text: str, subject: Any, argument: str, context: ProbeContext) -> Location:
    """Return where a string or keyword stands in an argument of a task or DAG, or else near it."""
    origin = context.origin(subject)
    if not (written := origin.written.get(argument)):
        return origin.location
    level = [written]
    for _ in range(_MOST_NAMES_FOLLOWED):
        parts = [(part, list(ast.walk(part.node))) for part in level]
        for part, nodes in parts:
            if node := _spelling(text, nodes):
                return part.source.location(node)
        level = [
            origin.follow(replace(part, node=node))
            for part, nodes in parts
            for node in nodes
            if isinstance(node, ast.Name | ast.Attribute)
        ]
    return written.location


def first_place_of(text: str, context: ProbeContext) -> Location | None:
    """Return where a string or keyword first stands in the DAG file, or else in its helpers."""
    for source in filter(None, map(context.source, (context.path, *context.modules))):
        if node := _spelling(text, source.nodes):
            return source.location(node)
    return None


def _spelling(text: str, nodes: Iterable[ast.AST]) -> ast.Constant | ast.keyword | None:
    for node in nodes:
        if isinstance(node, ast.Constant) and node.value == text:
            return node
        if isinstance(node, ast.keyword) and node.arg == text:
            return node
    return None
