"""What a task returns and pushes."""

from collections import deque
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any

from dag_gate._airflow import task_calls, task_code
from dag_gate.collect.probes.dataflow.reading import Reading
from dag_gate.collect.tracing.values import (
    Context,
    Entries,
    Items,
    Known,
    Received,
    Value,
    either,
    is_scalar,
    options,
    pattern_of,
    text_of,
    type_of,
)
from dag_gate.model.dataflow import Output, Outputs, Shape

_MAX_DEPTH = 4
_SEQUENCES = {list, tuple, range, deque, Sequence}
_MAPPINGS = {dict, Mapping}
_MAX_TEMPLATES = 1000


def outputs_of(reading: Reading, whole: Reading) -> Outputs:
    """Return what a task hands on. `whole` is a reading that ruled nothing out."""
    trace, operator = whole.trace, whole.trace.operator
    is_read = bool(whole.frames) or _is_quiet(whole)
    returns, may_fall_through = _returns(whole)
    pushes = (
        Output(location, shapes_of(value), text_of(option) or pattern_of(option))
        for location, key, value in trace.pushes
        for option in options(key)
    )
    return Outputs(
        returns=returns,
        reachable=(returns if whole is reading else _returns(reading)[0]) or (),
        may_fall_through=may_fall_through,
        pushes=tuple(dict.fromkeys(pushes)),
        all_pushes_known=is_read and not trace.lost_track and not _template_pushes(whole),
        stores_result=task_calls.setting(operator, "do_xcom_push", True) is not False,
        multiple_outputs=bool(task_calls.setting(operator, "multiple_outputs")),
        repeats=task_calls.is_in_loop(operator),
    )


def _is_quiet(reading: Reading) -> bool:
    """Tell whether the task is one of the standard operators that push only their result."""
    return reading.is_a("BashOperator", "EmptyOperator") and task_calls.runs_as_stock(reading.cls)


def _template_pushes(reading: Reading) -> bool:
    """Tell whether one of the task's templates may call `xcom_push`."""
    operator = reading.trace.operator
    texts = [pattern_of(it) for frame in reading.frames for _, it in frame.returns]
    pending: list[Any] = [task_calls.setting(operator, name) for name in operator.template_fields]
    for field in islice(pending, _MAX_TEMPLATES):
        if isinstance(field, str):
            texts.append(field)
        elif field.__class__ in (dict, list, tuple):
            pending += field.values() if field.__class__ is dict else field
    return any("xcom_push" in text for text in texts)


def _returns(reading: Reading) -> tuple[tuple[Output, ...] | None, bool]:
    trace, frames = reading.trace, reading.frames
    if _is_quiet(reading):
        return _stock_returns(reading)
    if not frames or reading.is_a("_StubOperator"):
        return None, False
    returns = tuple(
        dict.fromkeys(
            Output(
                trace.returned_at.get(value, location) if type_of(value) else location,
                shapes_of(value),
            )
            for frame in frames
            for location, value in frame.returns
        )
    )
    if reading.is_a("BaseSensorOperator") and reading.name != "execute":
        # A sensor hands on only what it wraps in a PokeReturnValue, whose shape is never known.
        return ((), True) if all(output.shapes for output in returns) else (None, False)
    return returns, any(frame.falls_through for frame in frames)


def _stock_returns(reading: Reading) -> tuple[tuple[Output, ...] | None, bool]:
    if reading.is_a("EmptyOperator"):
        return (), True
    processor = task_calls.setting(reading.trace.operator, "output_processor")
    if processor and not task_code.is_airflows(processor):
        return None, False
    return (Output(reading.trace.location, (Shape("str"),)),), False


def lacks_verdict(reading: Reading) -> bool:
    """Tell whether the function can give None, and never gives anything true."""
    frames = reading.frames
    values = [option for frame in frames for _, value in frame.returns for option in options(value)]
    constants = [value.obj for value in values if isinstance(value, Known) and is_scalar(value)]
    gives_none = None in constants or any(frame.falls_through for frame in frames)
    return gives_none and len(constants) == len(values) and not any(constants)


def shapes_of(value: Value) -> tuple[Shape, ...]:
    """Return the shapes that a value may have, or none unless all are known."""
    shapes = [_shape(option) for option in options(value)]
    return () if None in shapes else tuple(dict.fromkeys(filter(None, shapes)))


def _shape(value: Value) -> Shape | None:
    if isinstance(value, Received) and value.is_text and not value.inspected:
        return Shape("str")
    cls = type_of(value)
    if cls is None or isinstance(value, Context):
        return None
    is_mapping = not _MAPPINGS.isdisjoint(cls.__mro__)
    is_listed = isinstance(value, Entries) and value.closed
    elements = options(either(value.elements)) if isinstance(value, Items) and value.closed else []
    element_types = {type_of(element) for element in elements}
    element_type = element_types.pop() if len(element_types) == 1 else None
    return Shape(
        _name_of(cls),
        is_mappable=is_mapping or (not _SEQUENCES.isdisjoint(cls.__mro__)),
        is_mapping=is_mapping,
        keys=tuple(map(str, value.entries)) if isinstance(value, Entries) and is_listed else None,
        element_type=element_type and _name_of(element_type),
        unstorable=_unstorable(value, 0),
        element_keys=tuple(dict.fromkeys(key for it in elements for key in _sure_keys(it))),
    )


def _sure_keys(value: Value) -> list[str]:
    if isinstance(value, Entries) and value.closed and value.exact:
        return [key for key in value.entries if type(key) is str]
    return []


def _name_of(cls: type) -> str:
    return "None" if cls is type(None) else cls.__name__


def _unstorable(value: Value, depth: int) -> str | None:
    cls = type_of(value)
    if cls is None or depth > _MAX_DEPTH:
        return None
    if not task_code.can_store(cls):
        return cls.__name__
    # What the code changed or handed over afterwards may have been replaced.
    parts: list[Value] = []
    if isinstance(value, Items) and value.closed:
        parts = value.elements
    elif isinstance(value, Entries) and value.closed:
        parts = list(value.entries.values())
    return next(filter(None, (_unstorable(part, depth + 1) for part in parts)), None)
