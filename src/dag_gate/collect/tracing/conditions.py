"""Conditions, which are decided where this task's constants and arguments settle them."""

import ast
import operator
from collections.abc import Callable
from typing import Any

from dag_gate.collect.tracing.frames import Frame, evaluate
from dag_gate.collect.tracing.members import elements_of
from dag_gate.collect.tracing.uses import inspect, use
from dag_gate.collect.tracing.values import (
    UNKNOWN,
    Context,
    Instance,
    Items,
    Known,
    Supplied,
    Value,
    is_scalar,
    options,
    text_of,
    type_of,
)
from dag_gate.model.dataflow import Usage

_EQUALITIES: dict[type, Callable[[Any, Any], bool]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Is: operator.eq,
    ast.IsNot: operator.ne,
}


def truth_of(value: Value, node: ast.AST, frame: Frame) -> bool | None:
    """Note that a value is tested, and return the outcome if it is settled."""
    use(value, Usage.TEST, node, frame)
    if not frame.trace.decides or not isinstance(value, Known) or not is_scalar(value):
        return None
    frame.trace.left_out_code = True
    return bool(value.obj)


def decide(test: ast.expr, frame: Frame) -> bool | None:
    """Read a condition, and return the outcome if it is settled."""
    return truth_of(evaluate(test, frame), test, frame)


def compare(node: ast.Compare, frame: Frame) -> Value:
    """Read a comparison."""
    left, right, *_ = [evaluate(side, frame) for side in (node.left, *node.comparators)]
    kind = type(node.ops[0])
    if kind in (ast.In, ast.NotIn):
        found = _contains(right, left, frame)
        return Instance(bool) if found is None else Known(found is (kind is ast.In))
    if kind not in _EQUALITIES:
        note_arithmetic(left, right, node, frame)
        note_arithmetic(right, left, node, frame)
        return UNKNOWN
    for side, other in ((left, right), (right, left)):
        for option in options(side):
            if isinstance(option, Supplied):
                frame.trace.tested.add(option.path)
        if type_of(other) is not type(None):
            use(side, Usage.OTHER, node, frame)
    is_settled = len(node.ops) == 1 and is_scalar(left) and is_scalar(right)
    if is_settled and isinstance(left, Known) and isinstance(right, Known):
        return Known(_EQUALITIES[kind](left.obj, right.obj))
    return UNKNOWN


def note_arithmetic(side: Value, other: Value, node: ast.AST, frame: Frame) -> None:
    """Note the use of one side of an operation that takes a number only with another."""
    use(side, Usage.ARITHMETIC if type_of(other) in (int, float) else Usage.OTHER, node, frame)


def _contains(whole: Value, part: Value, frame: Frame) -> bool | None:
    text = text_of(part)
    inspect(whole, frame)
    if isinstance(whole, Context | Supplied):
        prefix = f"{whole.path}." if isinstance(whole, Supplied) else ""
        frame.trace.tested.add(prefix + (text or "*"))
    if text is None:
        return None
    if (whole_text := text_of(whole)) is not None:
        return text in whole_text
    texts = [text_of(it) for it in elements_of(whole) or ()] if isinstance(whole, Items) else []
    return text in texts if texts and None not in texts else None
