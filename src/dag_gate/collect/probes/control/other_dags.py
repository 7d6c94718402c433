"""What sensors and triggers ask of other DAGs."""

import json
import re
from datetime import datetime, timedelta
from typing import Any, cast

from dag_gate.collect.context import ProbeContext
from dag_gate.collect.probes.control.code import own_methods
from dag_gate.collect.probes.control.date_functions import wanted_dates
from dag_gate.collect.probes.control.places import place_of
from dag_gate.collect.probes.control.settings import Settings, constant_text, sequence
from dag_gate.model.control import ConfValue, ExternalTasks, Trigger

_DAY = re.compile(r"\{\{\s*ds(_nodash)?\s*\}\}")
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
    offset, dates = _dates(settings, context)
    return ExternalTasks(
        dag_id,
        tuple(sorted(ids)) if is_known else None,
        constant_text(group),
        ids_are_text=bool(constant_text(many)),
        states=tuple(sorted(str(getattr(state, "value", state)) for state in states)),
        offset=offset,
        wanted_dates=dates,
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
        daily=tuple(name for name, value in identity.items() if _changes_daily(value)),
        tolerates_existing=bool(
            settings.get("reset_dag_run") or settings.get("skip_when_already_exists")
        ),
    )


def _changes_daily(value: Any) -> bool:
    rest, count = _DAY.subn("", value) if isinstance(value, str) else ("", 0)
    return count > 0 and constant_text(rest) is not None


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
    if not isinstance(delta, timedelta | None) or _is_customized(settings, context):
        return None, ()
    if function is None:
        return (delta or timedelta()).total_seconds(), ()
    key = ("wanted dates", id(function), settings.operator.dag.dag_id)
    if key not in context.memo:
        context.memo[key] = wanted_dates(function, settings.operator.dag)
    return context.memo[key]
