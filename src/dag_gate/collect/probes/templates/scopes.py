"""What a template can see at one point: its names, and the tests that it has passed."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from jinja2 import Environment, StrictUndefined, nodes

from dag_gate.collect.probes.templates.notes import Notes
from dag_gate.collect.probes.templates.samples import Sample
from dag_gate.collect.probes.templates.texts import Text

NOT_BY_DEFAULT = "*"
"""A guard: with the default params, this branch is not taken."""


@dataclass(frozen=True)
class Scope:
    """The surroundings of an expression."""

    text: Text
    notes: Notes
    environment: Environment
    context: Mapping[str, Sample | None]
    params: Mapping[str, Any]
    """The params' defaults, where a run is sure to use them."""
    names: dict[str, Sample | None] = field(default_factory=dict[str, Sample | None])
    """What the template itself defines."""
    guards: frozenset[str] = frozenset()
    """The words that occur in the enclosing tests."""
    has_unknown_names: bool = False

    @property
    def is_strict(self) -> bool:
        """Tell whether merely writing out something undefined is an error."""
        return issubclass(self.environment.undefined, StrictUndefined)

    def inner(self, *names: str) -> "Scope":
        """Return the scope of a block, whose assignments end with it."""
        return replace(self, names=self.names | dict.fromkeys(names))

    def under(self, test: nodes.Node, *, is_taken: bool = True) -> "Scope":
        """Return the scope of code that depends on a test."""
        words: set[str] = set() if is_taken else {NOT_BY_DEFAULT}
        for node in (test, *test.find_all(nodes.Expr)):
            words.update(str(getattr(node, part, "")) for part in ("name", "attr", "value"))
            if isinstance(node, nodes.Name) and node.name in self.names:
                words.add(NOT_BY_DEFAULT)  # The test that counts was made earlier, out of sight.
        return replace(self, guards=self.guards | words)

    def tests(self, *words: str) -> bool:
        """Tell whether one of the enclosing tests has one of these words."""
        return not self.guards.isdisjoint(words)

    def path_of(self, node: nodes.Node) -> tuple[str, ...]:
        """Return `("params", "a")` for `params.a` or `params["a"]`, or else nothing."""
        match node:
            case nodes.Name(name=name) if name not in self.names:
                return (name,)
            case nodes.Getattr(attr=key) | nodes.Getitem(arg=nodes.Const(value=str(key))):
                owner = self.path_of(node.node)
                return (*owner, key) if owner else ()
            case _:
                return ()


def spelling(node: nodes.Node) -> str:
    """Return an expression in short, for a message."""
    match node:
        case nodes.Name(name=name):
            return name
        case nodes.Const(value=value):
            return repr(value)
        case nodes.Getattr():
            return f"{spelling(node.node)}.{node.attr}"
        case nodes.Getitem():
            return f"{spelling(node.node)}[{spelling(node.arg)}]"
        case nodes.Call():
            return f"{spelling(node.node)}(...)"
        case nodes.Filter(node=nodes.Node() as operand):
            return f"{spelling(operand)} | {node.name}"
        case nodes.BinExpr():
            return f"{spelling(node.left)} {node.operator} {spelling(node.right)}"
        case _:
            return "..."
