"""Which `default_args` reach an operator."""

import ast
import difflib
import inspect
import re
from functools import cache
from typing import Any

from airflow.sdk import DAG, BaseOperator

from dag_gate.collect.context import ProbeContext
from dag_gate.collect.probes.control.places import first_place_of, place_of
from dag_gate.collect.probes.control.settings import Settings, sequence
from dag_gate.model.control import UnusedDefault
from dag_gate.model.findings import Location
from dag_gate.names import Names

# What Airflow 2 or other tools call these settings.
_OTHER_NAMES = {
    "schedule_interval": "schedule",
    "timetable": "schedule",
    "concurrency": "max_active_tasks",
    "task_concurrency": "max_active_tis_per_dag",
    **dict.fromkeys(("retry", "max_retries", "num_retries", "retry_count"), "retries"),
    **dict.fromkeys(("retry_interval", "retry_wait"), "retry_delay"),
    **dict.fromkeys(("on_failure", "failure_callback", "on_error_callback"), "on_failure_callback"),
    **dict.fromkeys(("timeout", "task_timeout"), "execution_timeout"),
    "priority": "priority_weight",
}
_DEFAULTS_HINT = re.compile(r"""default_args|retries["']""", re.IGNORECASE)
_LIKENESS = 0.82


def unused_defaults(dag: Any, context: ProbeContext) -> tuple[UnusedDefault, ...]:
    """Return the keys of the DAG's and its groups' `default_args` that no operator takes."""
    defaults: dict[Any, Any] = dict(dag.default_args)
    for group in dag.task_group.get_task_group_dict().values():
        defaults |= group.default_args
    keys = {key for key in defaults if isinstance(key, str)} - _arguments(BaseOperator)
    if not keys:
        return ()
    classes = {Settings(task).operator_class for task in dag.tasks} | {BaseOperator}
    taken = {argument for operator_class in classes for argument in _arguments(operator_class)}
    unused: list[UnusedDefault] = []
    for key in sorted(keys - taken):
        location = place_of(key, dag, "default_args", context)
        if key not in _line_at(location, context):
            location = first_place_of(key, context) or location
        # Defaults that other DAGs share may hold the timeout of their sensors.
        is_shared = location.path != context.path or len(context.dags) > 1
        if key == "timeout" and (is_shared or keys & {"mode", "poke_interval"}):
            continue
        meaning = _meaning(key, taken)
        if meaning in taken:
            unused.append(
                UnusedDefault(key, location, resembles=None if meaning in defaults else meaning)
            )
        elif meaning and not (
            meaning in context.origin(dag).written
            and _same(defaults[key], getattr(dag, meaning, None))
        ):
            unused.append(UnusedDefault(key, location, dag_argument=meaning))
    return tuple(unused)


def forgotten_defaults(dag: Any, context: ProbeContext) -> Location | None:
    """Return where the file defines default arguments that it never mentions again."""
    source = context.source(context.path)
    if dag.default_args or not source or not _DEFAULTS_HINT.search(source.text):
        return None
    names = [node for node in source.nodes if isinstance(node, ast.Name)]
    read = {name.id for name in names if isinstance(name.ctx, ast.Load)}
    for name in names:
        if name.id not in read and _holds_defaults(name, source.parent(name)):
            return source.location(name)
    return None


def _holds_defaults(name: ast.Name, assignment: ast.AST | None) -> bool:
    """Tell from its name or its keys whether a variable was meant as `default_args`."""
    value = getattr(assignment, "value", None)
    written = value.keys if isinstance(value, ast.Dict) else ()
    keys = {getattr(key, "value", None) for key in written}
    if name.id.lower().endswith("default_args"):
        return isinstance(value, ast.Call) or bool(keys)
    return len(keys) > 1 and "retries" in keys and keys <= _arguments(BaseOperator)


def _meaning(key: str, taken: set[str]) -> str | None:
    """Return the argument of an operator or of the DAG that a key stands for."""
    common = sorted((_arguments(BaseOperator) | _arguments(DAG)) - {"sla_miss_callback"})
    close = difflib.get_close_matches(key, common, 1, _LIKENESS) or Names(taken).meant_by(key)
    return _OTHER_NAMES.get(key) or next(iter(close), None)


def _same(written: Any, actual: Any) -> bool:
    if isinstance(actual, set):
        return sorted(map(str, sequence(written))) == sorted(sequence(actual))
    return bool(written == actual)


def _line_at(location: Location, context: ProbeContext) -> str:
    source = context.source(location.path)
    return "".join(source.lines[location.line - 1 : location.line]) if source else ""


@cache
def _arguments(owner: type) -> frozenset[str]:
    """Return the named arguments of the constructors of a class and its bases."""
    constructors = (inspect.unwrap(vars(base).get("__init__", object)) for base in owner.__mro__)
    codes = [
        constructor.__code__ for constructor in constructors if inspect.isfunction(constructor)
    ]
    return frozenset(
        name
        for code in codes
        for name in code.co_varnames[1 : code.co_argcount + code.co_kwonlyargcount]
    )
