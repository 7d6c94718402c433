"""Jinja in a task's Python function: the commands that it returns, and strings nobody renders."""

import ast
import inspect
import re
from collections.abc import Iterator
from typing import Any

from dag_gate.collect.expressions import Written, assigned_value
from dag_gate.collect.origins import definition_of
from dag_gate.collect.probes.templates.messages import only_quotes
from dag_gate.collect.probes.templates.syntax import context_expression, single_braces
from dag_gate.collect.probes.templates.texts import HOLE, Literals, Text, literal_text
from dag_gate.collect.tracing.syntax import own_nodes
from dag_gate.model.templates import Place, Unrendered

_KEEPS_TEXT = ("dedent", "cleandoc", "strip", "lstrip", "rstrip")
_MOST_OPTIONS = 8


class Function:
    """The source of one of the user's functions."""

    def __init__(self, function: Any, written: Written) -> None:
        self.function = function
        self._written = written

    @classmethod
    def find(cls, function: Any) -> "Function | None":
        """Return the function's source, if it is the user's own."""
        function = inspect.unwrap(getattr(function, "func", function))
        found: Any = definition_of(function)
        return cls(function, Written(*found)) if found else None

    @property
    def _body(self) -> list[ast.AST]:
        body: Any = getattr(self._written.node, "body", [])
        statements: list[ast.AST] = [body] if isinstance(body, ast.AST) else body
        return [node for it in statements for node in (it, *own_nodes(it))]

    def returned(self, literals: Literals, field: str) -> Iterator[Text]:
        """Yield the strings that the function can return, with holes for what it computes."""
        for node in self._body:
            if isinstance(node, ast.Return) and node.value:
                near = Written(self._written.source, node.value)
                for value in self._options(node.value, frozenset()):
                    yield literals.text(value, (field,), near)

    def _options(self, node: ast.expr, open_names: frozenset[str]) -> list[str]:
        match node:
            case ast.Constant() | ast.JoinedStr():
                return [literal_text(node)]
            case ast.List(elts=items):
                return [text for item in items for text in self._options(item, open_names)]
            case ast.IfExp():
                return self._options(node.body, open_names) + self._options(node.orelse, open_names)
            case ast.BinOp(op=ast.Add()):
                heads, tails = (self._options(it, open_names) for it in (node.left, node.right))
                return [head + tail for head in heads for tail in tails][:_MOST_OPTIONS]
            case ast.Call(func=ast.Attribute(attr=name) | ast.Name(id=name)) if name in _KEEPS_TEXT:
                subject = node.args[0] if node.args else getattr(node.func, "value", node.func)
                return self._options(subject, open_names)
            case ast.Name(id=name) if name not in open_names:
                return self._variable(node, open_names | {name})
            case _:
                return [HOLE]

    def _variable(self, node: ast.Name, open_names: frozenset[str]) -> list[str]:
        if node.id not in self.function.__code__.co_varnames:
            value = self._outer_value(node.id)
            return [value if isinstance(value, str) else HOLE]
        assigned = assigned_value(Written(self._written.source, node))
        return self._options(assigned.node, open_names) if assigned else [HOLE]

    def _outer_value(self, name: str) -> Any:
        return (
            self.function.__globals__.get(name) if name in self.function.__code__.co_names else None
        )

    def unrendered(
        self, literals: Literals, given: Any, rendered: list[str]
    ) -> Iterator[Unrendered]:
        """Yield the Jinja in the function's strings, constants and defaults that apply."""
        source = self._written.source
        strings = [
            parameter.default
            for name, parameter in inspect.signature(self.function).parameters.items()
            if given is not None and name not in given
        ]
        found: list[tuple[str, re.Match[str] | None, Written | None]] = [
            (value, context_expression(value), None) for value in strings if type(value) is str
        ]
        for node in self._body:
            value = self._outer_value(node.id) if isinstance(node, ast.Name) else literal_text(node)
            if type(value) is not str or "{" not in value or not isinstance(node, ast.expr):
                continue
            if not isinstance(
                source.parent(node), ast.Expr | ast.JoinedStr | ast.Compare | ast.Assert
            ):
                halved = single_braces(value) if isinstance(node, ast.JoinedStr) else ()
                match = context_expression(value) or next(
                    (it for it in halved if it[0][1] == " "), None
                )
                found.append((value, match, Written(source, node)))
        for value, match, near in found:
            if match and not (near and only_quotes(near, match, rendered)):
                location = literals.text(value, (), near).locate(match.start())
                expression = match[0].replace(HOLE, "...")
                yield Unrendered(Place.CALLABLE, location, self.function.__name__, expression)
