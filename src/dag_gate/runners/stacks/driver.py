"""Run DAGs on a stack, through its REST API."""

import time
import uuid
import warnings
from collections.abc import Collection, Generator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from dag_gate._airflow.companion.mailbox import Mailbox
from dag_gate._airflow.environment import OLDEST_SUPPORTED, project_environment
from dag_gate.config import Config
from dag_gate.errors import DagGateError, UsageError
from dag_gate.model.runs import RunResult
from dag_gate.runners.contract import Progress, RunRequest
from dag_gate.runners.stacks.api import Api, Json, path
from dag_gate.runners.stacks.assets import Assets
from dag_gate.runners.stacks.catalog import Catalog
from dag_gate.runners.stacks.hints import may_defer
from dag_gate.runners.stacks.interrupts import uninterrupted
from dag_gate.runners.stacks.results import outline, task_instances, task_results
from dag_gate.runners.stacks.stack import Stack

_TASK_POLL_INTERVAL = 0.5
_AT_REST = (None, "success", "failed", "skipped", "upstream_failed", "removed")


@contextmanager
def drive(name: str, stack: Stack) -> Generator["StackRunner"]:
    """Start a stack and yield its runner. The logs are saved whatever happens."""
    try:
        with closing(Api(stack, stack.start())) as api:
            if may_defer(stack.config.dags):  # its start must not eat into a deferral's timeout
                stack.start_triggerer()
            api.wait_until_up()
            _require_a_fit_stack(api)
            yield StackRunner(name, stack, api)
    finally:
        with uninterrupted():
            stack.save_logs()


def _require_a_fit_stack(api: Api) -> None:
    # In an older Airflow the companion may not load, and its reports would never come.
    release = api.get("version")["version"]
    if tuple(map(int, release.split(".")[:2])) < OLDEST_SUPPORTED:
        oldest = "{}.{}".format(*OLDEST_SUPPORTED)
        raise UsageError(f"The stack runs Airflow {release}. Use an image of {oldest} or later.")
    if api.get("dags/~/dagRuns", limit=1)["total_entries"]:
        raise UsageError(
            "The stack's database already holds DAG runs, which tests would replace. "
            "Give it a database of its own, with no external volume or mounted folder."
        )


class StackRunner:
    """The runner of both Compose and standalone stacks."""

    def __init__(self, name: str, stack: Stack, api: Api) -> None:
        self.name = name
        self.stack = stack
        self.api = api
        self.workspaces = stack.lease.folder / "workspaces"
        mailbox = Mailbox(stack.lease.folder / "mailbox")
        self.catalog = Catalog(stack, api, mailbox)
        self._assets = Assets(stack, api, mailbox)
        self._pools = {"default_pool"}

    def params(self, request: RunRequest) -> Collection[str]:
        """Return the names of the params that the DAG declares."""
        return list(self._dag(request)["params"] or ())

    def waits_for_assets(self, request: RunRequest) -> bool:
        """Tell whether assets alone schedule the DAG."""
        dag = self._dag(request)
        return bool(dag["asset_expression"]) and not dag["timetable_periodic"]

    def run(self, request: RunRequest, progress: Progress | None = None) -> RunResult:
        """Run a DAG to its end."""
        dag = path("dags", request.dag_id)
        self._dag(request)
        self._warn_of_unseen_paths(request)
        self.api.call("PATCH", dag, {"is_paused": False})
        run_id = self._assets.trigger(request) if request.asset_events else self._trigger(request)
        run = f"{dag}/{path('dagRuns', run_id)}"
        state = self._wait(run, request, progress)
        tasks = tuple(task_results(self.api, run, self.stack.config))
        if progress:
            progress(tasks)
        events = self._assets.emitted_by(request.dag_id, run_id)
        return RunResult(request.dag_id, run_id, state, request.logical_date, tasks, events)

    def _dag(self, request: RunRequest) -> Json:
        connections = {
            name: value if isinstance(value, str) else dict(value)
            for name, value in request.connections.items()
        }
        given = Config(self.stack.config.root, variables=request.variables, connections=connections)
        values = project_environment(given)
        self.stack.log_keeper.learn(values)
        return self.catalog.find(request.dag_id, values)

    def _warn_of_unseen_paths(self, request: RunRequest) -> None:
        for key, value in request.conf.items():
            file = Path(str(value))
            if file.is_absolute() and len(file.parts) > 2 and not self.stack.sees(file):
                with suppress(OSError):  # it only looks like a path
                    if file.parent.is_dir():
                        unseen = f"The containers do not see {file} (conf {key!r})."
                        warnings.warn(f"{unseen} Use a path in the project.", stacklevel=1)

    def _trigger(self, request: RunRequest) -> str:
        runs = path("dags", request.dag_id, "dagRuns")
        date = request.logical_date and request.logical_date.isoformat()
        if date:
            # Airflow allows one run for each logical date.
            same_date = {"logical_date_gte": date, "logical_date_lte": date}
            for earlier in self.api.collect(runs, "dag_runs", **same_date):
                self.api.call("DELETE", f"{runs}/{path(earlier['dag_run_id'])}")
        run_id = f"manual__{uuid.uuid4().hex[:12]}"
        body = {"dag_run_id": run_id, "logical_date": date, "conf": dict(request.conf)}
        self.api.call("POST", runs, body)
        return run_id

    def _wait(self, run: str, request: RunRequest, progress: Progress | None) -> str:
        next_look = time.monotonic() + _TASK_POLL_INTERVAL

        def final_state() -> str | None:
            nonlocal next_look
            if (state := self.api.get(run)["state"]) in ("success", "failed"):
                return state
            if time.monotonic() >= next_look:
                self._provide_for_waiting_tasks()
                if progress:
                    progress([outline(ti) for ti in task_instances(self.api, run)])
                next_look = time.monotonic() + _TASK_POLL_INTERVAL
            return None

        def unfinished() -> str:
            tasks = (ti for ti in task_instances(self.api, run) if ti["state"] not in _AT_REST)
            states = ", ".join(f"{ti['task_id']} is {ti['state']}" for ti in tasks)
            return f"{request.dag_id}: {states or 'no task is under way'}"

        try:
            return self.stack.wait(final_state, unfinished, request.timeout)
        except DagGateError:
            # Left alone, the run would go on into the next test.
            with suppress(DagGateError):
                self.api.call("PATCH", run, {"state": "failed"})
            raise

    def _provide_for_waiting_tasks(self) -> None:
        """Supply what they would wait for in vain, also in runs that this one has triggered."""
        everywhere = "dags/~/dagRuns/~/taskInstances"
        for ti in self.api.collect(everywhere, "task_instances", state=["deferred", "scheduled"]):
            if ti["state"] == "deferred":
                if not self.stack.start_triggerer():
                    raise UsageError(f"{ti['task_id']} defers, but the stack has no triggerer.")
            elif ti["pool"] not in self._pools:
                self._pools.add(ti["pool"])
                if not self.api.get(path("pools", ti["pool"])):
                    self.api.call("POST", "pools", {"name": ti["pool"], "slots": -1})
