"""A private metadata database, which Airflow is bound to for the length of a run."""

import sqlite3
from collections.abc import Generator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, cast
from unittest import mock

from airflow import models, settings
from airflow.models.base import Base
from airflow.models.dagbundle import DagBundleModel
from airflow.models.log import Log as AuditLog
from airflow.models.pool import Pool
from airflow.models.tasklog import LogTemplate
from airflow.sdk.execution_time.supervisor import BlockedDBSession
from airflow.utils import orm_event_handlers
from sqlalchemy import Engine, NullPool, create_engine, event, text
from sqlalchemy.ext.asyncio import async_sessionmaker, create_async_engine
from sqlalchemy.orm import Session, scoped_session, sessionmaker

from dag_gate._airflow.parsing import BUNDLE
from dag_gate._airflow.running.sides import on_server, server_side

Snapshot = dict[str, list[tuple[Any, ...]]]


class Database:
    """A SQLite file with Airflow's tables, made from its models in place of its migrations."""

    def __init__(self, path: Path) -> None:
        self._engine = create_engine(f"sqlite:///{path}", connect_args={"check_same_thread": False})
        # Not pooled: each open connection has a thread, which would keep Python from exiting.
        self._async_engine = create_async_engine(f"sqlite+aiosqlite:///{path}", poolclass=NullPool)
        for engine in (self._engine, self._async_engine.sync_engine):
            _configure(engine)
        self._sessions = sessionmaker(self._engine, autoflush=False, expire_on_commit=False)
        event.listen(self._sessions, "before_flush", _drop_audit_log)
        with server_side():
            self._create_tables()
        self._file = sqlite3.connect(path)
        self._file.execute("PRAGMA synchronous=OFF")

    @contextmanager
    def bound(self) -> Generator[None]:
        """Point every one of Airflow's session factories here, whatever it was configured with."""
        factories: dict[str, Any] = {
            "engine": self._engine,
            "NonScopedSession": self._sessions,
            "Session": scoped_session(self._sessions),
            "async_engine": self._async_engine,
            "AsyncSession": async_sessionmaker(
                self._async_engine, autoflush=False, expire_on_commit=False
            ),
        }
        with no_database(), mock.patch.multiple(settings, **factories):
            yield

    def snapshot(self) -> Snapshot:
        """Return a copy of every row."""
        tables = self._file.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
        return {
            name: self._file.execute(f'SELECT * FROM "{name}"').fetchall() for (name,) in tables
        }

    def restore(self, snapshot: Snapshot) -> None:
        """Go back to a snapshot. Copying a file would make SQLite plan every query anew."""
        with self._file:
            for table, rows in snapshot.items():
                self._file.execute(f'DELETE FROM "{table}"')
                for row in rows:
                    marks = ", ".join("?" * len(row))
                    self._file.execute(f'INSERT INTO "{table}" VALUES ({marks})', row)

    def _create_tables(self) -> None:
        models.import_all_models()
        with self._sessions.begin() as session:
            Base.metadata.create_all(session.connection(), checkfirst=False)
            # With no statistics, SQLite takes these for selective, and reads every task instance.
            for index in ("ti_current_state", "ti_current_dag_run"):
                session.execute(text(f"DROP INDEX IF EXISTS {index}"))
            session.add(DagBundleModel(name=BUNDLE))
            session.add(Pool(pool=Pool.DEFAULT_POOL_NAME, slots=-1, include_deferred=False))
            session.add(LogTemplate(filename="", elasticsearch_id=""))


@contextmanager
def no_database() -> Generator[None]:
    """Leave Airflow's session factories pointing nowhere, whatever it was configured with."""
    sessions = dict.fromkeys(("Session", "NonScopedSession", "AsyncSession"), BlockedDBSession)
    with ExitStack() as stack:
        # A module that was imported earlier may hold the configured engine, or sessions on it.
        if configured := getattr(settings, "engine", None):
            for moment in ("do_connect", "checkout"):
                event.listen(configured, moment, _refuse)
                stack.callback(event.remove, configured, moment, _refuse)
        blocked: dict[str, Any] = {"engine": None, "async_engine": None, **sessions}
        stack.enter_context(mock.patch.multiple(settings, create=True, **blocked))
        yield


def _refuse(*_: Any) -> None:
    """Raise as a real worker does. Airflow's own switch for this has no undo."""
    BlockedDBSession()


def _drop_audit_log(session: Session, *_: Any) -> None:
    """Only Airflow's UI reads it."""
    for row in [row for row in session.new if isinstance(row, AuditLog)]:
        session.expunge(row)


def _configure(engine: Engine) -> None:
    @event.listens_for(engine, "connect")
    def skip_fsync(connection: Any, _: Any) -> None:
        with closing(connection.cursor()) as cursor:
            cursor.execute("PRAGMA synchronous=OFF")

    @event.listens_for(engine, "checkout")
    def refuse_workers(*_: Any) -> None:
        if not on_server.get():
            _refuse()

    cast("Any", orm_event_handlers).setup_event_handlers(engine)
