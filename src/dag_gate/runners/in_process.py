"""The runner that needs no services. It imports Airflow at its first run."""

import importlib
import os
from collections.abc import Callable, Collection, Generator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dag_gate._airflow.deferred_imports import defer, defer_libcst
from dag_gate._airflow.environment import plugins_folder, require_supported_airflow
from dag_gate._airflow.running.isolation import importing_airflow, private_home, project_scope
from dag_gate._airflow.running.watchdog import OutOfTime
from dag_gate.config import Config
from dag_gate.errors import RunError
from dag_gate.model.requests import Progress, RunRequest, Staging
from dag_gate.model.runs import RunResult

if TYPE_CHECKING:
    from dag_gate._airflow.running.clock import Clock
    from dag_gate._airflow.running.launch import Launch
    from dag_gate._airflow.running.server import Server
    from dag_gate._airflow.running.single_task import SingleTask


@dataclass
class InProcessRunner:
    """Runs DAGs in this process. Its runs see each other, and nothing from before it opened."""

    config: Config = field(repr=False)
    name: str = "in-process"
    workspaces: Path = field(default_factory=private_home)
    staging: Staging = field(default_factory=Staging)
    _dag: Any = None

    def staged(self, staging: Staging) -> "InProcessRunner":
        """Return a runner for one call, which imports its DAG once."""
        return replace(self, staging=staging, _dag=None)

    def params(self, request: RunRequest) -> Collection[str]:
        """Return the names of the params that the DAG declares."""
        return declared_params(self._loaded(request))

    def waits_for_assets(self, request: RunRequest) -> bool:
        """Tell whether assets alone schedule the DAG."""
        return waits_for_assets(self._loaded(request))

    def run(self, request: RunRequest, progress: Progress | None = None) -> RunResult:
        """Run a DAG to its end."""
        dag, self._dag = self._loaded(request), None
        with self._launch(request) as launch:
            return launch.run(dag, self.staging, progress)

    def _loaded(self, request: RunRequest) -> Any:
        if self._dag is None or self._dag.dag_id != request.dag_id:
            with self._launch(request) as launch:
                self._dag = launch.load(self.staging.dag)
        return self._dag

    @contextmanager
    def _launch(self, request: RunRequest) -> Generator["Launch"]:
        request = _with_configured_secrets(request, self.config)
        with _airflow(self.config, request, _server) as clock, _server().serving():
            from dag_gate._airflow.running.launch import Launch

            yield Launch(_server(), request, self.config.dags, clock)


@contextmanager
def open_in_process(config: Config) -> Generator[InProcessRunner]:
    """Give a runner, and forget its runs afterwards. Opening one costs nothing."""
    try:
        yield InProcessRunner(config)
    finally:
        if _server.cache_info().currsize:
            _server().forget()


@contextmanager
def single_task(config: Config, request: RunRequest) -> Generator["SingleTask"]:
    """Prepare to run one task with no database."""
    with _airflow(config, request, _import_airflow) as clock:
        from dag_gate._airflow.running.single_task import SingleTask

        yield SingleTask(_with_configured_secrets(request, config), config.dags, clock)


def decode_xcom(config: Config, stored: Any) -> Any:
    """Return an XCom that a real stack stored, as a task would get it."""
    with project_scope(config):
        _import_airflow()
        from dag_gate._airflow.running.xcoms import xcom_value

        return xcom_value(stored)


def declared_params(dag: Any) -> set[str]:
    """Return the params of a DAG object and its tasks, or none if the DAG itself declares none."""
    return set(dag.params).union(*(task.params for task in dag.tasks)) if dag.params else set()


def waits_for_assets(dag: Any) -> bool:
    """Tell whether assets alone schedule a DAG object."""
    timetable = dag.timetable
    kinds = {kind.__name__ for kind in type(timetable).__mro__}
    return "AssetTriggeredTimetable" in kinds and not hasattr(timetable, "timetable")


@contextmanager
def _airflow(
    config: Config, request: RunRequest, start: Callable[[], object]
) -> Generator["Clock"]:
    with project_scope(config):
        start()  # slow the first time, which must not count against the run's timeout
        from dag_gate._airflow.running.process import lent_to_airflow

        # As on a worker, for any program that a task starts.
        os.environ["AIRFLOW__DATABASE__SQL_ALCHEMY_CONN"] = "airflow-db-not-allowed:///"
        try:
            with lent_to_airflow(private_home(), plugins_folder(config), request.timeout) as clock:
                yield clock
        except OutOfTime:
            raise RunError(f"{request.dag_id} did not end within its timeout.") from None


@cache
def _import_airflow() -> None:
    require_supported_airflow()
    with importing_airflow():
        defer("tabulate", "tabulate")
        defer_libcst()
        importlib.import_module("dag_gate._airflow.running.process")


@cache
def _server() -> "Server":
    _import_airflow()
    with importing_airflow():
        from dag_gate._airflow.running.server import Server

        importlib.import_module("dag_gate._airflow.running.launch")
        return Server(private_home())


def _with_configured_secrets(request: RunRequest, config: Config) -> RunRequest:
    variables: Mapping[str, Any] = {**config.variables, **request.variables}
    return replace(
        request, variables=variables, connections={**config.connections, **request.connections}
    )
