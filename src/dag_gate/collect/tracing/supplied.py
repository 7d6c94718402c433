"""The context and what is in it: `ti`, `dag_run`, `params` and the rest."""

import ast

from dag_gate._airflow.task_code import CALLBACK_KEYS, CONTEXT_KEYS, has_runtime_attribute
from dag_gate.collect.tracing.frames import Frame
from dag_gate.collect.tracing.trace import Trace
from dag_gate.collect.tracing.values import (
    UNKNOWN,
    Context,
    Known,
    Method,
    Supplied,
    Value,
    text_of,
)
from dag_gate.model.airflow2 import REMOVED_CONTEXT_KEYS
from dag_gate.model.dataflow import Sight
from dag_gate.model.findings import Location

MAPPINGS = ("params", "dag_run.conf")
_RUN_DATES = ("dag_run.logical_date", "dag_run.data_interval_start", "dag_run.data_interval_end")


def is_context_key(key: str, trace: Trace) -> bool:
    """Tell whether Airflow can supply this key to the code being read."""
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
    if key in CONTEXT_KEYS or not is_known:
        trace.read("context", key, at, if_missing)
    return context_value(key, trace)


def read_key(source: Supplied, key: Value, at: Location, if_missing: str, trace: Trace) -> Value:
    """Return an item of something in the context, and note the read of a param or of conf."""
    name = text_of(key)
    if source.path not in MAPPINGS or name is None:
        return UNKNOWN
    trace.read(source.path, name, at, if_missing)
    return Supplied(f"{source.path}.{name}") if if_missing != "raises" else UNKNOWN


def supplied_attribute(owner: Supplied, node: ast.Attribute, frame: Frame) -> Value:
    """Return an attribute of something in the context."""
    trace, path = frame.trace, f"{owner.path}.{node.attr}"
    if owner.path in _RUN_DATES:
        trace.read("context", owner.path, frame.at(node), "raises")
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
