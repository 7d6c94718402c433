"""The context and what is in it: `ti`, `dag_run`, `params` and the rest."""

import ast

from dag_gate._airflow.task_calls import is_text_param
from dag_gate._airflow.task_code import CALLBACK_KEYS, CONTEXT_KEYS, has_runtime_attribute
from dag_gate.collect.tracing.frames import Frame
from dag_gate.collect.tracing.trace import DATES, Trace
from dag_gate.collect.tracing.values import (
    UNKNOWN,
    Context,
    Known,
    Method,
    Supplied,
    Text,
    Value,
    text_of,
)
from dag_gate.model.airflow2 import REMOVED_CONTEXT_KEYS
from dag_gate.model.dataflow import RUN_DATES, Sight
from dag_gate.model.findings import Location

MAPPINGS = ("params", "dag_run.conf")
_DATES_OF_RUN = {f"dag_run.{name}" for name in RUN_DATES}
_SHIFTS = {"add", "subtract", "start_of", "end_of", "replace", "set", "at", "next", "previous"}


def is_context_key(key: str, trace: Trace) -> bool:
    """Tell whether Airflow can supply this key to the code being read."""
    if key == "exception" and trace.operator is None:  # a DAG's callback only gets a reason
        return False
    return key in CONTEXT_KEYS or (trace.in_callback and key in CALLBACK_KEYS)


def context_value(key: str, trace: Trace) -> Value:
    """Return what Airflow puts in the context under a key."""
    if key == "task":
        return Known(trace.operator) if trace.operator else UNKNOWN
    if key == "dag":
        return Known(trace.dag)
    return Supplied("ti" if key == "task_instance" else key)


def read_context(context: Context, key: str, at: Location, if_missing: str, trace: Trace) -> Value:
    """Return the value of a context key, and note the read."""
    if key in context.entries:
        return context.entries[key]
    is_known = is_context_key(key, trace)
    is_removed = trace.in_callback and key in REMOVED_CONTEXT_KEYS
    if not is_known and not context.closed and not is_removed:
        return UNKNOWN
    # A callback that DAGs of all kinds share takes the date if there is one.
    is_optional = trace.in_callback and key in DATES and if_missing == "none"
    if (key in CONTEXT_KEYS or not is_known) and not is_optional:
        trace.read("context", key, at, if_missing)
    return context_value(key, trace)


def read_key(source: Supplied, key: Value, at: Location, if_missing: str, trace: Trace) -> Value:
    """Return an item of something in the context, and note the read of a param or of conf."""
    name = text_of(key)
    if source.path not in MAPPINGS or name is None:
        return UNKNOWN
    trace.read(source.path, name, at, if_missing)
    if if_missing != "raises":
        return Supplied(f"{source.path}.{name}")
    is_text = source.path == "params" and is_text_param(trace.operator or trace.dag, name)
    return Text() if is_text and not trace.is_tested("params", name) else UNKNOWN


def supplied_attribute(owner: Supplied, node: ast.Attribute, frame: Frame) -> Value:
    """Return an attribute of something in the context."""
    trace, path = frame.trace, f"{owner.path}.{node.attr}"
    if owner.path in _DATES_OF_RUN:
        trace.read("context", owner.path, frame.at(node), "raises")
    elif owner.path in RUN_DATES:
        trace.note_use(owner.path, is_shift=node.attr in _SHIFTS)
    elif owner.path in DATES and not hasattr(str, node.attr):
        note_missing(f"the string `{owner.path}`", node, frame)
    if owner.path not in ("ti", "dag_run"):
        return Method(owner, node.attr)
    if not has_runtime_attribute(owner.path, node.attr):
        note_missing(owner.path, node, frame)
        return UNKNOWN
    if node.attr == "dag_id":
        return Known(trace.dag.dag_id)
    if path == "ti.task_id" and trace.operator:
        return Known(trace.operator.task_id)
    return context_value("task", trace) if path == "ti.task" else Supplied(path)


def note_missing(owner: str, node: ast.Attribute, frame: Frame) -> None:
    """Note an attribute that does not exist, unless the code is ready for that."""
    trace = frame.trace
    if node.attr not in trace.tested and "AttributeError" not in trace.caught:
        trace.see(Sight.MISSING_ATTRIBUTE, frame.at(node), node.attr, owner)
