"""Send whatever users' code logs or prints to the log of the task that is running."""

import logging
import sys
import traceback
from collections.abc import Generator, MutableMapping
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from functools import partial
from typing import Any, cast
from unittest import mock

import structlog
from airflow.sdk._shared import secrets_masker

from dag_gate._airflow.running.sides import on_server
from dag_gate._airflow.running.streams import Tap, tapped

_NOT_DETAILS = {
    *("event", "exc_info", "logger", "logger_name", "positional_args", "stacklevel"),
    *("filename", "lineno", "timestamp", "ti"),
}


def redact(value: Any) -> Any:
    """Mask the secrets that Airflow knows of, in a text or a dictionary."""
    return cast("Any", secrets_masker).redact(value)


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
        if error := cast("Any", error)[1] if isinstance(error, tuple) else error:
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
    if on_server.get() and not always:
        return None
    collect_output()
    return Log.current


def _record_structured(_: Any, method: str, event: MutableMapping[str, Any]) -> Any:
    exc_info = event.get("exc_info")
    if log := _destination(event.pop("from_worker", False) or exc_info):
        details = redact({key: event[key] for key in event.keys() - _NOT_DETAILS})
        words = [str(event.get("event")), *(f"{key}={details[key]}" for key in sorted(details))]
        log.add("error" if method == "exception" else method, " ".join(words), exc_info)
    raise structlog.DropEvent


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        try:
            if log := _destination(record.exc_info):
                log.add(record.levelname, record.getMessage(), record.exc_info)
            # For the handlers after this one, such as that of pytest's "Captured log".
            if (masked := redact(record.getMessage())) != record.getMessage():
                record.msg, record.args = masked, ()
            if record.exc_info:
                record.exc_text = redact(logging.Formatter().formatException(record.exc_info))
        except Exception:
            self.handleError(record)


def _note_printed(level: str, text: str) -> str:
    if Log.current:
        Log.current.write(level, text)
    return redact(text)


def collect_output() -> None:
    """Give the current log what programs have written so far."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, Tap):
            stream.collect()


@contextmanager
def captured_logs() -> Generator[None]:
    """Divert logging from Airflow's console to `Log.current`."""
    root = logging.getLogger()
    others = [handler for handler in root.handlers if not _is_airflows(handler)]
    with ExitStack() as stack:
        stack.enter_context(mock.patch.object(root, "handlers", [_Handler(), *others]))
        stack.callback(root.setLevel, root.level)
        root.setLevel(min(root.level, logging.INFO))
        # Changed in place, because loggers that already exist hold this very list.
        processors = structlog.get_config()["processors"]
        processors.insert(0, _record_structured)
        stack.callback(processors.remove, _record_structured)
        out: Any = stack.enter_context(tapped(sys.stdout, 1, partial(_note_printed, "info")))
        err: Any = stack.enter_context(tapped(sys.stderr, 2, partial(_note_printed, "error")))
        stack.enter_context(redirect_stdout(out))
        stack.enter_context(redirect_stderr(err))
        yield


def _is_airflows(handler: logging.Handler) -> bool:
    return isinstance(handler.formatter, structlog.stdlib.ProcessorFormatter)
