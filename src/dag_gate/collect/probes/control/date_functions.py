"""What a sensor's `execution_date_fn` returns."""

import dis
import re
from datetime import date, datetime, time, timedelta, tzinfo
from functools import partial
from types import CodeType, FunctionType, ModuleType
from typing import Any

import pendulum

from dag_gate._airflow.run_dates import plain_date, sample_runs
from dag_gate.collect.probes.control.code import closure_values
from dag_gate.collect.probes.control.schedules import Schedule
from dag_gate.collect.probes.control.settings import sequence

# An `execution_date_fn` is only called if it can do nothing but arithmetic on dates.
_DATE_NAMES = re.compile(
    "add|subtract|replace|set|at|start_of|end_of|previous|next|in_timezone|in_tz|astimezone"
    "|year|month|day|hour|minute|second|weekday|isoweekday|day_of_week|date|time|combine|tzinfo"
    "|datetime|timedelta|duration|timezone|utc|UTC|range"
)
_DATE_VALUES = (int, float, str, date, time, timedelta, tzinfo)
_DEEPEST_HELPER = 3


def wanted_dates(function: Any, dag: Any) -> tuple[float | None, tuple[tuple[datetime, ...], ...]]:
    """Return a function's constant offset, or else its answers for the DAG's sample runs."""
    clock = Schedule(dag).clock
    if not clock or not _is_date_arithmetic(function):
        return None, ()
    dates = [run.logical_date for run in sample_runs(clock)]
    try:
        answers = [function(pendulum.instance(logical_date)) for logical_date in dates]
        wanted = tuple(tuple(map(_aware, sequence(answer) or [answer])) for answer in answers)
    except Exception:  # It needs more of the run's context than the date.
        return None, ()
    offsets = {own - other for own, others in zip(dates, wanted, strict=True) for other in others}
    return (offsets.pop().total_seconds(), ()) if len(offsets) == 1 else (None, wanted)


def _aware(answer: datetime) -> datetime:
    return plain_date(pendulum.instance(answer))


def _is_date_arithmetic(function: Any, depth: int = 0) -> bool:
    if depth > _DEEPEST_HELPER:
        return False
    if type(function) is partial:
        given = (function.func, *function.args, *function.keywords.values())
        return all(_is_date_tool(value, depth) for value in given)
    if not isinstance(function, FunctionType) or None in (function.__defaults__ or ()):
        return False
    if None in (function.__kwdefaults__ or {}).values():
        return False  # A real run would fill such a parameter from its context.
    values = list(closure_values(function))
    codes = [function.__code__]
    for code in codes:
        codes += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
        for step in dis.get_instructions(code):
            if step.opname == "LOAD_GLOBAL" and step.argval != "range":
                values.append(function.__globals__.get(step.argval))
            elif step.opcode in dis.hasname and not _DATE_NAMES.fullmatch(step.argval):
                return False
    return all(_is_date_tool(value, depth) for value in values)


def _is_date_tool(value: Any, depth: int) -> bool:
    if type(value) in (FunctionType, partial):
        return _is_date_arithmetic(value, depth + 1)
    home = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", "")
    is_maker = isinstance(value, ModuleType | type)
    return isinstance(value, _DATE_VALUES) or (
        is_maker and home.partition(".")[0] in ("datetime", "pendulum", "dateutil", "zoneinfo")
    )
