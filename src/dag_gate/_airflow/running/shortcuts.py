"""Leave out work that has no effect on a run when everything is in one process."""

import gc
import sys
from collections.abc import Callable, Generator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any, cast
from unittest import mock

import airflow
from airflow._shared.observability.metrics import stats
from airflow.configuration import conf
from airflow.models import xcom
from airflow.sdk.execution_time import task_runner
from anyio import to_thread
from pydantic import TypeAdapter
from sqlalchemy import select

from dag_gate._airflow.running.sides import on_server

cached_adapter = cache(TypeAdapter)
"""The SDK builds the same validators again for each task, and for each rendered field."""

_OBJECTS_BETWEEN_COLLECTIONS = 50_000
_run_in_thread = to_thread.run_sync


async def _run_in_place(function: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    # FastAPI hands each plain function to a thread. Our API serves one request at a time.
    if on_server.get():
        return function(*arguments)
    return await _run_in_thread(function, *arguments, **options)


def _read_xcoms(*, producer_ids: Any, key: str | None = None) -> Any:
    # Airflow 3.4 selects the same rows, but clones its XCom view for each read, to help large
    # databases. That takes longer than a small task does.
    model: Any = xcom.XComModel
    query = select(model).where(model.task_instance_id.in_(producer_ids))
    query = query if key is None else query.where(model.key == key)
    return query.execution_options(populate_existing=True)


def _no_teams(*_: Any) -> tuple[()]:
    # Airflow's answer without `multi_team`, but from a module that imports much of the REST API.
    return ()


@contextmanager
def shortcuts() -> Generator[None]:
    """Take the shortcuts for the length of a run."""
    routes = sys.modules["airflow.api_fastapi.execution_api.routes.task_instances"]
    with ExitStack() as stack:
        stack.enter_context(mock.patch.object(task_runner, "TypeAdapter", cached_adapter))
        stack.enter_context(mock.patch.object(to_thread, "run_sync", _run_in_place))
        # Only a real scheduler or API server applies `legacy_names_on` to the core's metrics.
        stack.enter_context(mock.patch.object(stats, "_export_legacy_names", False))
        stack.callback(gc.set_threshold, *gc.get_threshold())
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        # These two stand in for Airflow's functions, which may mean more in a later version.
        if airflow.__version__.startswith("3.4."):
            for module in (xcom, routes):
                stack.enter_context(mock.patch.object(module, "build_xcom_read_query", _read_xcoms))
            if not cast("Any", conf).getboolean("core", "multi_team"):
                stack.enter_context(mock.patch.object(routes, "eager_load_teams", _no_teams))
        yield
