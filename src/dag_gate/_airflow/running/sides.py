"""Keep Airflow's two sides apart, though they share one process.

In production, users' code runs on workers, which have a supervisor and no database. The scheduler
and the API server have a database and no supervisor. Here a context variable says which side the
running code is on. New threads and greenlets start on the worker's side.
"""

from collections.abc import Generator
from contextlib import contextmanager
from contextvars import ContextVar
from types import ModuleType
from typing import Any

from airflow.sdk.execution_time import task_runner

on_server = ContextVar("on_server", default=False)


@contextmanager
def server_side() -> Generator[None]:
    """Run the body as the scheduler or the API server."""
    token = on_server.set(True)
    try:
        yield
    finally:
        on_server.reset(token)


class _TwoSidedModule(ModuleType):
    def __getattribute__(self, name: str) -> Any:
        # Airflow's models look for this attribute to learn whether they are on a worker.
        if name == "SUPERVISOR_COMMS" and on_server.get():
            raise AttributeError(name)
        return super().__getattribute__(name)


@contextmanager
def supervisor_hidden_from_server() -> Generator[None]:
    """Let only the worker's side see the channel to the supervisor."""
    module: Any = task_runner
    module.__class__ = _TwoSidedModule
    try:
        yield
    finally:
        module.__class__ = ModuleType
