"""Timing an import so that neither a busy machine nor a large library is held against it."""

import contextlib
import os
import time

from dag_gate.collect.user_code import Stack, user_stack


def unqueued_time() -> float:
    """Return a clock that stands still while this thread waits for a core, where Linux tells."""
    now = time.perf_counter()
    with contextlib.suppress(OSError):
        statistics = os.open("/proc/thread-self/schedstat", os.O_RDONLY)
        try:
            return now - int(os.read(statistics, 100).split()[1]) / 1e9
        finally:
            os.close(statistics)
    return now


class Stopwatch:
    """Times a block, less what is added to `excused` meanwhile."""

    def __init__(self) -> None:
        self.seconds = self.excused = 0.0
        self.longest_sleep: Stack = ()
        self._longest = 0.0
        sleep = time.sleep

        def observed_sleep(seconds: float) -> None:
            if seconds > self._longest:
                self._longest, self.longest_sleep = seconds, user_stack()
            sleep(seconds)

        time.sleep = observed_sleep

    def __enter__(self) -> None:
        self.excused, self._longest, self.longest_sleep = 0, 0.1, ()
        self._started = unqueued_time()

    def __exit__(self, *_: object) -> None:
        self.seconds = max(0, unqueued_time() - self._started - self.excused)
