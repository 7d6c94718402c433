"""An Airflow in this process: a database, the Execution API, and runs on them."""

import copy
from collections.abc import Generator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import structlog
from airflow.models.dagbag import DBDagBag
from airflow.models.dagrun import DagRun
from airflow.sdk.execution_time import task_runner
from airflow.sdk.execution_time.comms import GetDag, TriggerDagRun
from airflow.utils.session import create_session
from airflow.utils.state import DagRunState
from sqlalchemy import select

from dag_gate._airflow.running import rows, subsets
from dag_gate._airflow.running.activities import Activity
from dag_gate._airflow.running.api import ExecutionApi
from dag_gate._airflow.running.clock import Clock
from dag_gate._airflow.running.dag_files import DagFiles, dag_files
from dag_gate._airflow.running.database import Database
from dag_gate._airflow.running.doubles import Cast
from dag_gate._airflow.running.jobs import Jobs
from dag_gate._airflow.running.live_run import LiveRun
from dag_gate._airflow.running.logs import Log
from dag_gate._airflow.running.loop import Loop
from dag_gate._airflow.running.sides import server_side
from dag_gate._airflow.running.supervision import supervised
from dag_gate.errors import UsageError
from dag_gate.model.requests import Progress, RunRequest, Staging
from dag_gate.model.runs import RunResult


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
    def launch(
        self, request: RunRequest, folders: Sequence[Path], clock: Clock
    ) -> Generator["Launch"]:
        """Prepare to import and run the request's DAG."""
        self.api.dags = DBDagBag()
        with self._database.bound():
            yield Launch(self, request, dag_files(folders), clock)

    def register(self, dag: Any) -> None:
        """Store a DAG, as the DAG processor does."""
        serialized = rows.serialize(dag)
        if not self._is_fresh:
            rows.register(serialized)
        elif serialized.data != self._first_dag:
            self._database.restore(self._empty)
            self._first_dag, as_written = None, copy.deepcopy(serialized.data)
            rows.register(serialized)
            self._first_dag, self._registered = as_written, self._database.snapshot()
        self._is_fresh = False

    def forget(self) -> None:
        """Drop every run, and everything that tasks stored."""
        self._database.restore(self._registered)
        self._is_fresh = True


class Launch:
    """One call of `run_dag`: its run, and the runs that this triggers."""

    def __init__(self, server: Server, request: RunRequest, files: DagFiles, clock: Clock) -> None:
        self._server = server
        self._api = server.api
        self._request = request
        self._files = files
        self._jobs = Jobs(server.api, clock, self._observe)
        self._dags: dict[str, Any] = {}
        self._may_have_triggered = False

    def load(self, given: Any) -> Any:
        """Return the request's DAG: the object `given`, or else one from a file."""
        with rows.secrets(self._request):
            return self._parse(self._request.dag_id, given)

    def run(self, dag: Any, staging: Staging, progress: Progress | None) -> RunResult:
        """Run a DAG to its end."""
        cast = Cast(dag, staging)
        self._register(dag)
        with create_session() as session:
            scheduled = self._api.dags.get_latest_version_of_dag(dag.dag_id, session=session)
            row = rows.create_run(scheduled, self._request, session)
            run = LiveRun(row.id, subsets.stage(row, cast, session), cast)
        with rows.secrets(self._request):
            Loop(self._jobs, self._triggered_runs).drive(run, progress)
            result = run.result()
        cast.require_map_indexes(result)
        return result

    def _parse(self, dag_id: str, given: Any = None) -> Any:
        """Import as the DAG processor does: with Variables, and without the database."""

        def parse() -> Any:
            with supervised(self._api, observe=lambda _: None):
                return self._files.load(dag_id, given)

        return Activity(parse, Log()).finish(self._jobs.clock)

    def _register(self, dag: Any) -> None:
        task_runner._register_deserialization_allowed_classes(dag, structlog.get_logger())
        self._server.register(dag)
        self._dags[dag.dag_id] = dag

    def _observe(self, request: Any) -> None:
        """Register another DAG of the folder at the moment when a task asks for it."""
        if not isinstance(request, TriggerDagRun | GetDag):
            return
        self._may_have_triggered = True
        if request.dag_id not in self._dags:
            try:
                dag = self._parse(request.dag_id)
            except UsageError as error:  # the API will answer that it knows no such DAG
                structlog.get_logger().warning(str(error))
                return
            with server_side():
                self._register(dag)

    def _triggered_runs(self) -> list[LiveRun]:
        if not self._may_have_triggered:
            return []
        self._may_have_triggered = False
        runs = []
        with create_session() as session:
            queued = select(DagRun).filter_by(state=DagRunState.QUEUED)
            for row in session.scalars(queued.where(DagRun.dag_id.in_(self._dags))):
                row.set_state(DagRunState.RUNNING)
                scheduled = self._api.dags.get_dag_for_run(row, session)
                runs.append(LiveRun(row.id, scheduled, Cast(self._dags[row.dag_id], Staging())))
        return runs
