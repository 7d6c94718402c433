"""Virtual time: it ticks like real time, and jumps ahead instead of waiting."""

import time
from collections.abc import Generator
from contextlib import ExitStack, contextmanager

_EXACT_WAITS = 400
_STRETCH = 0.05
_real_monotonic = time.monotonic


class Clock:
    """The time that `datetime.now()` and `time.time()` tell during a run."""

    def __init__(self, cleanup: ExitStack) -> None:
        self.skipped = 0.0
        self._cleanup = cleanup
        self._traveller = None

    def monotonic(self) -> float:
        """Stand in for `time.monotonic`, which time-machine leaves alone."""
        return _real_monotonic() + self.skipped

    def jump_to(self, timestamp: float) -> None:
        """Move to just after this time, unless it has passed."""
        seconds = timestamp + 0.001 - time.time()
        if seconds <= 0:
            return
        if self._traveller is None:
            import time_machine  # most runs never wait

            self._traveller = self._cleanup.enter_context(time_machine.travel(time.time()))
        self._traveller.shift(seconds)
        self.skipped += seconds


@contextmanager
def virtual_clock() -> Generator[Clock]:
    """Give a clock, and return to real time afterwards."""
    with ExitStack() as cleanup:
        yield Clock(cleanup)


class Patience:
    """Space out the polls of one task, so that a wait of a week takes hundreds of them.

    The first 400 are exactly as asked. Later ones come as from a busy scheduler: late, by at most
    a twentieth of the time already waited.
    """

    def __init__(self) -> None:
        self._since = time.time()
        self._waits = 0

    def wake_time(self, asked: float) -> float:
        """Return when to end a wait that was asked to end at this time."""
        self._waits += 1
        if self._waits <= _EXACT_WAITS:
            return asked
        now = time.time()
        return max(asked, now + (now - self._since) * _STRETCH)
