"""Arguments that Airflow accepts at the parse, and that the running task cannot use."""

from collections.abc import Iterator
from typing import Any

from dag_gate._airflow import task_calls, task_code
from dag_gate.collect.probes.dataflow.reading import Reading, argument_location
from dag_gate.collect.probes.templates.code import code_words, with_helpers
from dag_gate.model.dataflow import Sight, Sighting


def argument_sightings(reading: Reading) -> Iterator[Sighting]:
    """Yield what is wrong with the arguments of one of the standard operators."""
    if not task_calls.runs_as_stock(reading.cls):
        return
    if reading.function is not None:
        yield from _of_callable(reading)
    if reading.is_a("BashOperator"):
        yield from _of_environment(reading)


def _of_environment(reading: Reading) -> Iterator[Sighting]:
    operator = reading.trace.operator
    environment: Any = task_calls.setting(operator, "env")
    for name, value in environment.items() if environment.__class__ is dict else ():
        if value.__class__ in (int, float, bool, list, dict):
            at = argument_location(operator, "env", reading.trace)
            yield Sighting(Sight.UNFIT_ARGUMENT, at, "env", f"its {name!r} is not a string")


def _of_callable(reading: Reading) -> Iterator[Sighting]:
    operator = reading.trace.operator
    for argument in ("op_args", "op_kwargs"):
        given: Any = task_calls.setting(operator, argument)
        kind = given.__class__
        values: Any = given.values() if kind is dict else given if kind in (list, tuple) else ()
        for value in values:
            if (definition := _definition(value)) and not _may_want(value, reading):
                at = argument_location(operator, argument, reading.trace)
                yield Sighting(Sight.DEFINITION_PASSED, at, *definition)
        if argument == "op_kwargs" and kind in (list, tuple) and given and type(given[0]) is str:
            at = argument_location(operator, argument, reading.trace)
            yield Sighting(Sight.UNFIT_ARGUMENT, at, argument, "it is not a dictionary")


def _definition(value: Any) -> tuple[str, str] | None:
    """Return the name and the kind of a part of a DAG, as opposed to its result."""
    kind = value.__class__
    if task_code.is_task_factory(kind):
        return value.function.__name__, "function"
    names = task_calls.class_names(kind)
    if "TaskGroup" in names:
        return value.group_id, "group"
    return (value.task_id, "operator") if "AbstractOperator" in names else None


def _may_want(value: Any, reading: Reading) -> bool:
    """Tell whether the code names any attribute of the object, and so may expect it."""
    functions = with_helpers([reading.function], reading.trace.file.is_user_code)
    words = {word for function in functions for word in code_words(function)}
    return not words.isdisjoint(dir(value))
