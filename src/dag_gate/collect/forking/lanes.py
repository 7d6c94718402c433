"""Spreading work over every core. Each lane is a process that takes the next free job."""

import multiprocessing
import os
import signal
import traceback
from collections.abc import Callable, Iterator, Sequence
from multiprocessing.connection import Connection, wait
from typing import Any, Generic, NoReturn, TypeVar

from dag_gate.errors import DagGateError, InternalError

Job = TypeVar("Job")
Result = TypeVar("Result")
_READY = "ready"


def usable_cores() -> int:
    """Return how many processes can run at once."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class Lanes(Generic[Job, Result]):
    """Starts on the jobs at once; iterating gives the results as they come.

    `open_lane(warm)` prepares a lane and returns the function that does a job. A lane that dies
    while it warms up is replaced by a cold one.
    """

    def __init__(
        self, jobs: Sequence[Job], open_lane: Callable[[bool], Callable[[Job], Result]]
    ) -> None:
        self._jobs = jobs
        self._open_lane = open_lane
        self._pids: list[int] = []
        self._next: Any = multiprocessing.get_context("fork").Value("q", 0)
        self._warming = {self._start(warm=True) for _ in range(min(usable_cores(), len(jobs)))}

    def __iter__(self) -> Iterator[tuple[Job, Result]]:
        lanes: list[Any] = list(self._warming)
        pending = len(self._jobs)
        while pending:
            if not lanes:
                raise InternalError("The processes that import DAG files ended unexpectedly.")
            for lane in wait(lanes):
                assert isinstance(lane, Connection)
                try:
                    message = lane.recv()
                except EOFError:
                    lanes.remove(lane)
                    if lane in self._warming:
                        lanes.append(self._start(warm=False))
                    continue
                if isinstance(message, DagGateError):
                    raise message
                if message == _READY:
                    self._warming.discard(lane)
                else:
                    pending -= 1
                    yield self._jobs[message[0]], message[1]
        for pid in self._pids:
            os.kill(pid, signal.SIGKILL)  # one may still be warming up for nothing
            os.waitpid(pid, 0)

    def _start(self, *, warm: bool) -> Connection:
        reader, writer = multiprocessing.Pipe(duplex=False)
        if not (pid := os.fork()):
            reader.close()
            self._serve(writer, warm)
        self._pids.append(pid)
        writer.close()
        return reader

    def _serve(self, results: Connection, warm: bool) -> NoReturn:
        try:
            do = self._open_lane(warm)
            results.send(_READY)
            while (index := self._take()) < len(self._jobs):
                results.send((index, do(self._jobs[index])))
        except DagGateError as error:
            results.send(error)
        except Exception:
            results.send(InternalError(traceback.format_exc()))
        finally:
            os._exit(0)

    def _take(self) -> int:
        with self._next.get_lock():
            self._next.value += 1
            return self._next.value - 1
