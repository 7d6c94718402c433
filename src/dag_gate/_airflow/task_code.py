"""What Airflow offers to, and refuses of, the code in a running task."""

import importlib
import sys
from collections.abc import Collection
from dataclasses import is_dataclass
from functools import cache
from types import FunctionType, ModuleType
from typing import Any

import attrs
from airflow.sdk import DAG, BaseOperator, XComArg
from airflow.sdk.api.datamodels._generated import DagRun
from airflow.sdk.bases.decorator import _TaskDecorator  # pyright: ignore[reportPrivateUsage]
from airflow.sdk.configuration import conf
from airflow.sdk.definitions.context import KNOWN_CONTEXT_KEYS
from airflow.sdk.definitions.decorators.task_group import (
    _TaskGroupFactory,  # pyright: ignore[reportPrivateUsage]
)
from airflow.sdk.execution_time.task_runner import RuntimeTaskInstance

CALLBACK_KEYS = frozenset({"exception", "reason"})
# Airflow's `Context` type also lists two keys that its task runner never fills.
CONTEXT_KEYS = (
    frozenset(KNOWN_CONTEXT_KEYS | {"loop"}) - CALLBACK_KEYS - {"test_mode", "try_number"}
)

RUNTIME_CLASSES = {"ti": RuntimeTaskInstance, "dag_run": DagRun}
"""What these keys of the context are on a worker."""

_PLAIN_DATA = {str, int, float, list, tuple, set, dict, type(None)}
_SESSION_MAKERS = {"create_session", "create_session_async"}
_DATABASE_SETTINGS = (
    "Session",
    "NonScopedSession",
    "AsyncSession",
    "engine",
    "async_engine",
    "SQL_ALCHEMY_CONN",
)
_LIGHT_PACKAGES = (
    "airflow.sdk",
    "airflow.models",
    "airflow.utils",
    "airflow.api.common",
    "airflow.api.client",
)


def has_runtime_attribute(name: str, attribute: str) -> bool:
    """Tell whether `ti` or `dag_run` has an attribute on a worker."""
    cls = RUNTIME_CLASSES[name]
    return attribute.startswith("_") or attribute in cls.model_fields or hasattr(cls, attribute)


def is_airflows(obj: Any) -> bool:
    """Tell whether a class or function is part of Airflow or of a provider."""
    return str(getattr(obj, "__module__", "")).startswith("airflow.")


def airflow_module(name: str) -> ModuleType | None:
    """Import one of the modules of Airflow whose use in a task matters."""
    if name not in ("airflow", "airflow.settings") and not name.startswith(_LIGHT_PACKAGES):
        return None
    try:
        return importlib.import_module(name)
    except ImportError:
        return None


def opens_session(function: FunctionType, keywords: Collection[str]) -> bool:
    """Tell whether a call of the function opens the metadata database."""
    if function.__code__.co_qualname == "provide_session.<locals>.wrapper":
        return "session" not in keywords
    return function.__module__ == "airflow.utils.session" and function.__name__ in _SESSION_MAKERS


def is_database_setting(module: str, name: str) -> bool:
    """Tell whether a module's attribute is a session factory or engine of the metadata database."""
    return module == "airflow.settings" and name in _DATABASE_SETTINGS


def database_setting_name(obj: Any) -> str | None:
    """Return the name under which `airflow.settings` holds this way into the database."""
    settings = vars(sys.modules["airflow.settings"]) if obj is not None else {}
    return next((name for name in _DATABASE_SETTINGS if settings.get(name, settings) is obj), None)


def is_task_factory(cls: type | None) -> bool:
    """Tell whether instances are functions decorated with `@task` or `@task_group`."""
    return cls is not None and issubclass(cls, _TaskDecorator | _TaskGroupFactory)


def task_factory_class() -> type:
    """Return the class of a function decorated with `@task`."""
    return _TaskDecorator


def is_operator_class(cls: type) -> bool:
    """Tell whether instances are tasks."""
    return issubclass(cls, BaseOperator)


def is_model_class(cls: type) -> bool:
    """Tell whether a class is one of those whose methods work on the metadata database."""
    return cls.__module__.startswith("airflow.models.")


def is_local_client(cls: type) -> bool:
    """Tell whether a class is the API client that works straight on the metadata database."""
    return cls.__module__ == "airflow.api.client.local_client"


def is_dag_class(cls: type) -> bool:
    """Tell whether instances are DAGs."""
    return issubclass(cls, DAG)


def output_of(obj: Any) -> str | None:
    """Return the id of the task whose output the object stands for, if it is an XComArg."""
    if not issubclass(type(obj), XComArg):
        return None
    return next(operator.task_id for operator, _ in obj.iter_references())


@cache
def can_store(cls: Any) -> bool:
    """Tell whether instances can be stored as XComs, whatever they hold."""
    if not _PLAIN_DATA.isdisjoint(cls.__mro__):
        return True
    if is_dataclass(cls) or attrs.has(cls) or hasattr(cls, "serialize"):
        return True
    # Slow to import, and few tasks get this far.
    from airflow.sdk.serde import _serializers  # pyright: ignore[reportPrivateUsage]

    names = (f"{base.__module__}.{base.__qualname__}" for base in cls.__mro__)
    settings: Any = conf
    is_custom = not settings.get("core", "xcom_backend").endswith(".BaseXCom")
    return is_custom or any(name in _serializers for name in names)
