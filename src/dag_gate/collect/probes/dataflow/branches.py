"""The tasks that a branch can choose."""

from collections.abc import Iterator
from typing import Any

from dag_gate._airflow import task_calls
from dag_gate.collect.probes.dataflow.reading import Reading
from dag_gate.collect.tracing.lifting import lift
from dag_gate.collect.tracing.trace import Trace
from dag_gate.collect.tracing.values import Items, Known, Text, Value, options, text_of
from dag_gate.model.dataflow import Branching, Choice
from dag_gate.model.findings import Location

_FOLLOW_ARGUMENTS = ("follow_task_ids_if_true", "follow_task_ids_if_false")


def branching_of(reading: Reading, whole: Reading) -> Branching | None:
    """Return what a branch can choose. `whole` is a reading that ruled nothing out."""
    answers = list(_answers(whole))
    if not answers:
        return None
    trace = reading.trace
    outcomes = [_outcome(value, at, trace) for at, value in answers]
    patterns = (choice for at, value in _answers(reading) for choice in _choices(value, at, trace))
    return Branching(
        outcomes=tuple(dict.fromkeys(it for it, is_sure in outcomes if it or is_sure)),
        complete=all(is_sure for _, is_sure in outcomes),
        patterns=tuple(dict.fromkeys(patterns)),
        may_choose_all=any(
            isinstance(value, Items) and not (value.exact and value.closed) for _, value in answers
        ),
    )


def _answers(reading: Reading) -> Iterator[tuple[Location, Value]]:
    trace = reading.trace
    if reading.frames and reading.is_a("BaseBranchOperator") and reading.name != "execute":
        for frame in reading.frames:
            yield from ((at, option) for at, value in frame.returns for option in options(value))
            if frame.falls_through:
                yield trace.location, Known(None)
        return
    for argument in _FOLLOW_ARGUMENTS:
        given: Any = task_calls.setting(trace.operator, argument)
        if given is not None:
            locations = trace.file.origin(trace.operator).argument_locations
            yield locations.get(argument, trace.location), lift(given, trace)


def _outcome(value: Value, at: Location, trace: Trace) -> tuple[tuple[Choice, ...], bool]:
    """Return the ids that are known in full, and whether they are exactly the outcome."""
    if isinstance(value, Known) and value.obj is None:
        return (), True
    choices = tuple(choice for choice in _choices(value, at, trace) if "*" not in choice.value)
    if isinstance(value, Items):
        return choices, value.exact and value.closed and all(map(text_of, value.elements))
    return choices, bool(choices)


def _choices(value: Value, at: Location, trace: Trace) -> Iterator[Choice]:
    for element in value.elements if isinstance(value, Items) else [value]:
        for option in options(element):
            text = option.pattern if isinstance(option, Text) else text_of(option)
            if text is not None and text != "*" and "{{" not in text:
                yield Choice(text, trace.where_id_written(option) or at)
