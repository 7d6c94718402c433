"""The process that imports Airflow once and forks for each check. It runs no user code itself."""

import contextlib
import gc
import itertools
import os
import shutil
import sys
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import NoReturn

from dag_gate.errors import DagGateError, InternalError, UsageError


def serve(connection: Connection) -> NoReturn:
    """Answer requests until the caller hangs up."""
    # Collecting during the imports finds next to nothing, and would later unshare their pages.
    gc.disable()
    home = os.environ["AIRFLOW_HOME"]
    run = _import_airflow()
    gc.freeze()
    with contextlib.suppress(EOFError, ConnectionError):
        for served in itertools.count():
            request = connection.recv()
            if served == 1:
                _prepare_for_more()
            if not (pid := os.fork()):
                _answer(connection, run, request)
            if os.waitpid(pid, 0)[1]:
                break
    shutil.rmtree(home, ignore_errors=True)  # the caller may have been killed
    os._exit(0)


def _import_airflow() -> Callable[..., bytes]:
    try:
        from dag_gate._airflow.startup import import_airflow

        import_airflow()
    except Exception as error:
        problem = UsageError(
            f"Airflow cannot be imported: {type(error).__name__}: {error}\n"
            "Check its installation, and the settings under [tool.dag-gate.airflow]."
        )

        def refuse(*_: object) -> NoReturn:
            raise problem

        return refuse
    from dag_gate.checking.session import run_session

    return run_session


def _prepare_for_more() -> None:
    """Import for good what a single check imports only when it must."""
    from dag_gate.checking.session import preload_session

    preload_session()


def _answer(
    connection: Connection, run: Callable[..., bytes], request: tuple[object, ...]
) -> NoReturn:
    status = 1
    try:
        try:
            reply = run(*request, connection.send)
        except DagGateError as error:
            reply = error
        except Exception:
            reply = InternalError(traceback.format_exc())
        connection.send(reply)
        status = 0
    finally:
        os._exit(status)


if __name__ == "__main__":
    serve(Connection(int(sys.argv.pop())))
