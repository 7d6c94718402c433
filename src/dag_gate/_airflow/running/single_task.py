"""Run or render one task, with a dictionary in place of the database."""

import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from airflow._shared.timezones import timezone
from airflow.sdk.api.datamodels import _generated as sdk_types
from airflow.sdk.definitions.param import process_params
from airflow.sdk.execution_time import task_runner
from airflow.sdk.execution_time.context import set_current_context
from airflow.serialization.encoders import coerce_to_core_timetable
from airflow.utils.types import DagRunType

from dag_gate._airflow.running import file_effects, rows, worker
from dag_gate._airflow.running.activities import Activity
from dag_gate._airflow.running.clock import Clock
from dag_gate._airflow.running.dag_files import dag_files
from dag_gate._airflow.running.database import no_database
from dag_gate._airflow.running.doubles import require_task
from dag_gate._airflow.running.memory import MemorySupervisor
from dag_gate._airflow.running.xcoms import xcom_value
from dag_gate.errors import RunError, UsageError
from dag_gate.model.requests import RunRequest
from dag_gate.model.runs import TaskResult


class SingleTask:
    """One task of a DAG, with its upstream tasks' XComs given."""

    def __init__(self, request: RunRequest, folders: Sequence[Path], clock: Clock) -> None:
        self._files = dag_files(folders)
        self._clock = clock
        self._record = worker.Record()
        self._supervisor = MemorySupervisor(request, self._record.observe)

    def load(self, dag_id: str, given: Any) -> Any:
        """Import the DAG."""
        return self._on_worker(lambda: self._files.load(dag_id, given))

    def run(self, ti: Any) -> TaskResult:
        """Run one try, with its callbacks."""
        state = self._on_worker(lambda: worker.execute(ti, self._record))
        pushed = self._supervisor.xcoms.get(ti.task_id, {})
        return TaskResult(
            task_id=ti.task_id,
            map_index=ti.map_index,
            state=state or "failed",
            tries=1,
            xcoms={key: xcom_value(stored) for key, stored in pushed.items()},
            rendered=self._record.rendered,
            log=str(self._record.log),
            exception=self._record.exception,
        )

    def render(self, ti: Any) -> dict[str, Any]:
        """Return the task's templated fields as its code would get them."""

        def render() -> dict[str, Any]:
            file_effects.replay(ti.task.dag.fileloc)
            context = ti.get_template_context()
            ti.task = context["task"] = ti.task.prepare_for_execution()
            with set_current_context(context):
                ti.render_templates(context=context, jinja_env=ti.task.dag.get_template_env())
            return {name: getattr(ti.task, name) for name in ti.task.template_fields}

        try:
            return self._on_worker(render)
        except Exception as error:
            self._record.fail(error, ti.task)
            raise RunError(f"{ti.task_id} cannot be rendered: {self._record.exception}") from None

    def instance(
        self,
        dag: Any,
        request: RunRequest,
        task_id: str,
        map_index: int | None,
        xcoms: Mapping[str, Any],
    ) -> Any:
        """Return the task instance, after storing what the tasks before it pushed."""
        require_task(dag, task_id, dag.task_dict)
        operator = dag.task_dict[task_id]
        if operator.get_needs_expansion() and map_index is None:
            raise UsageError(f"{task_id!r} is mapped. Say which instance with map_index=.")
        if not operator.get_needs_expansion() and map_index is not None:
            raise UsageError(f"{task_id!r} is not mapped. Leave map_index out.")
        with rows.checking_conf(dag.dag_id):
            process_params(dag, operator, dict(request.conf), suppress_exception=False)
        for upstream, given in xcoms.items():
            require_task(dag, upstream, dag.task_dict)
            self._supervisor.give(dag.task_dict[upstream], given)
        context = sdk_types.TIRunContext(
            dag_run=_dag_run(dag, request), max_tries=0, should_retry=False
        )
        identity = sdk_types.TaskInstance(
            id=uuid.uuid4(),
            dag_id=dag.dag_id,
            task_id=task_id,
            run_id=context.dag_run.run_id,
            try_number=1,
            map_index=-1 if map_index is None else map_index,
            dag_version_id=uuid.uuid4(),
        )
        return worker.runtime_instance(identity, operator, context, timezone.utcnow())

    def _on_worker(self, function: Any) -> Any:
        def connected() -> Any:
            task_runner.SUPERVISOR_COMMS = self._supervisor
            return function()

        with no_database():
            return Activity(connected, self._record.log).finish(self._clock)


def _dag_run(dag: Any, request: RunRequest) -> sdk_types.DagRun:
    now = timezone.utcnow()
    interval = rows.data_interval(coerce_to_core_timetable(dag.timetable), request.logical_date)
    start, end = interval or (None, None)
    return sdk_types.DagRun(
        dag_id=dag.dag_id,
        run_id=rows.run_id(DagRunType.MANUAL, request.logical_date, now),
        logical_date=request.logical_date,
        data_interval_start=start,
        data_interval_end=end,
        run_after=now,
        start_date=now,
        end_date=None,
        run_type=sdk_types.DagRunType.MANUAL,
        state=sdk_types.DagRunState.RUNNING,
        conf=dict(request.conf),
        consumed_asset_events=[],
        partition_key=None,
    )
