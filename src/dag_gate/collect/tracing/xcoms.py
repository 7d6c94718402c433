"""Calls of the task instance's methods, above all `xcom_pull` and `xcom_push`."""

import ast
from types import FunctionType

from dag_gate._airflow.task_code import RUNTIME_CLASSES
from dag_gate.collect.tracing.binding import misfit
from dag_gate.collect.tracing.frames import Frame
from dag_gate.collect.tracing.uses import use
from dag_gate.collect.tracing.values import (
    UNKNOWN,
    Arguments,
    Items,
    Known,
    Received,
    Text,
    Value,
    options,
    text_of,
)
from dag_gate.model.dataflow import RETURN_KEY, Sight, Usage, XComPull

PULLS = ("xcom_pull", "axcom_pull")
PUSHES = ("xcom_push", "axcom_push")
_NONE = Known(None)


def call_supplied(path: str, arguments: Arguments, node: ast.AST, frame: Frame) -> Value | None:
    """Read a call of a method of something in the context."""
    owner, _, name = path.partition(".")
    if owner != "ti" or not name:
        return None
    method = getattr(RUNTIME_CLASSES[owner], name, None)
    if name in PULLS + PUSHES and isinstance(method, FunctionType):
        with_self = Arguments(
            [UNKNOWN, *arguments.positional], arguments.keywords, open=arguments.open
        )
        if reason := misfit(method, with_self):
            frame.trace.see(Sight.UNFIT_CALL, frame.at(node), path, reason)
            frame.trace.lost_track = True
            return UNKNOWN
    if name in PULLS:
        return _pull(arguments, node, frame)
    if name in PUSHES:
        return push(arguments, node, frame)
    return frame.trace.context if name == "get_template_context" else None


def push(arguments: Arguments, node: ast.AST, frame: Frame) -> Value:
    """Note a call of `xcom_push`."""
    key, value = arguments.get(0, "key") or Text(), arguments.get(1, "value") or UNKNOWN
    use(value, Usage.OTHER, node, frame)
    frame.trace.pushes.append((frame.at(node), key, value))
    return _NONE


def _pull(arguments: Arguments, node: ast.AST, frame: Frame) -> Value:
    trace = frame.trace
    sources = options(arguments.get(0, "task_ids") or _NONE)
    keys = options(arguments.get(2, "key") or Known(RETURN_KEY))
    if len(sources) > 1 and len(keys) > 1:
        keys = [UNKNOWN]  # which key goes with which task is not known
    dag = arguments.get(1, "dag_id") or _NONE
    other_run = (
        arguments.open
        or (text_of(dag) is None and not _is_off(dag))
        or not _is_off(arguments.get(3, "include_prior_dates"))
        or not _is_off(arguments.keywords.get("run_id"))
    )
    result = Received()
    # Several tasks, or several map indexes, give a list of values and not the value.
    result.inspected = "map_indexes" in arguments.keywords or "default" in arguments.keywords
    is_conditional = trace.conditions > 0 or len(sources) * len(keys) > 1
    for source in sources:
        result.inspected |= text_of(source) is None
        for key in keys:
            pull = XComPull(
                trace.where_id_written(source) or frame.at(node),
                _task_ids(source),
                text_of(key),
                text_of(dag),
                other_run,
                conditional=is_conditional or (isinstance(source, Items) and not source.exact),
                in_callback=trace.in_callback,
                id_pattern=source.pattern if isinstance(source, Text) else None,
            )
            trace.pulls.append((pull, result))
    result.inspected |= len(sources) * len(keys) > 1
    return result


def _is_off(value: Value | None) -> bool:
    return value is None or (isinstance(value, Known) and (value.obj is None or value.obj is False))


def _task_ids(source: Value) -> tuple[str, ...] | None:
    if isinstance(source, Known) and source.obj is None:
        return ()
    elements = source.elements if isinstance(source, Items) and source.closed else [source]
    ids = [text_of(element) for element in elements]
    return tuple(filter(None, ids)) if ids and all(ids) else None
