"""Airflow's supervisor, on a thread, at the other end of a real socket from users' code."""

import os
import selectors
import socket
import threading
from collections.abc import Callable, Generator
from contextlib import contextmanager, suppress
from typing import Any
from uuid import UUID

import psutil
import structlog
from airflow.sdk.execution_time import task_runner
from airflow.sdk.execution_time.comms import CommsDecoder, SetRenderedFields, ToTask
from airflow.sdk.execution_time.supervisor import ActivitySubprocess, length_prefixed_frame_reader

from dag_gate._airflow.running.api import ExecutionApi
from dag_gate._airflow.running.shortcuts import cached_adapter
from dag_gate._airflow.running.sides import server_side

NO_TASK = UUID(int=0)


class _Supervisor(ActivitySubprocess):
    def _check_subprocess_exit(self, *_: Any, **__: Any) -> None:
        """There is no subprocess."""

    def kill(self, *_: Any, **__: Any) -> None:
        """There is no subprocess."""

    def serve(self) -> None:
        with server_side():
            while self._open_sockets:
                self._service_subprocess(max_wait_time=60)


class _Comms(CommsDecoder[Any, Any]):
    observe: Callable[[Any], None]

    def send(self, msg: Any) -> Any:
        self.observe(msg)
        # Only Airflow's UI reads rendered fields back, so they need not be stored.
        return None if isinstance(msg, SetRenderedFields) else super().send(msg)


@contextmanager
def supervised(
    api: ExecutionApi, observe: Callable[[Any], None], task_instance_id: UUID = NO_TASK
) -> Generator[ActivitySubprocess]:
    """Give the current activity a supervisor. `observe` sees each request before it is sent."""
    requests, worker_end = socket.socketpair()
    log = structlog.get_logger(logger_name="task")
    make: Any = _Supervisor  # attrs drops the underscore of `_process`, unknown to type checkers
    supervisor = make(
        id=task_instance_id,
        pid=os.getpid(),
        process=psutil.Process(),
        stdin=requests,
        process_log=log.bind(from_worker=True),
        client=api.client(task_instance_id),
    )
    supervisor._open_sockets[requests] = "requests"
    reader = length_prefixed_frame_reader(
        supervisor.handle_requests(log), on_close=supervisor._on_socket_closed
    )
    supervisor.selector.register(requests, selectors.EVENT_READ, reader)
    decoder: Any = cached_adapter(ToTask)
    comms = _Comms(log=log, socket=worker_end, body_decoder=decoder, err_decoder=decoder)
    comms.observe = observe
    task_runner.SUPERVISOR_COMMS = comms
    # A virtualenv task's interpreter finds the supervisor this way.
    worker_end.set_inheritable(True)
    os.environ["__AIRFLOW_SUPERVISOR_FD"] = str(worker_end.fileno())
    thread = threading.Thread(target=supervisor.serve, name="supervisor", daemon=True)
    thread.start()
    try:
        yield supervisor
    finally:
        # Shut down, not just closed: a child that outlives the task may hold the socket too.
        with suppress(OSError):
            worker_end.shutdown(socket.SHUT_RDWR)
        thread.join()
        worker_end.close()
        supervisor.selector.close()
