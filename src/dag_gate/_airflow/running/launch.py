"""Import a DAG, and run it on the server."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, cast

import structlog
from airflow.models.dagrun import DagRun
from airflow.sdk.definitions.asset import AssetNameRef, AssetUriRef
from airflow.sdk.execution_time import task_runner
from airflow.sdk.execution_time.comms import GetDag, TriggerDagRun
from airflow.utils.session import create_session
from airflow.utils.state import DagRunState
from sqlalchemy import select

from dag_gate._airflow.running import rows, subsets
from dag_gate._airflow.running.activities import Activity
from dag_gate._airflow.running.clock import Clock
from dag_gate._airflow.running.dag_files import assets_of, dag_files
from dag_gate._airflow.running.doubles import Cast
from dag_gate._airflow.running.jobs import Jobs
from dag_gate._airflow.running.live_run import LiveRun
from dag_gate._airflow.running.logs import Log
from dag_gate._airflow.running.loop import Loop
from dag_gate._airflow.running.server import Server
from dag_gate._airflow.running.sides import server_side
from dag_gate._airflow.running.supervision import supervised
from dag_gate.errors import UsageError
from dag_gate.model.requests import Progress, RunRequest, Staging
from dag_gate.model.runs import RunResult


class Launch:
    """One call of `run_dag`: its run, and the runs that this triggers."""

    def __init__(
        self, server: Server, request: RunRequest, folders: Sequence[Path], clock: Clock
    ) -> None:
        self._server = server
        self._api = server.api
        self._request = request
        self._files = dag_files(folders)
        self._jobs = Jobs(server.api, clock, self._observe)
        self._dags: dict[str, Any] = {}
        self._may_have_triggered = False

    def load(self, given: Any) -> Any:
        """Return the request's DAG: the object `given`, or else one from a file."""
        with rows.secrets(self._request):
            return self._parse(self._files.load, self._request.dag_id, given)

    def run(self, dag: Any, staging: Staging, progress: Progress | None) -> RunResult:
        """Run a DAG to its end."""
        cast = Cast(dag, staging)
        self._register(dag)
        with rows.secrets(self._request):
            self._register_referenced_assets(dag)
            run = self._start(dag.dag_id, cast)
            Loop(self._jobs, self._triggered_runs).drive(run, progress)
            result = run.result()
        cast.require_map_indexes(result)
        return result

    def _start(self, dag_id: str, cast: Cast) -> LiveRun:
        with create_session() as session:
            scheduled: Any = self._api.dags.get_latest_version_of_dag(dag_id, session=session)
            row = rows.create_run(scheduled, self._request, session)
            return LiveRun(row.id, subsets.stage(row, cast, session), cast)

    def _parse(self, find: Callable[..., Any], *arguments: Any) -> Any:
        """Import as the DAG processor does: with Variables, and without the database."""

        def parse() -> Any:
            with supervised(self._api, observe=lambda _: None):
                return find(*arguments)

        return Activity(parse, Log()).finish(self._jobs.clock)

    def _register(self, dag: Any) -> None:
        cast("Any", task_runner)._register_deserialization_allowed_classes(
            dag, structlog.get_logger()
        )
        self._server.register(dag)
        self._dags[dag.dag_id] = dag

    def _register_referenced_assets(self, dag: Any) -> None:
        """`Asset.ref` stands for an asset that another DAG declares."""
        for ref in {
            each for each in assets_of(dag) if isinstance(each, AssetNameRef | AssetUriRef)
        }:
            asset = ref.name if isinstance(ref, AssetNameRef) else ref.uri
            owner = self._parse(self._files.declaring, asset)
            if owner and owner.dag_id not in self._dags:
                self._register(owner)

    def _observe(self, request: Any) -> None:
        """Register another DAG of the folder at the moment when a task asks for it."""
        if not isinstance(request, TriggerDagRun | GetDag):
            return
        self._may_have_triggered = True
        if request.dag_id not in self._dags:
            try:
                dag = self._parse(self._files.load, request.dag_id)
            except UsageError as error:  # the API will answer that it knows no such DAG
                structlog.get_logger().warning(str(error))
                return
            with server_side():
                self._register(dag)

    def _triggered_runs(self) -> list[LiveRun]:
        if not self._may_have_triggered:
            return []
        self._may_have_triggered = False
        runs: list[LiveRun] = []
        with create_session() as session:
            queued = select(DagRun).filter_by(state=DagRunState.QUEUED)
            for row in session.scalars(queued.where(DagRun.dag_id.in_(self._dags))):
                row.set_state(DagRunState.RUNNING)
                scheduled = self._api.dags.get_dag_for_run(row, session)
                runs.append(LiveRun(row.id, scheduled, Cast(self._dags[row.dag_id], Staging())))
        return runs
