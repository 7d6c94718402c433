"""How Airflow calls a task's code, and with what."""

import inspect
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any

from airflow.sdk import DAG, XComArg
from airflow.sdk.definitions._internal.mixins import ResolveMixin
from airflow.sdk.definitions.mappedoperator import MappedOperator
from airflow.sdk.definitions.xcom_arg import PlainXComArg

from dag_gate._airflow.task_code import CONTEXT_KEYS, is_airflows
from dag_gate.model.dataflow import Expansion

LATER: Any = object()
"""Stands for an argument that is only known at run time."""
CALLBACKS = [f"on_{it}_callback" for it in ("execute", "success", "failure", "retry", "skipped")]

_MAX_VARIANTS = 8
_OCCASIONAL_KEYS = {"asset_state_store", "expanded_ti_count", "loop", "templates_dict"}
_RUNNING_METHODS = {"execute", "execute_callable", "determine_kwargs", "poke", "choose_branch"}
_STOCK_PACKAGES = ("airflow.sdk.bases.", "airflow.providers.standard.")


def is_mapped(operator: Any) -> bool:
    """Tell whether the operator only stands for those that it expands into."""
    return isinstance(operator, MappedOperator)


def class_of(operator: Any) -> Any:
    """Return the class whose code runs."""
    return operator.operator_class if is_mapped(operator) else operator.__class__


@cache
def class_names(cls: type) -> frozenset[str]:
    """Return the names of a class and its bases."""
    return frozenset(base.__name__ for base in cls.__mro__)


@cache
def runs_as_stock(cls: type) -> bool:
    """Tell whether a class runs exactly as one of Airflow's standard operators does."""
    runners = (base for base in cls.__mro__ if not _RUNNING_METHODS.isdisjoint(vars(base)))
    return all(base.__module__.startswith(_STOCK_PACKAGES) for base in runners)


@cache
def own_methods(cls: type, names: tuple[str, ...]) -> tuple[str, ...]:
    """Return those of the methods that do not come from Airflow or a provider."""
    owners = ((name, base) for name in names for base in cls.__mro__ if name in vars(base))
    return tuple(dict.fromkeys(name for name, base in owners if not is_airflows(base)))


def is_in_loop(operator: Any) -> bool:
    """Tell whether the task is in a task group that repeats."""
    group = operator.task_group
    while group is not None and type(group).__name__ != "LoopTaskGroup":
        group = group.parent_group
    return group is not None


def callbacks(owner: Any, argument: str) -> list[Any]:
    """Return the callbacks of one kind that a task or a DAG has."""
    given = getattr(owner, argument, None) if isinstance(owner, DAG) else setting(owner, argument)
    listed: Any = given if type(given) in (list, tuple) else [given] if given else []
    return list(listed)


def is_reserved(name: str, cls: type) -> bool:
    """Tell whether every run passes a context key of this name to the operator's callable."""
    shared = shared_context_keys(cls) or CONTEXT_KEYS
    return name in CONTEXT_KEYS and name in shared and name not in _OCCASIONAL_KEYS


def setting(operator: Any, name: str, default: Any = None) -> Any:
    """Return an argument of an operator, mapped or not."""
    if not is_mapped(operator):
        return operator.__dict__.get(name, default)
    if name in ("python_callable", "multiple_outputs") and hasattr(operator, name):
        return getattr(operator, name)
    return operator.partial_kwargs.get(name, default)


def callable_arguments(operator: Any) -> Iterator[dict[str, Any]]:
    """Yield `op_args`, `op_kwargs` and `templates_dict`; for a mapped task, of a few instances."""
    given = {name: setting(operator, name) for name in ("op_args", "op_kwargs", "templates_dict")}
    if not is_mapped(operator):
        yield given
        return
    is_decorated = hasattr(operator, "op_kwargs_expand_input")
    for mapped in _variants(operator._get_specified_expand_input().value):
        if mapped is LATER:
            yield given | {"op_kwargs": LATER} if is_decorated else dict.fromkeys(given, LATER)
        elif is_decorated:
            yield given | {"op_kwargs": given["op_kwargs"] | mapped}
        else:
            yield given | mapped


def _variants(expanded: Any) -> list[Any]:
    if not isinstance(expanded, Mapping):
        rows: Any = expanded[:_MAX_VARIANTS] if isinstance(expanded, list) else [LATER]  # pyright: ignore[reportUnknownVariableType]
        return [row if isinstance(row, dict) else LATER for row in rows]
    arguments: Any = expanded  # pyright: ignore[reportUnknownVariableType]
    columns: dict[str, Sequence[Any]] = {
        name: values if isinstance(values, list | tuple) and values else [LATER]
        for name, values in arguments.items()
    }
    count = min(max(map(len, columns.values()), default=0), _MAX_VARIANTS)
    return [{name: it[index % len(it)] for name, it in columns.items()} for index in range(count)]


def is_resolved_later(obj: Any) -> bool:
    """Tell whether Airflow replaces an argument when the task runs."""
    return obj is LATER or issubclass(type(obj), ResolveMixin)


def plain_reference(obj: Any) -> tuple[str, str] | None:
    """Return the task id and key of an XComArg that is passed as it is."""
    return (obj.operator.task_id, obj.key) if type(obj) is PlainXComArg else None


def references_in(obj: Any) -> Iterator[tuple[str, str]]:
    """Yield the task id and key of every XComArg in an argument."""
    for operator, key in XComArg.iter_xcom_references(obj):
        yield operator.task_id, key


def renders_natively(operator: Any) -> bool:
    """Tell whether the task's templates can give other things than text."""
    own = setting(operator, "render_template_as_native_obj")
    return operator.dag.render_template_as_native_obj if own is None else own


def shared_context_keys(cls: Any) -> set[str] | None:
    """Return the most that a function in another interpreter gets of the context."""
    if not hasattr(cls, "BASE_SERIALIZABLE_CONTEXT_KEYS"):
        return None
    kinds = ("BASE", "PENDULUM", "AIRFLOW")
    keys = {key for kind in kinds for key in getattr(cls, f"{kind}_SERIALIZABLE_CONTEXT_KEYS")}
    return keys | {"templates_dict"}


def expansions(dag: Any) -> Iterator[Expansion]:
    """Yield each use of a task's result to map a task or a group."""
    inputs = {it.task_id: it._get_specified_expand_input() for it in dag.tasks if is_mapped(it)}
    inputs |= {name: getattr(it, "_expand_input", None) for name, it in dag.task_group_dict.items()}
    for mapped_id, expand_input in inputs.items():
        for operator, _ in expand_input.iter_references() if expand_input else ():
            as_kwargs = type(expand_input.value) is PlainXComArg
            mapped = dag.task_dict.get(mapped_id) if as_kwargs else None
            yield Expansion(mapped_id, operator.task_id, as_kwargs, mapped and _keywords(mapped))


def stray_keys(operator: Any) -> list[str]:
    """Return the keys, in the dictionaries written for `expand_kwargs`, that nothing takes."""
    rows: Any = operator._get_specified_expand_input().value if is_mapped(operator) else None
    if not isinstance(rows, list) or (accepted := _keywords(operator)) is None:
        return []
    written: list[Any] = [row for row in rows if isinstance(row, dict)]  # pyright: ignore[reportUnknownVariableType]
    return sorted({str(key) for row in written for key in row}.difference(accepted))


def _keywords(operator: Any) -> tuple[str, ...] | None:
    """Return the keys that `expand_kwargs` may give a mapped task, or None if any will do."""
    if hasattr(operator, "op_kwargs_expand_input"):
        parameters = inspect.signature(operator.python_callable).parameters.values()
        takes_all = any(it.kind is it.VAR_KEYWORD for it in parameters)
        return None if takes_all else tuple(it.name for it in parameters)
    names: set[str] = set()
    bases: tuple[type, ...] = class_of(operator).__mro__
    for base in bases:
        constructor = inspect.unwrap(vars(base).get("__init__", print))
        if code := getattr(constructor, "__code__", None):
            if not is_airflows(base) and code.co_flags & inspect.CO_VARKEYWORDS:
                return None  # It may keep whatever it is given.
            # The strings are for `kwargs.pop("name")`.
            names.update(it for it in (*code.co_varnames, *code.co_consts) if type(it) is str)
    return tuple(sorted(filter(str.isidentifier, names)))


def is_text_param(owner: Any, name: str) -> bool:
    """Tell whether a task's or a DAG's param is a string in a run that does not replace it."""
    if name not in owner.params:
        return False
    param = owner.params.get_param(name)
    is_text = type(param.value) is str and param.value != ""
    return is_text and param.schema.get("type", "string") == "string"
