"""Notes what the code does with a value."""

import ast

from dag_gate._airflow.task_code import output_of
from dag_gate.collect.tracing.frames import Frame
from dag_gate.collect.tracing.values import (
    Container,
    Database,
    Known,
    Received,
    Supplied,
    Value,
    options,
)
from dag_gate.model.dataflow import Sight, Usage, Use

_ERRORS_OF_A_WRONG_USE = (
    "KeyError",
    "TypeError",
    "AttributeError",
    "ValueError",
    "JSONDecodeError",
)


def use(value: Value, usage: Usage, node: ast.AST, frame: Frame, name: str = "") -> None:
    """Note one use of a value."""
    trace = frame.trace
    for option in options(value):
        if isinstance(option, Received):
            recovers = usage is not Usage.TEST and trace.catches(*_ERRORS_OF_A_WRONG_USE)
            option.uses.append(Use(Usage.OTHER if recovers else usage, frame.at(node), name))
        elif isinstance(option, Supplied) and usage is Usage.TEST:
            trace.tested.add(option.path)
        elif isinstance(option, Supplied):
            trace.note_use(option.path)
        elif isinstance(option, Database):
            trace.see(Sight.DATABASE, frame.at(node), f"settings.{option.name}")
        elif isinstance(option, Known) and (task_id := output_of(option.obj)):
            trace.see(Sight.CAPTURED_OUTPUT, frame.at(node), task_id)


def inspect(value: Value, frame: Frame) -> None:
    """Note that the code adapts to what a value is, or alters it."""
    for option in options(value):
        if isinstance(option, Received):
            option.inspected = True
        elif isinstance(option, Supplied):
            frame.trace.tested.add(option.path)


def change(container: Container, node: ast.AST, frame: Frame) -> None:
    """Note that the code alters a collection."""
    container.exact = False
    if container.shared_as:
        frame.trace.see(Sight.GLOBAL_WRITE, frame.at(node), container.shared_as)
