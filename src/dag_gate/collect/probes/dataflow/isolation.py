"""Functions whose source alone is sent to another interpreter."""

import ast
import builtins
from collections.abc import Iterator

from dag_gate._airflow import task_calls, task_code
from dag_gate.collect.probes.dataflow.reading import Reading
from dag_gate.collect.sources import Function
from dag_gate.model.dataflow import Sight, Sighting
from dag_gate.model.findings import Location

_ISOLATING = (
    "_BasePythonVirtualenvOperator",
    "_DockerDecoratedOperator",
    "_KubernetesDecoratedOperator",
)
# What the script that Airflow writes around the function may define.
_SCRIPT_NAMES = {"cloudpickle", "dill", "os", "pickle", "sys", "types", "virtualenv_string_args"}


def isolation_sightings(reading: Reading) -> Iterator[Sighting]:
    """Yield what such a function takes from its module, or from the context, and will not find."""
    function, trace = reading.function, reading.trace
    node = trace.definition_of(function) if function and reading.is_a(*_ISOLATING) else None
    if function is None or node is None or function.__name__ == "execute":
        return
    outer = function.__globals__.keys() | function.__code__.co_freevars
    missing = outer - _bound_names(node) - _SCRIPT_NAMES - vars(builtins).keys()
    for name in _names_read(node):
        if name.id in missing and not name.id.startswith("__"):
            missing.remove(name.id)
            at = Location(function.__code__.co_filename, name.lineno)
            yield Sighting(Sight.OUTER_NAME, at, name.id)
    if shared := task_calls.shared_context_keys(reading.cls):
        for read in trace.reads_of("context"):
            is_withheld = read.key in task_code.CONTEXT_KEYS - shared
            is_inside = node.lineno <= read.location.line <= (node.end_lineno or 0)
            if is_withheld and is_inside and read.if_missing != "default" and not read.guarded:
                yield Sighting(Sight.WITHHELD_KEY, read.location, read.key)


def _bound_names(function: Function) -> set[str]:
    names: set[str] = set()
    for node in ast.walk(function):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            names.add(node.id)
        elif isinstance(node, ast.alias):
            names.add((node.asname or node.name).partition(".")[0])
        elif isinstance(node, ast.arg):
            names.add(node.arg)
        else:
            names.add(getattr(node, "name", None) or "")
    return names


def _names_read(node: ast.AST, is_top: bool = True) -> Iterator[ast.Name]:
    """Yield the names that are evaluated: not annotations, nor the decorators Airflow strips."""
    if isinstance(node, ast.Name):
        yield node
    for field, content in ast.iter_fields(node):
        if field in ("annotation", "returns") or (is_top and field == "decorator_list"):
            continue
        parts: list[object] = content if isinstance(content, list) else [content]  # pyright: ignore[reportUnknownVariableType]
        for part in parts:
            if isinstance(part, ast.AST):
                yield from _names_read(part, False)
