"""Make every polite way of ending a process run the clean-up, and run it to its end."""

import os
import signal
import threading
from collections.abc import Generator
from contextlib import contextmanager

_TERMINATIONS = (signal.SIGTERM, signal.SIGHUP)


def treat_termination_as_interrupt() -> None:
    """From now on, SIGTERM and SIGHUP unwind the stack as Ctrl-C does, unless already handled."""
    owner = os.getpid()

    def interrupt(number: int, _: object) -> None:
        if os.getpid() == owner:
            raise KeyboardInterrupt(signal.Signals(number).name)
        # A forked child must not clean up its parent's stack.
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    if _on_main_thread():
        for number in _TERMINATIONS:
            if signal.getsignal(number) == signal.SIG_DFL:
                signal.signal(number, interrupt)


@contextmanager
def uninterrupted() -> Generator[None]:
    """Hold back signals until the body, and the commands that it runs, have finished."""
    numbers = {signal.SIGINT, *_TERMINATIONS} if _on_main_thread() else set[signal.Signals]()
    received: list[int] = []
    # The handlers cover signals that another thread receives; children inherit the mask.
    handlers = {n: signal.signal(n, lambda number, _: received.append(number)) for n in numbers}
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, numbers)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        for number, handler in handlers.items():
            signal.signal(number, handler)
    for number in received[:1]:
        signal.raise_signal(number)


def _on_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()
