"""Keep users' code from ending this process, or from keeping it alive."""

import os
import threading
from collections.abc import Callable, Generator
from contextlib import contextmanager
from typing import Any
from unittest import mock

_ENDINGS = {"_exit": "os._exit", "execv": "os.exec", "execve": "os.exec"}
_attempts: list[SystemExit] = []


@contextmanager
def process_kept() -> Generator[None]:
    """Turn what would end a worker's process, perhaps with exit code 0, into `SystemExit`."""
    _attempts.clear()
    refusals = {name: _refusing(getattr(os, name), shown) for name, shown in _ENDINGS.items()}
    # A worker does not wait for the threads that a task leaves behind. They inherit this flag.
    daemons = mock.patch.object(threading.main_thread(), "_daemonic", True)
    with mock.patch.multiple(os, **refusals), daemons:
        yield


def insist() -> None:
    """Raise again if an attempt to end the process was caught. The real thing cannot be."""
    if _attempts:
        attempt = _attempts[0]
        _attempts.clear()
        raise attempt


def _refusing(real: Callable[..., Any], shown: str) -> Any:
    owner = os.getpid()

    def refuse(*arguments: Any, **keywords: Any) -> Any:
        if os.getpid() != owner:  # a forked child ends only itself
            return real(*arguments, **keywords)
        _attempts.append(SystemExit(f"{shown} ended the process before the task had a result"))
        raise _attempts[-1]

    return refuse
