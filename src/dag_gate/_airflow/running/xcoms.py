"""Stored XComs as values."""

from types import SimpleNamespace
from typing import Any, cast

from airflow.sdk.execution_time.xcom import XCom


def xcom_value(stored: Any) -> Any:
    """Return an XCom as a task would get it or, if no task could, as it is stored."""
    try:
        return cast("Any", XCom).deserialize_value(SimpleNamespace(value=stored))
    except ImportError:  # the class is not among allowed_deserialization_classes
        return stored
