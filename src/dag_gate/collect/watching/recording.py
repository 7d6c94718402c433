"""Recording what a process reads, so that its result can be cached safely."""

import functools
import os
import sys
from collections.abc import Callable, Generator, Sequence
from contextlib import contextmanager, suppress
from importlib.machinery import ExtensionFileLoader, SourceFileLoader
from types import CodeType, FrameType, ModuleType
from typing import Any

from dag_gate.collect.inputs import Inputs, Kind, current_digest
from dag_gate.collect.user_code import is_user_code, user_stack
from dag_gate.collect.watching.stopwatch import Stopwatch, unqueued_time

_IMPORT_SYSTEM = ("importlib", "_frozen_importlib", "zipimport")
_METADATA_READERS = frozenset({"stat", "lstat", "getmtime", "getctime", "getsize"})
_PROGRAMS = ("subprocess.Popen", "os.system", "os.posix_spawn")
_frame: Callable[[int], FrameType] = sys._getframe  # pyright: ignore[reportPrivateUsage]


def is_stored_database(name: object) -> bool:
    """Tell whether what SQLite is asked to open is a file."""
    return bool(name) and ":memory:" not in str(name) and "mode=memory" not in str(name)


class Recorder:
    """Notes files, folders, modules and environment variables as they are first looked at.

    Each digest is taken before the read, so an edit during a check makes the next one read again.
    """

    def __init__(self, home: str, project: str) -> None:
        self.inputs: Inputs = {}
        self.modules: dict[str, CodeType] = {}
        """The user's modules that were executed, by path."""
        self.stopwatch = Stopwatch()
        self._listeners: dict[str, list[Callable[..., None]]] = {
            "open": [self._opened],
            "exec": [self._executed],
            "os.listdir": [self._listed],
            "os.scandir": [self._listed, self._scanned],
            "sqlite3.connect": [self._opened_database],
            "os.fork": [self._forked],
            **{event: [self.read_unseen] for event in _PROGRAMS},
        }
        self.on_user_code: Callable[[], None] = lambda: None
        self.on_library: Callable[[ModuleType], None] = lambda _: None
        self._home, self._project = home, project
        self._environment = dict(os.environ)
        self._is_paused = False
        self._library_depth = 0

    def start(self) -> None:
        """Start recording, for the rest of this process's life."""
        listeners = self._listeners

        def audit(event: str, arguments: tuple[Any, ...]) -> None:
            if event in listeners:
                for listener in listeners[event]:
                    listener(*arguments)

        sys.addaudithook(audit)
        sys.meta_path.insert(0, self)
        for name in ("stat", "lstat", "access", "readlink"):
            self._watch_probing(name)
        self._watch_environment()
        for kind in (SourceFileLoader, ExtensionFileLoader):
            self._watch_libraries(kind)

    @property
    def is_importing_library(self) -> bool:
        """Whether the innermost module that is being imported is an installed one."""
        return bool(self._library_depth)

    def listen(self, event: str, listener: Callable[..., None]) -> None:
        """Have a function called with the arguments of one of Python's audit events."""
        self._listeners.setdefault(event, []).append(listener)

    @contextmanager
    def paused(self) -> Generator[None]:
        """Record nothing for a while."""
        before, self._is_paused = self._is_paused, True
        try:
            yield
        finally:
            self._is_paused = before

    def note(self, kind: Kind, name: str = "") -> None:
        """Make the result depend on something."""
        key = f"{kind}:{name}"
        if not self._is_paused and key not in self.inputs:
            with self.paused():
                self.inputs[key] = current_digest(key, self._environment)

    def files_read(self, root: str) -> list[str]:
        """Return the user's modules that were executed, and the project's files that were read."""
        inside = (f"{root}/", f"{self._project}/")
        entries = (key.partition(":") for key in self.inputs)
        opened = [
            name for kind, _, name in entries if kind == Kind.CONTENT and name.startswith(inside)
        ]
        with self.paused():
            return list(
                dict.fromkeys(
                    [*map(self.in_project, self.modules), *filter(os.path.isfile, opened)]
                )
            )

    def in_project(self, text: str) -> str:
        """Return text with each path through the private home's links as the project's own."""
        return text.replace(self._home, self._project)

    def find_spec(self, name: str, path: Sequence[str] | None, _: object = None) -> None:
        """Find nothing, but note where a module could appear or vanish."""
        if not self._library_depth:
            for folder in sys.path if path is None else path:
                self._note_path(Kind.MODULE, f"{folder or '.'}/{name.rpartition('.')[2]}")

    def _note_path(self, kind: Kind, path: Any) -> None:
        if self._is_paused or isinstance(path, int):  # a descriptor was opened by name
            return
        if type(path) is str and path.startswith(os.sep) and not is_user_code(path):
            return
        try:
            name = self.in_project(os.path.abspath(os.fsdecode(path)))  # noqa: PTH100 - for speed
        except (TypeError, OSError):  # the call that is being watched will say so itself
            return
        if is_user_code(name) and "__pycache__" not in name:
            self.note(kind, name)

    def _opened(self, path: Any, _: object, flags: int) -> None:
        if not flags & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL):
            self._note_path(Kind.CONTENT, path)

    def _executed(self, code: Any) -> None:
        if isinstance(code, CodeType) and is_user_code(code.co_filename):
            self.modules.setdefault(code.co_filename, code)
            self.on_user_code()

    def _listed(self, path: Any) -> None:
        if not _frame(2).f_globals.get("__name__", "").startswith(_IMPORT_SYSTEM):
            self._note_path(Kind.LISTING, path or ".")

    def read_unseen(self, *_: object) -> None:
        """Keep the result out of the cache, unless a library does this as it is imported."""
        if not self._library_depth:
            self.note(Kind.UNKNOWABLE)

    def _scanned(self, path: Any) -> None:
        # An entry's `stat` is not `os.stat`, and cannot be watched.
        caller = _frame(2).f_code
        if is_user_code(caller.co_filename) and not self._is_paused and not isinstance(path, int):
            with suppress(OSError):
                for name in os.listdir(path or "."):  # noqa: PTH208 - it may be bytes
                    self._note_path(Kind.METADATA, os.path.join(path or ".", name))  # noqa: PTH118

    def _opened_database(self, name: object) -> None:
        if is_stored_database(name):  # A change may sit in a journal beside the file.
            self.read_unseen()

    def _forked(self) -> None:
        if user_stack():  # What the copy reads is recorded there, and lost.
            self.read_unseen()

    def _watch_probing(self, name: str) -> None:
        original = getattr(os, name)

        @functools.wraps(original)
        def probe(path: Any, *positional: Any, **keywords: Any) -> Any:
            if not self._is_paused:
                caller = _frame(1)
                while caller.f_back and caller.f_code.co_name in _METADATA_READERS:
                    caller = caller.f_back
                in_full = is_user_code(caller.f_code.co_filename)
                aspect = Kind.METADATA if in_full else Kind.EXISTENCE
                self._note_path(Kind.LINK if name == "readlink" else aspect, path)
            return original(path, *positional, **keywords)

        setattr(os, name, probe)
        for abilities in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks):
            if original in abilities:
                abilities.add(probe)

    def _watch_environment(self) -> None:
        kind: Any = type(os.environ)
        get, iterate = kind.__getitem__, kind.__iter__

        def get_item(environment: Any, name: Any) -> Any:
            # Airflow's own variables come from the configuration, which is in every key.
            if type(name) is str and not name.startswith("AIRFLOW_") and not self._library_depth:
                self.note(Kind.VARIABLE, name)
            return get(environment, name)

        def iterate_names(environment: Any) -> Any:
            if not self._library_depth:
                self.note(Kind.ENVIRONMENT)
            return iterate(environment)

        kind.__getitem__, kind.__iter__ = get_item, iterate_names

    def _watch_libraries(self, kind: Any) -> None:
        execute = kind.exec_module

        def exec_module(loader: Any, module: ModuleType) -> None:
            depth, is_library = self._library_depth, not is_user_code(loader.path)
            started = unqueued_time() if is_library and not depth else None
            self._library_depth = depth + 1 if is_library else 0
            try:
                execute(loader, module)
            finally:
                self._library_depth = depth
                if started is not None:
                    self.stopwatch.excused += unqueued_time() - started
            if is_library:
                self.on_library(module)

        kind.exec_module = exec_module
