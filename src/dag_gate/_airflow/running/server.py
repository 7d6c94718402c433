"""An Airflow in this process: a database, the Execution API, and runs on them."""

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
        self._api = ExecutionApi()
        self._database = Database(folder / "metadata.db")

    @contextmanager
    def launch(
        self, request: RunRequest, folders: Sequence[Path], clock: Clock
    ) -> Generator["Launch"]:
        """Make the request's Variables and Connections available, and prepare to run."""
        self._api.dags = DBDagBag()
        with self._database.bound(), rows.secrets(request.variables, request.connections):
            yield Launch(self._api, dag_files(folders), clock)

    def forget(self) -> None:
        """Drop every run, and everything that tasks stored."""
        self._database.empty()


class Launch:
    """One call of `run_dag`: its run, and the runs that this triggers."""

    def __init__(self, api: ExecutionApi, files: DagFiles, clock: Clock) -> None:
        self._api = api
        self._files = files
        self._jobs = Jobs(api, clock, self._observe)
        self._dags: dict[str, Any] = {}
        self._may_have_triggered = False

    def load(self, dag_id: str, given: Any = None) -> Any:
        """Import a DAG as the DAG processor does: with Variables, and without the database."""

        def parse() -> Any:
            with supervised(self._api, observe=lambda _: None):
                return self._files.load(dag_id, given)

        return Activity(parse, Log()).finish(self._jobs.clock)

    def run(
        self, dag: Any, request: RunRequest, staging: Staging, progress: Progress | None
    ) -> RunResult:
        """Run a DAG to its end."""
        cast = Cast(dag, staging)
        self._register(dag)
        with create_session() as session:
            scheduled = self._api.dags.get_latest_version_of_dag(dag.dag_id, session=session)
            row = rows.create_run(scheduled, request, session)
            run = LiveRun(row.id, subsets.stage(row, cast, session), cast)
        Loop(self._jobs, self._triggered_runs).drive(run, progress)
        return run.result()

    def _register(self, dag: Any) -> None:
        task_runner._register_deserialization_allowed_classes(dag, structlog.get_logger())
        rows.register(rows.serialize(dag))
        self._dags[dag.dag_id] = dag

    def _observe(self, request: Any) -> None:
        """Register another DAG of the folder at the moment when a task asks for it."""
        if not isinstance(request, TriggerDagRun | GetDag):
            return
        self._may_have_triggered = True
        if request.dag_id not in self._dags:
            try:
                dag = self.load(request.dag_id)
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
