"""The control facts of a task."""

import inspect
import re
from datetime import datetime, timedelta
from typing import Any

from airflow.sdk import BaseSensorOperator, conf

from dag_gate.collect.context import ProbeContext
from dag_gate.collect.probes.control.assets import task_assets
from dag_gate.collect.probes.control.code import SKIP_EXCEPTION, Outline, outline, own_methods
from dag_gate.collect.probes.control.other_dags import external_tasks, trigger
from dag_gate.collect.probes.control.settings import (
    UNKNOWN,
    Settings,
    constant_text,
    seconds,
    sequence,
    zero_limits,
)
from dag_gate.collect.probes.control.wiring import is_named_after_loop
from dag_gate.model.control import Sensor, TaskControl

_SHELL_FAILURE = re.compile(r"\bexit\s+(?!0\b)\S|(^|[;&|]|\bthen|\belse)\s*(/bin/)?false\b", re.M)
_SHELL_SKIP = re.compile(r"\bexit\s+(99\b|\$|\{)")


def probe_task(operator: Any, context: ProbeContext) -> TaskControl:
    """Record how a task waits, fails, skips and reaches other DAGs."""
    settings = Settings(operator)
    kinds = {base.__name__ for base in settings.operator_class.__mro__}
    callables = (settings.get("python_callable"), settings.get("_pre_execute_hook"))
    code = outline((*callables, *own_methods(settings.operator_class, context)), context)
    script = _script(settings, code) if "BashOperator" in kinds else ""
    variants = settings.variants()
    sensor = _sensor(variants[0], context) if "BaseSensorOperator" in kinds else None
    points_outside = not kinds.isdisjoint({"ExternalTaskSensor", "ExternalTaskMarker"})
    externals = [external_tasks(each, context) for each in variants if points_outside]
    triggers = [trigger(each, context) for each in variants if "TriggerDagRunOperator" in kinds]
    return TaskControl(
        owner=str(operator.owner),
        retries=operator.retries if isinstance(operator.retries, int) else 0,
        retry_delay=min(
            seconds(operator.retry_delay) or 0, seconds(operator.max_retry_delay) or float("inf")
        ),
        execution_timeout=seconds(operator.execution_timeout),
        mails_nobody=settings.get("email_on_failure") is True
        and not (operator.email or operator.on_failure_callback),
        has_sla=isinstance(_given("sla", operator, context), timedelta),
        is_bare_call="DecoratedOperator" in kinds
        and not (settings.get("op_args") or settings.get("op_kwargs")),
        is_named_after_loop=not (operator.upstream_task_ids or operator.downstream_task_ids)
        and is_named_after_loop(operator, context),
        ends_before_start=_ends_before_start(operator),
        zero_limits=zero_limits(operator, "max_active_tis_per_dag", "max_active_tis_per_dagrun"),
        may_skip=_may_skip(variants[0], code, script),
        may_raise=code.raises or "exit" in code.names or bool(_SHELL_FAILURE.search(script)),
        counts_for_run=not operator.is_teardown or bool(operator.on_failure_fail_dagrun),
        branch_outcomes=_branch_outcomes(settings),
        skips_all_below="ShortCircuitOperator" in kinds
        and not _is_given("ignore_downstream_trigger_rules", operator, context),
        sensor=sensor,
        externals=tuple(filter(None, externals)),
        triggers=tuple(triggers),
        inlets=task_assets(operator, "inlets", context),
        outlets=task_assets(operator, "outlets", context),
        text_outlets=tuple(each for each in sequence(operator.outlets) if isinstance(each, str)),
        writes_asset_events="outlet_events" in code.texts
        or ("Metadata" in code.names and inspect.isgeneratorfunction(callables[0])),
    )


def _ends_before_start(operator: Any) -> bool:
    # Some operators use these two names for arguments of their own.
    start, end = dates = operator.start_date, operator.end_date
    return all(isinstance(date, datetime) and date.tzinfo for date in dates) and end < start


def _script(settings: Settings, code: Outline) -> str:
    """Return a shell command, or the strings of the function that builds it."""
    command = settings.get("bash_command")
    return "\n".join([command if isinstance(command, str) else "", *code.texts])


def _may_skip(settings: Settings, code: Outline, script: str) -> bool:
    switches = ("soft_fail", "never_fail", "skipped_states", "skip_when_already_exists")
    # `@skip_if` and `@run_if` work through this hook.
    hook = "pre_execute" if settings.operator.is_mapped else "_pre_execute_hook"
    return (
        any(settings.get(name) for name in (*switches, hook))
        or settings.get("skip_on_exit_code") not in (None, [], [99])
        or SKIP_EXCEPTION in code.names
        or bool(_SHELL_SKIP.search(script))
    )


def _is_given(argument: str, operator: Any, context: ProbeContext) -> bool:
    origin = context.origin(operator)
    return any(
        argument in given for given in (origin.arguments, origin.written, operator.dag.default_args)
    )


def _given(argument: str, operator: Any, context: ProbeContext) -> Any:
    """Return an argument that the operator takes and does not keep."""
    return context.origin(operator).arguments.get(argument, operator.dag.default_args.get(argument))


def _branch_outcomes(settings: Settings) -> tuple[tuple[str, ...], ...]:
    answers = [settings.get(f"follow_task_ids_if_{answer}") for answer in ("true", "false")]
    outcomes = [tuple(sequence(ids) if isinstance(ids, list) else [ids]) for ids in answers]
    return tuple(outcomes) if all(constant_text(key) for ids in outcomes for key in ids) else ()


def _sensor(settings: Settings, context: ProbeContext) -> Sensor:
    operator = settings.operator
    if (timeout := settings.get("timeout")) is None:
        timeout = conf.getfloat("sensors", "default_timeout")  # pyright: ignore[reportUnknownMemberType]
    given = ("timeout", "poke_interval")
    delay = settings.get("delta") or settings.get("time_to_wait")
    backs_off = settings.get("exponential_backoff")
    return Sensor(
        timeout=seconds(timeout),
        poke_interval=None if backs_off else seconds(settings.get("poke_interval", 60)),
        holds_slot=settings.get("mode", "poke") == "poke" and _pokes(settings),
        given=tuple(name for name in given if _is_given(name, operator, context)),
        delay=delay.total_seconds() if isinstance(delay, timedelta) else None,
    )


def _pokes(settings: Settings) -> bool:
    """Tell whether a sensor waits in the loop of Airflow's base class."""
    deferrable = settings.get("deferrable")
    if deferrable is UNKNOWN or deferrable or settings.get("start_from_trigger"):
        return False
    for base in settings.operator_class.__mro__:
        if base is BaseSensorOperator:
            return True
        if execute := vars(base).get("execute"):
            names = inspect.unwrap(execute).__code__.co_names
            if "execute" not in names or ("defer" in names and "deferrable" not in names):
                return False
    return False
