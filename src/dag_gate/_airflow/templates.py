"""What Airflow renders, with which context, and in which kinds of run."""

import copy
import inspect
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from types import SimpleNamespace
from typing import Any, cast
from uuid import UUID

from airflow.sdk import (
    DAG,
    BaseNotifier,
    BaseOperator,
    Connection,
    ObjectStoragePath,
    plugins_manager,
)
from airflow.sdk.api.datamodels._generated import DagRun, TIRunContext
from airflow.sdk.bases.decorator import DecoratedOperator
from airflow.sdk.definitions._internal import templater
from airflow.sdk.definitions._internal.types import NOTSET, is_arg_set
from airflow.sdk.exceptions import ParamValidationError
from airflow.sdk.execution_time import macros
from airflow.sdk.execution_time.task_runner import RuntimeTaskInstance

from dag_gate._airflow.task_calls import CALLBACKS, callbacks, class_of, is_mapped
from dag_gate.model.templates import Runs

DATE_FILTERS: Mapping[str, Any] = templater.FILTERS
MACROS: Any = macros
OCCASIONAL_KEYS = ("asset_state_store", "loop")
"""Context keys that only some tasks get."""

load_plugin_macros = plugins_manager.integrate_macros_plugins
plain_environment: Callable[[], Any] = cast("Any", templater).create_template_env

_MOMENT = datetime(2025, 7, 15, tzinfo=UTC)
_RENDERING_METHODS = ("render_template_fields", "render_template", "get_template_env")


@cache
def sample_context(*, dated: bool = True) -> dict[str, Any]:
    """Return the context that a worker builds, for a run with or without a logical date."""
    date = _MOMENT if dated else None
    run = _unvalidated(DagRun, dag_id="dag", run_id="run", consumed_asset_events=[])
    run.run_after = run.start_date = _MOMENT
    run.logical_date = run.data_interval_start = run.data_interval_end = date
    task = SimpleNamespace(dag=None, dag_id="dag", task_id="task", task_type="", params={})
    task.inlets, task.outlets, task.map_index_template = [], [], None
    instance = _unvalidated(RuntimeTaskInstance, dag_id="dag", task_id="task", run_id="run")
    instance.__dict__.update(
        id=UUID(int=0), task=task, try_number=1, map_index=-1, start_date=_MOMENT
    )
    instance._ti_context_from_server = TIRunContext.model_construct(dag_run=run, max_tries=0)
    # Plugins are users' code, and slow to load. `load_plugin_macros` loads them when needed.
    plugins_manager.integrate_macros_plugins = lambda: None
    try:
        context = dict(instance.get_template_context())
    finally:
        plugins_manager.integrate_macros_plugins = load_plugin_macros
    return context | {"macros": macros}


def _unvalidated(model: Any, **values: Any) -> Any:
    return model.model_construct(**dict.fromkeys(model.model_fields) | values)


def sample_connection() -> Any:
    """Return what `conn.some_id` is in a template."""
    return Connection(conn_id="id", host="", login="", password="", schema="", extra="{}")


def renders_its_own_way(operator: Any) -> bool:
    """Tell whether the operator replaces Airflow's rendering, so that nothing can be assumed."""
    kind = class_of(operator)
    base = BaseNotifier if isinstance(operator, BaseNotifier) else BaseOperator
    return any(getattr(kind, name) is not getattr(base, name) for name in _RENDERING_METHODS)


def rendered_result(operator: Any) -> str | None:
    """Return the field that a decorated function's result is rendered as, if it is rendered."""
    kind = class_of(operator)
    if not issubclass(kind, DecoratedOperator):
        return None
    if "render_template" not in inspect.unwrap(kind.execute).__code__.co_names:
        return None
    return next((it for it in ("bash_command", "sql") if it in kind.template_fields), "result")


def task_function(operator: Any, given: Mapping[str, Any]) -> Any:
    """Return the function that holds what a task does, given the task's arguments."""
    function = getattr(operator, "python_callable", None) or given.get("python_callable")
    return function or class_of(operator).execute


def source_file(subject: Any) -> str:
    """Return the file that defines a class, or an object's class, or else nothing."""
    kind = subject if isinstance(subject, type) else type(subject)
    return getattr(sys.modules.get(kind.__module__), "__file__", None) or ""


def library_classes(kind: type, is_user_code: Callable[[str], bool]) -> list[type]:
    """Return the library classes that an operator adds to Airflow's base class."""
    added = (it for it in kind.__mro__ if it not in BaseOperator.__mro__)
    return [it for it in added if (file := source_file(it)) and not is_user_code(file)]


def is_storage_path(value: Any) -> bool:
    """Tell whether a value is the one kind of path that Airflow renders."""
    return isinstance(value, ObjectStoragePath)


def arguments(operator: Any) -> Iterator[tuple[str, Any]]:
    """Yield the constructor's arguments. An expanded one comes once for each known value."""
    if not is_mapped(operator):
        yield from operator._BaseOperator__init_kwargs.items()
        return
    yield from operator.partial_kwargs.items()
    expanded = operator._get_specified_expand_input().value
    members = _members(expanded)
    if isinstance(expanded, dict):
        pairs = [(name, one) for name, many in members for one in _members(many)]
    else:
        pairs = [pair for row in members if isinstance(row, dict) for pair in _members(row)]
    is_taskflow = hasattr(operator, "op_kwargs_expand_input")
    yield from (("op_kwargs", {name: one}) if is_taskflow else (name, one) for name, one in pairs)


def _members(expanded: Any) -> list[Any]:
    if isinstance(expanded, dict):
        return list(cast("Any", expanded).items())
    return list(cast("Any", expanded)) if isinstance(expanded, list | tuple) else []


def expands_params(operator: Any) -> bool:
    """Tell whether expansion can give the task params that it does not have yet."""
    if not is_mapped(operator) or hasattr(operator, "op_kwargs_expand_input"):
        return False
    expanded = operator._get_specified_expand_input().value
    rows = _members(expanded) if isinstance(expanded, list | tuple) else [expanded]
    return any(not isinstance(row, dict) or "params" in row for row in rows)


def nested_fields(owner: Any, value: Any) -> list[str]:
    """Ask an operator or notifier which attributes of an object in a template field it renders."""
    fields: list[str] = []

    def note(_: object, names: Iterable[str], *__: Any, **___: Any) -> None:
        fields.extend(names)

    spy: Any = object.__new__(class_of(owner))
    vars(spy)["_do_render_template_fields"] = note
    with suppress(Exception):  # An override may need the state that a real operator has.
        spy._render_nested_template_fields(value, {}, None, set())
    return fields


def notifiers(owner: Any) -> list[tuple[str, Any]]:
    """Return the callbacks that have template fields, each with its argument's name."""
    given = ((name, it) for name in CALLBACKS for it in callbacks(owner, name))
    return [(name, it) for name, it in given if isinstance(it, BaseNotifier)]


def is_base_argument(name: str) -> bool:
    """Tell whether an argument is one that every operator takes."""
    return name in inspect.signature(vars(BaseOperator)["__init__"]).parameters


def param_defaults(owner: Any) -> dict[str, Any]:
    """Return a task's or a DAG's params with their defaults, or None where there is none."""
    return {
        name: param.value if is_arg_set(param.value) else None
        for name, param in owner.params.items()
    }


def params_added_by(operator: Any) -> list[str]:
    """Return the params that a task has and its DAG lacks, or has in another form."""
    shared, own = (
        {
            name: (value, it.params.get_param(name).schema)
            for name, value in param_defaults(it).items()
        }
        for it in (operator.dag, operator)
    )
    return [name for name, param in own.items() if shared.get(name) != param]


def param_error(owner: Any, name: str) -> str | None:
    """Return why Airflow rejects a param's default, if it does."""
    param = owner.params.get_param(name)
    if param.schema or not is_arg_set(param.value):
        try:
            copy.copy(param).resolve()
        except ParamValidationError as error:
            return str(error).partition("\n")[0]
    return None


def runs_of(dag: DAG) -> Runs:
    """Return what starts a DAG's runs."""
    kinds = {kind.__name__ for kind in type(dag.timetable).__mro__}
    if "AssetOrTimeSchedule" in kinds:
        return Runs.TIME_OR_ASSETS
    if "AssetTriggeredTimetable" in kinds:
        return Runs.ASSETS
    if "CronPartitionTimetable" in kinds:
        return Runs.PARTITIONS
    return Runs.TIME if dag.timetable.can_be_scheduled else Runs.MANUAL


def undated_trigger(operator: Any) -> str | None:
    """Return the id of the DAG that a task triggers without a logical date, if it does."""
    target = getattr(operator, "trigger_dag_id", None)
    date, run_after = (getattr(operator, name, NOTSET) for name in ("logical_date", "run_after"))
    is_undated = date is None or (date is NOTSET and run_after is not NOTSET)
    return target if is_undated and isinstance(target, str) else None


def has_empty_intervals(dag: DAG) -> bool:
    """Tell whether every scheduled run's data interval ends at the moment when it starts."""
    timetable = getattr(dag.timetable, "timetable", dag.timetable)
    timetable = getattr(timetable, "timetables", [timetable])[0]
    if type(timetable).__name__ not in ("CronTriggerTimetable", "DeltaTriggerTimetable"):
        return False
    return not getattr(timetable, "interval", getattr(timetable, "_interval", True))
