"""Standard output and error, with what programs and C libraries write to their descriptors."""

import fcntl
import os
import tempfile
import threading
from collections.abc import Callable, Generator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, BinaryIO, TextIO


class Tap:
    """A stream that still reaches its reader, so that debuggers and `capsys` work."""

    def __init__(
        self, descriptor: int, reader: TextIO, spool: BinaryIO, note: Callable[[str], str]
    ) -> None:
        self._descriptor = descriptor
        self._reader = reader
        self._spool: int | None = spool.fileno()
        self._note = note
        self._owner = os.getpid()
        self._one_at_a_time = threading.RLock()

    def write(self, text: str) -> int:
        """Take printed text."""
        if os.getpid() == self._owner:
            self.collect()
            self._reader.write(self._note(text))
        else:  # what a forked child notes would be lost with it
            os.write(self._descriptor, text.encode(errors="backslashreplace"))
        return len(text)

    def writelines(self, lines: list[str]) -> None:
        """Take several pieces of printed text."""
        self.write("".join(lines))

    def collect(self) -> None:
        """Take what has been written to the descriptor since the last time."""
        if self._spool is None or os.getpid() != self._owner:
            return
        with self._one_at_a_time:
            if written := os.pread(self._spool, os.fstat(self._spool).st_size, 0):
                os.ftruncate(self._spool, 0)
                self._reader.write(self._note(written.decode(errors="replace")))

    def fileno(self) -> int:
        """Return the tapped descriptor."""
        return self._descriptor

    def release(self, stream: TextIO) -> None:
        """Go back to a plain stream. A logging handler that a task made may hold this for good."""
        self.collect()
        self._reader, self._spool = stream, None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._reader, name)


@contextmanager
def tapped(stream: TextIO, descriptor: int, note: Callable[[str], str]) -> Generator[Tap]:
    """Pass all that is written through `note`, which returns the text for the reader to see."""
    with ExitStack() as stack:
        stream.flush()
        original = os.fdopen(os.dup(descriptor), "w", buffering=1, errors="backslashreplace")
        stack.enter_context(original)
        reader = stream
        with suppress(OSError):  # a stream in memory has no descriptor
            reader = original if stream.fileno() == descriptor else stream
        spool = stack.enter_context(tempfile.TemporaryFile(buffering=0))
        fcntl.fcntl(spool, fcntl.F_SETFL, os.O_APPEND)
        tap = Tap(descriptor, reader, spool, note)
        os.dup2(spool.fileno(), descriptor)
        try:
            yield tap
        finally:
            stream.flush()
            os.dup2(original.fileno(), descriptor)
            tap.release(stream)
