"""Stop a run that takes too long in real time, wherever it is."""

import signal
import threading
import traceback
from collections.abc import Generator
from contextlib import contextmanager
from types import FrameType

import greenlet

from dag_gate.errors import UsageError

_TAKEN_OVER = (signal.SIGALRM, signal.SIGTERM, signal.SIGUSR1)
_CHANCES = 2
"""How often code may swallow the interruption before it is abandoned."""


class OutOfTime(BaseException):
    """Raised in the main thread. It is no `Exception`, so that users' handlers let it pass."""


@contextmanager
def watchdog(seconds: float) -> Generator[None]:
    """Raise `OutOfTime` after `seconds`, and give back the signals that Airflow takes over."""
    if threading.current_thread() is not threading.main_thread():
        raise UsageError("Airflow's task runner needs signals. Run DAGs from the main thread.")
    done = threading.Event()
    interruptions = 0

    def interrupt(_: int, frame: FrameType | None) -> None:
        if any(f.f_globals.get("__name__") == "bdb" for f, _ in traceback.walk_stack(frame)):
            done.set()  # someone is at a debugger's prompt
        if done.is_set():
            return
        nonlocal interruptions
        interruptions += 1
        if interruptions > _CHANCES and (stuck := greenlet.getcurrent()).parent:
            stuck.parent.throw(OutOfTime)  # leaves it suspended for good
        raise OutOfTime

    def watch() -> None:
        wait = seconds
        while not done.wait(wait):
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGUSR1)
            wait = 1  # again, in case a bare `except` swallowed it

    handlers = {number: signal.getsignal(number) for number in _TAKEN_OVER}
    callers_alarm = signal.setitimer(signal.ITIMER_REAL, 0)
    signal.signal(signal.SIGUSR1, interrupt)
    thread = threading.Thread(target=watch, name="watchdog", daemon=True)
    thread.start()
    try:
        yield
        if interruptions:  # the code that swallowed it did not do its work
            raise OutOfTime
    finally:
        done.set()
        thread.join()
        for number, handler in handlers.items():
            signal.signal(number, handler or signal.SIG_DFL)
        signal.setitimer(signal.ITIMER_REAL, *callers_alarm)
