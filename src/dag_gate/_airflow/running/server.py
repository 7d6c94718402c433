"""An Airflow in this process: a database, and the Execution API on it."""

import copy
from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

from airflow.models.dagbag import DBDagBag

from dag_gate._airflow.running import rows
from dag_gate._airflow.running.api import ExecutionApi
from dag_gate._airflow.running.database import Database
from dag_gate._airflow.running.shortcuts import shortcuts


class Server:
    """What outlives a run. It remembers earlier runs until it is told to forget them."""

    def __init__(self, folder: Path) -> None:
        self.api = ExecutionApi()
        self._database = Database(folder / "metadata.db")
        self._empty = self._database.snapshot()
        # The next test often runs the same DAG, so keep the database as its registration left it.
        self._first_dag: Any = None
        self._registered = self._empty
        self._is_fresh = True

    @contextmanager
    def serving(self) -> Generator[None]:
        """Bind Airflow to this server's database."""
        self.api.dags = DBDagBag()
        with self._database.bound(), shortcuts():
            yield

    def register(self, dag: Any) -> None:
        """Store a DAG, as the DAG processor does."""
        serialized = rows.serialize(dag)
        data = cast("Any", serialized).data
        if not self._is_fresh:
            rows.register(serialized)
        elif data != self._first_dag:
            self._database.restore(self._empty)
            self._first_dag, as_written = None, copy.deepcopy(data)
            rows.register(serialized)
            self._first_dag, self._registered = as_written, self._database.snapshot()
        self._is_fresh = False

    def forget(self) -> None:
        """Drop every run, and everything that tasks stored."""
        self._database.restore(self._registered)
        self._is_fresh = True
