"""The front door: `run_dag`, `run_task` and `render_task`, for any runner."""

from collections.abc import Callable, Collection, Generator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, TypedDict, Unpack

from dag_gate.config import Config
from dag_gate.errors import RunError, UsageError
from dag_gate.model.requests import Connections, Doubles, Progress, RunRequest, Staging
from dag_gate.model.runs import AssetEvent, RunResult, TaskResult
from dag_gate.runners import IN_PROCESS, arguments, in_process
from dag_gate.runners.arguments import LogicalDate, Unset
from dag_gate.runners.contract import Runner
from dag_gate.runners.while_waiting import WhileWaiting
from dag_gate.spelling import did_you_mean


class _Options(TypedDict, total=False):
    conf: Mapping[str, Any] | None
    logical_date: LogicalDate
    variables: Mapping[str, Any] | None
    connections: Connections | None
    allow_unknown_conf: bool
    timeout: float


class RunOptions(_Options, total=False):
    """The keyword arguments of `run_dag`."""

    asset_events: Sequence[AssetEvent]
    doubles: Doubles | None
    only: Collection[str] | None
    while_waiting: Mapping[str, Callable[[], object]] | None


class TaskOptions(_Options, total=False):
    """The keyword arguments of `run_task` and `render_task`."""

    xcoms: Mapping[str, Any] | None
    map_index: int | None


@dataclass(repr=False)  # pytest prints a test's arguments, and the settings may hold passwords
class Harness:
    """A project and a runner, which is opened only once a call has proved sound."""

    config: Config
    runner_name: str
    open_runner: Callable[[], Runner]
    progress: Progress | None = None
    results: list[RunResult | TaskResult] = field(default_factory=list[RunResult | TaskResult])

    def run_dag(self, dag: Any, **options: Unpack[RunOptions]) -> RunResult:
        """Run a DAG, given by its id or as an object, to its end."""
        request = _request(dag, options, RunOptions)
        only = options.get("only")
        staging = Staging(
            _as_object(dag), options.get("doubles") or {}, [only] if isinstance(only, str) else only
        )
        if self.runner_name != IN_PROCESS:
            arguments.refuse_staging(staging, self.runner_name)
        actions = options.get("while_waiting")
        watcher = WhileWaiting(actions, self.progress) if actions else None
        runner = self.open_runner()
        if isinstance(runner, in_process.InProcessRunner):
            runner = runner.staged(staging)
        request = _settle(
            request, options, runner.params(request), runner.waits_for_assets(request)
        )
        result = runner.run(request, watcher or self.progress)
        self.results.append(result)
        if not any(task.tries for task in result.tasks):
            when = f"for the logical date {result.logical_date or 'none'}"
            raise RunError(
                f"No task of {result.dag_id} ran {when}, so the run proves nothing. Check that the "
                "DAG has tasks, and that the date is between its start_date and its end_date."
            )
        if watcher:
            watcher.require_all_called(result)
        return result

    def run_task(self, dag: Any, task_id: str, **options: Unpack[TaskOptions]) -> TaskResult:
        """Run one try of one task in this process, with no database."""
        with self._instance(dag, task_id, options) as (task, instance):
            result = task.run(instance)
        self.results.append(result)
        return result

    def render_task(self, dag: Any, task_id: str, **options: Unpack[TaskOptions]) -> dict[str, Any]:
        """Return a task's templated fields, rendered, without running it."""
        with self._instance(dag, task_id, options) as (task, instance):
            return task.render(instance)

    @contextmanager
    def _instance(self, dag: Any, task_id: str, options: TaskOptions) -> Generator[tuple[Any, Any]]:
        request = _request(dag, options, TaskOptions)
        with in_process.single_task(self.config, request) as task:
            loaded = task.load(request.dag_id, _as_object(dag))
            params = in_process.declared_params(loaded)
            request = _settle(request, options, params, in_process.waits_for_assets(loaded))
            xcoms = options.get("xcoms") or {}
            yield task, task.instance(loaded, request, task_id, options.get("map_index"), xcoms)


def _as_object(dag: Any) -> Any:
    return None if isinstance(dag, str) else dag


def _request(dag: Any, options: Mapping[str, Any], allowed: type) -> RunRequest:
    """Check all that can be checked without the DAG."""
    for name in options.keys() - allowed.__annotations__.keys():
        listed = f"The arguments are {', '.join(allowed.__annotations__)}."
        hint = did_you_mean(name, allowed.__annotations__, listed)
        raise UsageError(f"There is no argument {name!r}. {hint}")
    events = tuple(options.get("asset_events", ()))
    if not all(isinstance(event, AssetEvent) for event in events):
        raise UsageError("asset_events takes dag_gate.AssetEvent objects, or a run's asset_events.")
    given_date = options.get("logical_date", Unset.UNSET)
    logical_date = arguments.logical_date_of(given_date, is_asset_run=bool(events))
    if events and logical_date:
        raise UsageError("A run that assets trigger has no logical date. Leave logical_date out.")
    timeout = options.get("timeout", RunRequest.timeout)
    if not 0 < timeout < 1e9:
        raise UsageError(f"The timeout must be a positive number of seconds, not {timeout}.")
    return RunRequest(
        dag_id=arguments.dag_id_of(dag),
        logical_date=logical_date,
        conf=arguments.as_json("conf", options.get("conf")),
        variables=arguments.as_json("variables", options.get("variables")),
        connections=arguments.as_json("connections", options.get("connections")),
        asset_events=events,
        timeout=timeout,
    )


def _settle(
    request: RunRequest, options: _Options, params: Collection[str], waits_for_assets: bool
) -> RunRequest:
    """Finish a request with what the DAG declares."""
    if not options.get("allow_unknown_conf"):
        arguments.refuse_unknown_conf(request.dag_id, request.conf, params)
    if waits_for_assets and options.get("logical_date", Unset.UNSET) is Unset.UNSET:
        return replace(request, logical_date=None)
    return request
