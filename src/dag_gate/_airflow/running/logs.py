# pyright: basic
"""Send whatever users' code logs or prints to the log of the task that is running."""

import logging
import sys
import traceback
from collections.abc import Generator, MutableMapping
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO, cast
from unittest import mock

import structlog
from airflow.sdk._shared.secrets_masker import redact

from dag_gate._airflow.running.sides import on_server

_NOT_DETAILS = {
    *("event", "exc_info", "logger", "logger_name", "positional_args", "stacklevel"),
    *("filename", "lineno", "timestamp", "ti"),
}


class Log:
    """One `[LEVEL] message` per event, with secrets masked as Airflow masks them."""

    current: "Log | None" = None

    def __init__(self) -> None:
        self._events: list[str] = []
        self._unfinished_lines: dict[str, str] = {}

    def add(self, level: str, message: str, exc_info: Any = None) -> None:
        """Record an event, and the traceback of its exception."""
        if message.startswith(("::group::", "::endgroup::")):  # folds the log in Airflow's UI
            return
        error = sys.exception() if exc_info is True else exc_info
        if error := error[1] if isinstance(error, tuple) else error:
            message += "\n" + "".join(traceback.format_exception(error)).rstrip()
        self._events.append(f"[{level.upper()}] {redact(message)}\n")

    def write(self, level: str, text: str) -> None:
        """Record printed text, a line at a time."""
        *lines, rest = (self._unfinished_lines.get(level, "") + text).split("\n")
        self._unfinished_lines[level] = rest
        for line in lines:
            self.add(level, line)

    def flush(self) -> None:
        """Record printed text that has no line end."""
        for level, rest in self._unfinished_lines.items():
            if rest:
                self.add(level, rest)
        self._unfinished_lines.clear()

    def __str__(self) -> str:
        return "".join(self._events)


def _destination(always: object = False) -> Log | None:
    # Of the server's events, a task's log gets its crashes, and what it relays for the task.
    return Log.current if always or not on_server.get() else None


def _record_structured(_: Any, method: str, event: MutableMapping[str, Any]) -> Any:
    exc_info = event.get("exc_info")
    if log := _destination(event.pop("from_worker", False) or exc_info):
        details = cast("dict[str, Any]", redact({k: event[k] for k in event.keys() - _NOT_DETAILS}))
        words = [str(event.get("event")), *(f"{key}={details[key]}" for key in sorted(details))]
        log.add("error" if method == "exception" else method, " ".join(words), exc_info)
    raise structlog.DropEvent


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        try:
            if log := _destination(record.exc_info):
                log.add(record.levelname, record.getMessage(), record.exc_info)
        except Exception:
            self.handleError(record)


class _Tee:
    """A stream that still reaches its reader, so that debuggers and `capsys` work."""

    def __init__(self, stream: TextIO, level: str) -> None:
        self._stream = stream
        self._level = level

    def write(self, text: str) -> int:
        if log := _destination():
            log.write(self._level, text)
        self._stream.write(str(redact(text)))
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@contextmanager
def captured_logs() -> Generator[None]:
    """Divert logging from Airflow's console to `Log.current`."""
    root = logging.getLogger()
    others = [handler for handler in root.handlers if not _is_airflows(handler)]
    with ExitStack() as stack:
        stack.enter_context(mock.patch.object(root, "handlers", [*others, _Handler()]))
        stack.callback(root.setLevel, root.level)
        root.setLevel(min(root.level, logging.INFO))
        # Changed in place, because loggers that already exist hold this very list.
        processors = structlog.get_config()["processors"]
        processors.insert(0, _record_structured)
        stack.callback(processors.remove, _record_structured)
        stack.enter_context(redirect_stdout(cast("TextIO", _Tee(sys.stdout, "info"))))
        stack.enter_context(redirect_stderr(cast("TextIO", _Tee(sys.stderr, "error"))))
        yield


def _is_airflows(handler: logging.Handler) -> bool:
    return isinstance(handler.formatter, structlog.stdlib.ProcessorFormatter)
