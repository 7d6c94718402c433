"""Values that a parse works out and several tasks' functions read, which Airflow never stores."""

import ast
import inspect
from collections import defaultdict
from datetime import date
from pathlib import PurePath
from types import FunctionType
from typing import Any
from uuid import UUID

from dag_gate.collect.expressions import Written
from dag_gate.collect.origins import definition_of

_PLAIN = (str, int, float, date, UUID, PurePath)


def shared_values(dag: Any) -> dict[str, tuple[str, Written]]:
    """Return, by name, the text and one use of each plain value that two or more tasks read."""
    uses: dict[tuple[str, str], list[Written]] = defaultdict(list)
    readings: dict[FunctionType, dict[tuple[str, str], Written]] = {}
    for task in dag.tasks:
        if type(function := getattr(task, "python_callable", None)) is FunctionType:
            if function not in readings:
                readings[function] = _outer_values(function)
            for key, use in readings[function].items():
                uses[key].append(use)
    return {name: (text, found[0]) for (name, text), found in uses.items() if len(found) > 1}


def _outer_values(function: FunctionType) -> dict[tuple[str, str], Written]:
    """Return a use of each plain global or enclosing variable, by its name and text."""
    if not (definition := definition_of(function)):
        return {}
    try:
        outer = inspect.getclosurevars(inspect.unwrap(function))
    except ValueError:  # A variable around it has not been assigned.
        return {}
    values = {**outer.globals, **outer.nonlocals}
    source, body = definition
    return {
        (node.id, str(values[node.id])): Written(source, node)
        for node in ast.walk(body)
        if isinstance(node, ast.Name) and issubclass(type(values.get(node.id)), _PLAIN)
    }
