"""Variables and Connections as a DAG processor has them: what is not configured is not found."""

import functools
from collections.abc import Callable
from typing import Any

from airflow.models.connection import Connection as StoredConnection
from airflow.models.variable import Variable as StoredVariable
from airflow.sdk import Connection, Variable
from airflow.sdk.exceptions import AirflowRuntimeError, ErrorType
from airflow.sdk.execution_time.comms import ErrorResponse

from dag_gate.model.loading import Resource

_LOOKUPS = (
    (Resource.VARIABLE, Variable, ("get", "set", "delete")),
    (Resource.VARIABLE, StoredVariable, ("get", "set", "update", "delete")),
    (Resource.CONNECTION, Connection, ("get",)),
    (Resource.CONNECTION, StoredConnection, ("get_connection_from_secrets",)),
)


class _EmptyServer:
    """The API server of an Airflow that holds nothing and keeps nothing."""

    def send(self, msg: Any) -> Any:
        match type(msg).__name__:
            case "GetVariable":
                return ErrorResponse(error=ErrorType.VARIABLE_NOT_FOUND)
            case "GetConnection":
                return ErrorResponse(error=ErrorType.CONNECTION_NOT_FOUND)
            case "PutVariable" | "DeleteVariable" | "MaskSecret":
                return None
            case _:
                raise AirflowRuntimeError(ErrorResponse(error=ErrorType.GENERIC_ERROR))


def watch_lookups(observe: Callable[[Resource, str], None]) -> None:
    """Have `observe` called with the name of each Variable or Connection that is asked for."""
    for resource, owner, names in _LOOKUPS:
        for name in names:
            setattr(owner, name, _observed(getattr(owner, name), resource, observe))


def connect_empty_server() -> None:
    """Send lookups where a DAG processor does, and not to the metadata database."""
    from airflow.sdk.execution_time import task_runner  # slow, and most files look nothing up

    task_runner.SUPERVISOR_COMMS = _EmptyServer()


def _observed(
    lookup: Callable[..., Any], resource: Resource, observe: Callable[[Resource, str], None]
) -> Any:
    @functools.wraps(lookup)
    def observed(*positional: Any, **keywords: Any) -> Any:
        connect_empty_server()
        observe(
            resource,
            str(positional[0] if positional else keywords.get("key") or keywords.get("conn_id")),
        )
        return lookup(*positional, **keywords)

    return staticmethod(observed)
