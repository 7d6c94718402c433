# pyright: basic
"""Leave out work that has no effect on a run when everything is in one process."""

from collections.abc import Callable, Generator
from contextlib import contextmanager
from functools import cache
from typing import Any
from unittest import mock

from airflow.sdk.execution_time import task_runner
from anyio import to_thread
from pydantic import TypeAdapter

from dag_gate._airflow.running.sides import on_server

cached_adapter = cache(TypeAdapter)
"""The SDK builds the same validators again for each task, and for each rendered field."""

_run_in_thread = to_thread.run_sync


async def _run_in_place(function: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    # FastAPI hands each plain function to a thread. Our API serves one request at a time.
    if on_server.get():
        return function(*arguments)
    return await _run_in_thread(function, *arguments, **options)


@contextmanager
def shortcuts() -> Generator[None]:
    """Take the shortcuts for the length of a run."""
    with (
        mock.patch.object(task_runner, "TypeAdapter", cached_adapter),
        mock.patch.object(to_thread, "run_sync", _run_in_place),
    ):
        yield
