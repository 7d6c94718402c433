"""Templates that the DAG file treats as if they were already their values."""

import ast
import re
from collections.abc import Iterator

from dag_gate.collect.context import ProbeContext
from dag_gate.collect.probes.templates.syntax import context_expression
from dag_gate.collect.probes.templates.texts import literal_text
from dag_gate.model.templates import Place, Unrendered

_SUSPECT = re.compile(r"""\}\}["'] *(?:\.(?:replace|split)|[=!]=)| = ["']\{\{""")


def used_while_parsing(context: ProbeContext) -> Iterator[Unrendered]:
    """Yield the comparisons and string methods that cannot do to a template what they mean to."""
    source = context.source(context.path)
    if not source or not _SUSPECT.search(source.text):
        return
    templates = _constants(source.nodes)
    for node in source.nodes:
        match node:
            case ast.Compare(left=subject, ops=[ast.Eq() | ast.NotEq()], comparators=[other]):
                operation = "=="
            case ast.Call(
                func=ast.Attribute(value=subject, attr="replace" | "split" as operation),
                args=[other, *_],
            ):
                pass
            case _:
                continue
        text = templates.get(getattr(subject, "id", ""), "") or literal_text(subject)
        jinja, operand = context_expression(text), literal_text(other)
        is_value = isinstance(other, ast.Constant) and operand and "{" not in operand
        if jinja and jinja[0] == text and is_value and operand not in text:
            yield Unrendered(Place.PARSE_TIME, source.location(node), operation, text)


def _constants(nodes: list[ast.AST]) -> dict[str, str]:
    """Return the strings whose names mean nothing else anywhere in the file."""
    bound = [node.arg for node in nodes if isinstance(node, ast.arg)]
    bound += [it.id for it in nodes if isinstance(it, ast.Name) and isinstance(it.ctx, ast.Store)]
    return {
        target.id: literal_text(node.value)
        for node in nodes
        if isinstance(node, ast.Assign) and isinstance(node.value, ast.Constant)
        if isinstance(target := node.targets[0], ast.Name) and bound.count(target.id) == 1
    }
