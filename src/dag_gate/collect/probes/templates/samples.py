"""Try a template's operations on sample values, without running any of the user's code."""

import inspect
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import cached_property
from types import ModuleType
from typing import Any, cast

from dag_gate._airflow import templates as airflow
from dag_gate.model.templates import Fault
from dag_gate.spelling import closest

_SCALARS = (str, bool, int, float, date, time, timedelta)
_DATA = (*_SCALARS, list, tuple, dict)
_PURE_MODULES = {"datetime", "pendulum", "dateutil.relativedelta", airflow.MACROS.__name__}
_PURE_FUNCTIONS = (*airflow.DATE_FILTERS.values(), int, str)
_WRONG_VALUE = (
    "ValueError: time data",
    "ValueError: unconverted data",
    "ValueError: invalid literal for int",
    "InvalidTimezone",
)
_ABSENT = object()


@dataclass(frozen=True)
class Sample:
    """A value that an expression can have. Where nothing is known, there is no sample."""

    value: Any
    is_exact: bool = True
    """False if only the type, and not the contents, is what a real run will have."""


class FailureError(Exception):
    """An operation failed, as it will in every run."""

    def __init__(self, fault: Fault, detail: str, nearest: str | None = None) -> None:
        self.fault, self.detail, self.nearest = fault, detail, nearest


def sample_of(value: Any) -> Sample | None:
    """Return a sample of a value that the user gave, such as a param or a macro."""
    return None if value is None else Sample(value, is_exact=type(value) in _DATA)


def attribute(owner: Sample, name: str, *, item_first: bool) -> Sample | None:
    """Look up a name as Jinja does, which tries both the attribute and the item."""
    value = owner.value
    if name in (items := _items(value)) and (item_first or not hasattr(dict, name)):
        return sample_of(items[name]) if owner.is_exact else None
    static = inspect.getattr_static(value, name, _ABSENT)
    if static is _ABSENT:
        return _absent(owner, name)
    if isinstance(static, property | cached_property) and not isinstance(value, _SCALARS):
        return None
    member = getattr(value, name, None)
    if isinstance(member, (*_SCALARS, ModuleType)) or callable(member):
        return Sample(member, owner.is_exact or isinstance(member, date))
    return None


def _items(value: object) -> dict[Any, Any]:
    return cast("dict[Any, Any]", value) if type(value) is dict else {}


def _absent(owner: Sample, name: str) -> Sample | None:
    value = owner.value
    if value is airflow.MACROS:
        airflow.load_plugin_macros()
        if hasattr(value, name):
            return Sample(getattr(value, name))
    elif isinstance(value, ModuleType) or (not owner.is_exact and _may_have(value, name)):
        return None
    names = [*dir(value), *map(str, _items(value))]
    raise FailureError(Fault.NO_ATTRIBUTE, name, closest(name, public(names)))


def _may_have(value: Any, name: str) -> bool:
    """Tell whether an object may have a member in a real run that its sample lacks."""
    kind = cast("type[Any]", type(value))
    if isinstance(value, str) or hasattr(kind, "model_fields"):
        return False
    if "task_dict" in getattr(value, "__dict__", ()):  # The items of a DAG are its tasks.
        return name in value.task_dict
    return hasattr(kind, "__getattr__") or hasattr(kind, "__getitem__")


def may_be_plugin(name: str) -> bool:
    """Tell whether `macros.<name>` could be a plugin that is only installed in production."""
    return name not in sys.modules and not closest(name, public(dir(airflow.MACROS)))


def public(names: Sequence[str]) -> list[str]:
    """Return the names that are meant for users."""
    return [name for name in names if not name.startswith("_")]


def call(
    callee: Sample, arguments: Sequence[Sample | None], keywords: Mapping[str, Sample | None]
) -> Sample | None:
    """Make a call if it has no effects, and otherwise check it against the signature."""
    function = callee.value
    if not callable(function):
        raise FailureError(Fault.RAISES, f"TypeError: {type(function).__name__} is not callable")
    known = [sample for sample in (*arguments, *keywords.values()) if sample]
    if len(known) == len(arguments) + len(keywords) and _is_pure(function):
        positional = [sample.value for sample in arguments if sample]
        named = {name: sample.value for name, sample in keywords.items() if sample}
        return attempt(lambda: function(*positional, **named), known, is_exact=callee.is_exact)
    try:
        inspect.signature(function, follow_wrapped=False).bind(*arguments, **keywords)
    except TypeError as error:
        raise FailureError(Fault.RAISES, f"TypeError: {error}") from error
    except ValueError:
        pass  # Some built-in functions do not publish a signature.
    return None


def attempt(
    operation: Callable[[], Any], operands: Sequence[Sample], *, is_exact: bool = True
) -> Sample | None:
    """Run an operation on samples, and pass on the errors that any run would have."""
    if not all(
        isinstance(operand.value, _DATA) or _is_pure(type(operand.value)) for operand in operands
    ):
        return None
    is_exact = is_exact and all(operand.is_exact for operand in operands)
    try:
        result = operation()
    except (TypeError, AttributeError) as error:
        raise FailureError(Fault.RAISES, f"{type(error).__name__}: {error}") from error
    except Exception as error:
        # Other errors depend on the date, and only some runs have microseconds.
        described = f"{type(error).__name__}: {error}"
        if is_exact and described.startswith(_WRONG_VALUE) and "%f" not in described:
            raise FailureError(Fault.RAISES, described) from error
        return None
    return None if result is None else Sample(result, is_exact)


def _is_pure(function: Any) -> bool:
    if any(function is known for known in _PURE_FUNCTIONS):
        return True
    owner = getattr(function, "__self__", None)
    if type(owner) is dict:
        return function.__name__ == "get"
    if isinstance(owner, _SCALARS) or owner is date or owner is datetime:
        return inspect.isbuiltin(function) or str(function.__module__).startswith("pendulum.")
    return getattr(function, "__module__", None) in _PURE_MODULES
