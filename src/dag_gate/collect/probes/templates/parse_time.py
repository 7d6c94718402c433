"""Templates that the DAG file treats as if they were already their values."""

import ast
import re
from collections.abc import Iterator

from dag_gate.collect.context import ProbeContext
from dag_gate.collect.expressions import Written, assigned_value
from dag_gate.collect.probes.templates.syntax import context_expression
from dag_gate.collect.probes.templates.texts import literal_text
from dag_gate.model.templates import Place, Unrendered

_SUSPECT = re.compile(r"""\}\}["'] *(?:\.(?:replace|split)|[=!]=)| = ["']\{\{""")


def used_while_parsing(context: ProbeContext) -> Iterator[Unrendered]:
    """Yield the comparisons and string methods that cannot do to a template what they mean to."""
    source = context.source(context.path)
    if not source or not _SUSPECT.search(source.text):
        return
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
        written = Written(source, subject)
        text = literal_text((assigned_value(written) or written).node)
        jinja, operand = context_expression(text), literal_text(other)
        is_value = isinstance(other, ast.Constant) and operand and "{" not in operand
        if jinja and jinja[0] == text and is_value and operand not in text:
            yield Unrendered(Place.PARSE_TIME, source.location(node), operation, text)
