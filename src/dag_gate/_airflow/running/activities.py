"""Users' code that would have a process of its own: a try, a trigger, a callback, a parse.

Each runs in a greenlet on the main thread, where signals and debuggers work. One that sleeps
steps aside, so a sensor can wait for a task beside it.
"""

import logging
import os
import signal
import sys
import time
from collections.abc import Callable, Generator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest import mock

import greenlet
from airflow.sdk.bases import sensor
from airflow.sdk.definitions._internal.contextmanager import _CURRENT_CONTEXT
from airflow.sdk.execution_time import task_runner

from dag_gate._airflow.running.clock import Clock, Patience
from dag_gate._airflow.running.file_state import Contents, copy_contents, restore_contents
from dag_gate._airflow.running.isolation import Environ, copy_environ, restore_environ
from dag_gate._airflow.running.logs import Log, collect_output
from dag_gate.errors import RunError

_TASK_RUNNER: Any = vars(task_runner)


@dataclass
class _ProcessState:
    """What a process has to itself."""

    environ: Environ
    cwd: Path
    log: Log | None
    comms: Any
    contents: Contents
    streams: tuple[Any, Any]
    log_levels: tuple[int, int]

    @classmethod
    def capture(cls, containers: Sequence[Any]) -> "_ProcessState":
        comms = _TASK_RUNNER.get("SUPERVISOR_COMMS")
        root = logging.getLogger()
        contents = copy_contents([_CURRENT_CONTEXT, sys.path, root.handlers, *containers])
        streams, levels = (sys.stdout, sys.stderr), (root.level, root.manager.disable)
        return cls(copy_environ(), Path.cwd(), Log.current, comms, contents, streams, levels)

    def install(self) -> None:
        restore_environ(self.environ)
        os.chdir(self.cwd)
        Log.current = self.log
        restore_contents(self.contents)
        sys.stdout, sys.stderr = self.streams
        root = logging.getLogger()
        if (root.level, root.manager.disable) != self.log_levels:
            root.setLevel(self.log_levels[0])
            logging.disable(self.log_levels[1])
        _TASK_RUNNER.pop("SUPERVISOR_COMMS", None)
        if self.comms:
            task_runner.SUPERVISOR_COMMS = self.comms


class Activity(greenlet.greenlet):
    """A function that runs as if in a fresh process, and can sleep in virtual time.

    Its changes to the lists, dictionaries and sets in `private` are seen by nothing else.
    """

    def __init__(
        self, function: Callable[[], object], log: Log, private: Sequence[Any] = ()
    ) -> None:
        super().__init__(function)
        self._private = private
        self.wake_time = 0.0
        self.result: Any = None
        self._log = log
        self._state: _ProcessState | None = None
        self._patience = Patience()

    def resume(self) -> None:
        """Run until the function returns or sleeps."""
        self._enter(self.switch)

    def kill(self) -> None:
        """End a sleeping activity, as Airflow would end its process."""
        self._enter(self.throw)

    def finish(self, clock: Clock) -> Any:
        """Run to the end with nothing else in between, and return the function's result."""
        while not self.dead:
            clock.jump_to(self.wake_time)
            self.resume()
        return self.result

    def sleep(self, seconds: float) -> None:
        """Step aside. The alarm of an `execution_timeout` keeps counting, in virtual time."""
        alarm_in, _ = signal.setitimer(signal.ITIMER_REAL, 0)
        handler = signal.getsignal(signal.SIGALRM)
        alarm_time = time.time() + alarm_in if alarm_in else float("inf")
        self.wake_time = min(self._patience.wake_time(time.time() + seconds), alarm_time)
        assert self.parent is not None
        self.parent.switch()
        if alarm_in:
            signal.signal(signal.SIGALRM, handler)
            if (alarm_in := alarm_time - time.time()) > 0:
                signal.setitimer(signal.ITIMER_REAL, alarm_in)
            else:
                signal.raise_signal(signal.SIGALRM)

    def _enter(self, switch: Callable[[], object]) -> None:
        collect_output()
        outside = _ProcessState.capture(self._private)
        if self._state:
            self._state.install()
        Log.current = self._log
        try:
            self.result = switch()
        except SystemExit as error:
            raise RunError(f"A callback or a trigger ended its process: {error!r}.") from error
        finally:
            collect_output()
            self._log.flush()
            self._state = None if self.dead else _ProcessState.capture(self._private)
            outside.install()


def sleep(seconds: float) -> None:
    """Sleep in virtual time inside an activity, and in real time on any other thread."""
    current = greenlet.getcurrent()
    if isinstance(current, Activity):
        current.sleep(seconds)
    else:
        time.sleep(seconds)


@contextmanager
def virtual_sleep(clock: Clock) -> Generator[None]:
    """Make Airflow's own polling loops sleep in virtual time. Users' `time.sleep` stays real."""
    virtual = SimpleNamespace(**{**vars(time), "sleep": sleep, "monotonic": clock.monotonic})
    with ExitStack() as stack:
        stack.enter_context(mock.patch.object(sensor, "time", virtual))
        stack.enter_context(mock.patch.object(task_runner, "time", virtual))
        if wait_sensor := sys.modules.get("airflow.providers.standard.sensors.time_delta"):
            stack.enter_context(mock.patch.object(wait_sensor, "sleep", sleep))
        yield
