"""What sensors and triggers ask of other DAGs."""

import dis
import json
import re
from datetime import date, datetime, time, timedelta, tzinfo
from types import CodeType, FunctionType, ModuleType
from typing import Any, cast

import pendulum

from dag_gate._airflow.run_dates import plain_date, sample_runs
from dag_gate.collect.context import ProbeContext
from dag_gate.collect.probes.control.code import closure_values, own_methods
from dag_gate.collect.probes.control.places import place_of
from dag_gate.collect.probes.control.schedules import Schedule
from dag_gate.collect.probes.control.settings import UNKNOWN, Settings, constant_text, sequence
from dag_gate.model.control import ConfValue, ExternalTasks, Trigger

# An `execution_date_fn` is only called if it can do nothing but arithmetic on dates.
_DATE_NAMES = re.compile(
    "add|subtract|replace|set|at|start_of|end_of|previous|next|in_timezone|in_tz|astimezone"
    "|year|month|day|hour|minute|second|weekday|isoweekday|day_of_week|date|time|combine|tzinfo"
    "|datetime|timedelta|duration|timezone|utc|UTC|range"
)
_DATE_VALUES = (int, float, str, date, time, timedelta, tzinfo)
_OWN_DATE = re.compile(r"\{\{\s*(ds|ts|(dag_run\.)?logical_date(\.isoformat\(\))?)\s*\}\}")


def external_tasks(settings: Settings, context: ProbeContext) -> ExternalTasks | None:
    """Return what a sensor or marker points at, if the DAG is known before the run."""
    if not (dag_id := constant_text(settings.get("external_dag_id"))):
        return None
    one, many = settings.get("external_task_id"), settings.get("external_task_ids")
    group = settings.get("external_task_group_id")
    ids = [one] if one else sequence(many) or ([many] if many else [])
    is_known = all(map(constant_text, [*ids, group] if group else ids))
    states = sequence(settings.get("allowed_states")) or ["success"]
    states += sequence(settings.get("failed_states")) + sequence(settings.get("skipped_states"))
    offset, wanted_dates = _dates(settings, context)
    return ExternalTasks(
        dag_id,
        tuple(sorted(ids)) if is_known else None,
        constant_text(group),
        ids_are_text=bool(constant_text(many)),
        states=tuple(sorted(str(getattr(state, "value", state)) for state in states)),
        offset=offset,
        wanted_dates=wanted_dates,
    )


def trigger(settings: Settings, context: ProbeContext) -> Trigger:
    """Return what a trigger starts."""
    logical_date = settings.get("logical_date")
    sets_date = logical_date is not None and logical_date.__class__.__name__ != "ArgNotSet"
    identity = {name: settings.get(name) for name in ("trigger_run_id", "logical_date")}
    return Trigger(
        constant_text(settings.get("trigger_dag_id")),
        waits=settings.get("wait_for_completion") is True,
        conf=_conf(settings, context),
        sets_date=sets_date,
        passes_own_date=isinstance(logical_date, str) and bool(_OWN_DATE.fullmatch(logical_date)),
        fixed=tuple(
            name
            for name, value in identity.items()
            if constant_text(value) or isinstance(value, datetime)
        ),
        tolerates_existing=bool(
            settings.get("reset_dag_run") or settings.get("skip_when_already_exists")
        ),
    )


def _conf(settings: Settings, context: ProbeContext) -> dict[str, ConfValue] | None:
    conf = settings.get("conf")
    if not isinstance(conf, dict | None) or _is_customized(settings, context):
        return None
    operator = settings.operator
    native = (
        settings.get("render_template_as_native_obj") or operator.dag.render_template_as_native_obj
    )
    entries: dict[str, ConfValue] = {}
    for key, value in cast("dict[Any, Any]", conf or {}).items():
        location = place_of(key, operator, "conf", context)
        if constant_text(_as_json(value)):
            entry = ConfValue(json.loads(json.dumps(value)), "constant", location)
        else:
            entry = ConfValue(
                None, "text" if isinstance(value, str) and not native else "unknown", location
            )
        entries[str(key)] = entry
    return entries


def _is_customized(settings: Settings, context: ProbeContext) -> bool:
    """Tell whether the user's subclass may change its arguments when it runs."""
    return bool(own_methods(settings.operator_class, context))


def _as_json(value: Any) -> str | None:
    try:
        return json.dumps(value, allow_nan=False, indent=1)
    except (TypeError, ValueError):
        return None


def _dates(
    settings: Settings, context: ProbeContext
) -> tuple[float | None, tuple[tuple[datetime, ...], ...]]:
    """Return a sensor's constant offset if it has one, or else the dates that it looks for."""
    delta, function = settings.get("execution_delta"), settings.get("execution_date_fn")
    if delta is UNKNOWN or _is_customized(settings, context):
        return None, ()
    if function is None:
        return (delta or timedelta()).total_seconds() if isinstance(
            delta, timedelta | None
        ) else None, ()
    key = ("wanted dates", id(function), settings.operator.dag.dag_id)
    if key not in context.memo:
        context.memo[key] = _ask(function, settings.operator.dag)
    return context.memo[key]


def _ask(function: Any, dag: Any) -> tuple[float | None, tuple[tuple[datetime, ...], ...]]:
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


def _is_date_arithmetic(function: Any) -> bool:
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
    return all(map(_is_date_tool, values))


def _is_date_tool(value: Any) -> bool:
    home = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", "")
    is_maker = isinstance(value, ModuleType | type)
    return isinstance(value, _DATE_VALUES) or (
        is_maker and home.partition(".")[0] in ("datetime", "pendulum", "dateutil", "zoneinfo")
    )
