"""Running one function in a process of its own, within a time and a memory limit."""

import contextlib
import faulthandler
import os
import signal
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.connection import Connection, Pipe
from typing import NoReturn

from dag_gate.errors import InternalError, UsageError
from dag_gate.model.loading import Cause

_POLL_SECONDS = 0.05
_OWN_WORK_SECONDS = 600
_EXIT_SECONDS = 1
"""How long a child may take to end by itself, so that coverage.py can save what it measured."""
_TRUSTED, _RESULT, _FAULT, _REFUSAL = b"t", b"r", b"f", b"u"
_ERRORS = {_FAULT: InternalError, _REFUSAL: UsageError}


@dataclass(frozen=True)
class Death:
    """How a child ended without a result. `stack` is faulthandler's dump, if it left one."""

    cause: Cause
    detail: str
    stack: str


class Child:
    """The forked process's view of its supervision."""

    def __init__(self, connection: Connection, dump: int) -> None:
        self._connection = connection
        self._dump = dump
        self._pid = os.getpid()

    def report_crashes(self) -> None:
        """Die of a fault and leave a stack, whatever handler has been installed since the fork."""
        faulthandler.disable()
        signal.signal(signal.SIGSEGV, signal.SIG_DFL)
        faulthandler.enable(self._dump, all_threads=False)

    def end_user_code(self) -> None:
        """Say that the time limit has been kept, and that our own work follows."""
        self.send(_TRUSTED)

    def send(self, message: bytes) -> None:
        """Send a message to the supervisor."""
        if os.getpid() != self._pid:  # the user's code forked, and this is the copy
            os._exit(0)
        self._connection.send_bytes(message)


class Supervisor:
    """Forks one child at a time, and leaves nothing of it running."""

    def __init__(self, memory_mb: int) -> None:
        self._memory_mb = memory_mb
        self._dump = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 - lives as long as we do
        self._pid = 0
        signal.signal(signal.SIGTERM, self._abandon)

    def run(self, work: Callable[[Child], bytes], seconds: float) -> bytes | Death:
        """Return what `work` returned in a child, or how the child died."""
        reader, writer = Pipe(duplex=False)
        self._pid = os.fork()
        if not self._pid:
            _live(work, Child(writer, self._dump.fileno()))
        writer.close()
        with reader:
            try:
                outcome = self._await(reader, seconds)
            finally:
                status = self._reap()
        if isinstance(outcome, bytes):
            return outcome
        self._dump.seek(0)
        stack = self._dump.read().decode(errors="replace")
        self._dump.seek(0)
        self._dump.truncate()
        if outcome:
            return Death(*outcome, stack)
        if status < 0:
            return Death(Cause.CRASH, signal.strsignal(-status) or f"signal {-status}", stack)
        return Death(Cause.EXIT, f"exit code {status}", stack)

    def _await(self, reader: Connection, seconds: float) -> bytes | tuple[Cause, str] | None:
        deadline = time.monotonic() + seconds
        while True:
            if reader.poll(_POLL_SECONDS):
                try:
                    message = reader.recv_bytes()
                except (EOFError, OSError):
                    self._wait_for_exit(deadline)
                    return None
                if message[:1] == _RESULT:
                    reader.poll(_EXIT_SECONDS if "coverage" in sys.modules else 0)
                    return message[1:]
                if message[:1] in _ERRORS:
                    raise _ERRORS[message[:1]](message[1:].decode())
                deadline = time.monotonic() + _OWN_WORK_SECONDS
            elif (megabytes := self._megabytes()) is None:
                if not reader.poll():
                    return None
            elif megabytes > self._memory_mb:
                return self._stop(Cause.MEMORY, f"{self._memory_mb} MB")
            elif time.monotonic() > deadline:
                return self._stop(Cause.TIMEOUT, "")

    def _megabytes(self) -> float | None:
        """Return how much more memory the child has than we do, or None once it has ended."""
        import psutil  # most children are done before the first look

        with contextlib.suppress(psutil.Error):
            process = psutil.Process(self._pid)
            if process.status() != psutil.STATUS_ZOMBIE:
                return (process.memory_info().rss - psutil.Process().memory_info().rss) / 2**20
        return None

    def _stop(self, cause: Cause, detail: str) -> tuple[Cause, str]:
        os.kill(self._pid, signal.SIGABRT)  # faulthandler answers with the stack
        self._wait_for_exit(time.monotonic() + 2)
        return cause, detail

    def _wait_for_exit(self, deadline: float) -> None:
        while self._megabytes() is not None and time.monotonic() < deadline:
            time.sleep(0.005)

    def _reap(self) -> int:
        for kill in (os.killpg, os.kill):
            with contextlib.suppress(ProcessLookupError, PermissionError):
                kill(self._pid, signal.SIGKILL)
        _, status = os.waitpid(self._pid, 0)
        self._pid = 0
        return os.waitstatus_to_exitcode(status)

    def _abandon(self, *_: object) -> NoReturn:
        if self._pid:
            self._reap()
        os._exit(1)


def _live(work: Callable[[Child], bytes], child: Child) -> NoReturn:
    try:
        os.setpgid(0, 0)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        child.send(_RESULT + work(child))
    except UsageError as error:
        child.send(_REFUSAL + str(error).encode(errors="replace"))
    except BaseException:
        child.send(_FAULT + traceback.format_exc().encode(errors="replace"))
    finally:
        os._exit(0)
