"""Starting, asking and stopping the process that has Airflow imported."""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from dag_gate._airflow.environment import isolated_environment, require_supported_airflow
from dag_gate.config import Config
from dag_gate.errors import DagGateError, InternalError

_PYTHON_SETTINGS = {"PYTHONHASHSEED": "0", "OBJC_DISABLE_INITIALIZE_FORK_SAFETY": "YES"}


class Server:
    """A fresh interpreter, so that the caller may have threads or an Airflow of its own."""

    def __init__(self, config: Config) -> None:
        self._home = Path(tempfile.mkdtemp(prefix="dag-gate-")).resolve()
        ours, theirs = socket.socketpair()
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 - open until `close`
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "dag_gate.checking.server", str(theirs.fileno())],
                env=isolated_environment(config, self._home) | _PYTHON_SETTINGS,
                stdin=subprocess.DEVNULL,
                stdout=self._log,
                stderr=self._log,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        from multiprocessing.connection import Connection  # while the server starts

        self._connection = Connection(ours.detach())

    @property
    def is_running(self) -> bool:
        """Whether it can take another request."""
        return not self._connection.closed

    def check(self, config: Config, key: str, progress: Callable[[int, int], None] | None) -> bytes:
        """Return the encoded record of a check that reuses what is stored under `key`."""
        try:
            require_supported_airflow()
            self._connection.send((config, key, isolated_environment(config, self._home)))
            while not isinstance(reply := self._connection.recv(), bytes | DagGateError):
                if progress:
                    progress(*reply)
        except (EOFError, ConnectionError):
            self._log.seek(0)
            log = self._log.read().decode(errors="replace")
            self._abort()
            raise InternalError(f"The checking process ended early.\n{log[-2000:]}") from None
        except BaseException:
            self._abort()
            raise
        if isinstance(reply, DagGateError):
            raise reply
        return reply

    def close(self) -> None:
        """Hang up, wait for it to end, and remove its Airflow home."""
        self._connection.close()
        self._process.wait()
        self._log.close()
        shutil.rmtree(self._home, ignore_errors=True)

    def _abort(self) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGTERM)
        self.close()
