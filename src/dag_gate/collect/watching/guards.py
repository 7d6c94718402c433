"""Seeing, and for the network refusing, what a file reaches for while it is imported."""

import functools
import os
import subprocess
import traceback
from collections.abc import Callable
from types import ModuleType
from typing import Any, NoReturn

from dag_gate._airflow.lookups import watch_lookups
from dag_gate.collect.user_code import Stack, is_user_code, user_stack
from dag_gate.collect.watching.recording import Recorder, is_stored_database
from dag_gate.model.loading import Resource

# These open their sockets in C, where Python's audit events do not reach.
_NATIVE_CLIENTS = {
    "psycopg2": ("connect",),
    "psycopg": ("connect", "Connection.connect"),
    "MySQLdb": ("connect", "Connect", "Connection"),
    "mysql.connector": ("connect",),
    "pyodbc": ("connect",),
    "pymssql": ("connect",),
}
# These open their files there too.
_NATIVE_READERS = {
    "duckdb": ("connect", "execute", "query", "sql", "read_csv", "read_json", "read_parquet"),
    "lxml.etree": ("parse",),
    "polars": ("read_csv", "read_json", "read_parquet", "scan_csv", "scan_parquet"),
    "pyarrow.csv": ("read_csv", "open_csv"),
    "pyarrow.json": ("read_json",),
    "pyarrow.parquet": ("read_table", "read_schema", "read_metadata"),
}
_NETWORK_PROGRAMS = frozenset({"curl", "wget", "ssh", "scp", "sftp", "psql", "mysql", "gsutil"})
_GO_BETWEENS = (__file__.rpartition(os.sep)[0], subprocess.__file__, os.__file__, "<frozen os>")
_MOST_KEPT = 1000


class Guards:
    """Keeps each attempt, with the user's frames that made it."""

    def __init__(self, recorder: Recorder, database: str) -> None:
        self.attempts: list[tuple[Resource, str, Stack]] = []
        self._recorder = recorder
        self._database = database

    def start(self) -> None:
        """Start guarding, for the rest of this process's life."""
        watch_lookups(self._note)
        recorder = self._recorder
        recorder.on_library = self._guard_client
        recorder.listen("socket.connect", self._refuse_address)
        recorder.listen("socket.sendto", self._refuse_address)
        recorder.listen("socket.getaddrinfo", self._refuse_lookup)
        recorder.listen("socket.gethostbyname", self._refuse_lookup)
        recorder.listen("sqlite3.connect", self._opened_database)
        recorder.listen("subprocess.Popen", self._refuse_popen)
        recorder.listen("os.system", self._refuse_program)

    def _note(self, resource: Resource, target: str) -> None:
        # What a library does when it is imported is nothing that the user could move.
        if not self._recorder.is_importing_library and len(self.attempts) < _MOST_KEPT:
            self.attempts.append((resource, target, user_stack()))

    def _refuse(self, target: str) -> NoReturn:
        self._note(Resource.NETWORK, target)
        raise PermissionError(f"dag-gate allows no network while a DAG file is imported: {target}")

    def _refuse_address(self, _: object, address: Any) -> NoReturn:
        self._refuse(str(address if isinstance(address, str | bytes) else address[0]))

    def _refuse_lookup(self, host: str | bytes | None, *_: object) -> None:
        # Looking up this machine's own name sends nothing; a connection to it is still refused.
        if host and os.fsdecode(host) not in ("localhost", os.uname().nodename):
            self._refuse(os.fsdecode(host))

    def _opened_database(self, path: object) -> None:
        if str(path) == self._database:
            self._note(Resource.DATABASE, "")
            raise RuntimeError("Airflow 3 allows a DAG file no access to its metadata database.")
        if is_stored_database(path):
            self._note(Resource.SQLITE, str(path).partition("?")[0].rpartition("/")[2])

    def _refuse_popen(self, _: object, arguments: list[Any], *__: object) -> None:
        self._refuse_program(arguments[2] if arguments[1:2] == ["-c"] else arguments[0])

    def _refuse_program(self, command: Any) -> None:
        program = os.fsdecode(command).strip().partition(" ")[0].rpartition("/")[2]
        if program in _NETWORK_PROGRAMS:
            self._refuse(f"a server, through {program}")
        # Libraries run programs to learn about the machine, which the user cannot help.
        files = (frame.f_code.co_filename for frame, _ in traceback.walk_stack(None))
        if is_user_code(next(file for file in files if not file.startswith(_GO_BETWEENS))):
            self._note(Resource.PROGRAM, program)

    def _guard_client(self, module: ModuleType) -> None:
        def refuse(*_: object, **__: object) -> NoReturn:
            self._refuse(f"a database, through {module.__name__}")

        for name in _NATIVE_CLIENTS.get(module.__name__, ()):
            owner, _, function = name.rpartition(".")
            setattr(getattr(module, owner, module), function, refuse)
        for name in _NATIVE_READERS.get(module.__name__, ()):
            if reader := getattr(module, name, None):
                setattr(module, name, self._uncached(reader))

    def _uncached(self, reader: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(reader)
        def read(*positional: Any, **keywords: Any) -> Any:
            self._recorder.read_unseen()
            return reader(*positional, **keywords)

        return read
