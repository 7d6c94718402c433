"""Tell whether templates use the data interval as it is, or compute a period of their own."""

import re

from jinja2 import nodes

from dag_gate.collect.probes.templates.scopes import Scope
from dag_gate.model.findings import Location

_ENDS = {"data_interval_start", "data_interval_end"}
_FORMATTING = (
    "strftime",
    "isoformat",
    "format",
    "date",
    "timestamp",
    "to_",
    "in_t",
    "int_",
    "ds",
    "ts",
)


def plain_interval(printed: list[tuple[nodes.Node, Scope]]) -> Location | None:
    """Return where the interval's start is written, if both ends are and neither is shifted."""
    plain: dict[str, Location] = {}
    for node, scope in printed:
        if "data_interval" not in scope.text.value or _only_logs(scope.text.value):
            continue
        end = (scope.path_of(subject := _formatted(node)) or ("",))[-1]
        if end in _ENDS and not scope.guards:
            plain.setdefault(end, scope.text.location_of(end, subject.lineno))
        elif any(it.name in _ENDS or it.name in scope.names for it in node.find_all(nodes.Name)):
            return None
    return plain["data_interval_start"] if plain.keys() == _ENDS else None


def _only_logs(command: str) -> bool:
    """Tell whether a command is one `echo` of something other than a query."""
    outside_tags = re.sub(r"\{\{.*?\}\}", "", command).strip()
    return outside_tags.startswith("echo") and not re.search(r"(?i)[<>|;&\n]|select", outside_tags)


def _formatted(node: nodes.Node) -> nodes.Node:
    """Return the value that a chain of formatting calls and filters starts from."""
    match node:
        case nodes.Filter(node=nodes.Node() as inner, name=name) if name.startswith(_FORMATTING):
            return _formatted(inner)
        case nodes.Call(node=nodes.Getattr(node=inner, attr=name)) if name.startswith(_FORMATTING):
            return _formatted(inner)
        case _:
            return node
