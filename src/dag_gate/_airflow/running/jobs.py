"""What a worker, the triggerer and the DAG processor each do for a run, inside an activity."""

from collections.abc import Callable
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, cast

import structlog
from airflow._shared.timezones import timezone
from airflow.models.db_callback_request import DbCallbackRequest
from airflow.models.taskinstance import TaskInstance
from airflow.models.trigger import Trigger
from airflow.utils.session import create_session
from airflow.utils.state import TaskInstanceState
from sqlalchemy import select, update

from dag_gate._airflow.running import file_effects, triggers, worker
from dag_gate._airflow.running.api import ExecutionApi
from dag_gate._airflow.running.clock import Clock
from dag_gate._airflow.running.live_run import Job, LiveRun
from dag_gate._airflow.running.sides import server_side
from dag_gate._airflow.running.supervision import supervised


@dataclass(frozen=True)
class Jobs:
    """The work of the components around the scheduler. `observe` sees each of their requests."""

    api: ExecutionApi
    clock: Clock
    observe: Callable[[Any], None]

    def run_try(self, run: LiveRun, job: Job) -> None:
        """Run a task instance as a worker does, unless `fail_fast` has ended it meanwhile."""
        if not _queue(job):
            return
        record = run.records[job.key]

        def observe(request: Any) -> None:
            record.observe(request)
            self.observe(request)

        with supervised(self.api, observe, job.identity.id) as supervisor:
            with server_side():
                start_date = timezone.utcnow()
                context = supervisor.client.task_instances.start(
                    supervisor.id, supervisor.pid, start_date
                )
            operator = run.cast.operator(job.identity.task_id)
            ti = worker.runtime_instance(
                job.identity, operator, context, context.start_date or start_date
            )
            state = worker.execute(ti, record, run.cast.double_for(ti))
        with server_side():
            if state is None and not supervisor._terminal_state and context.should_retry:
                # In production the scheduler retries a worker that died before it could report.
                cast("Any", supervisor.client.task_instances).retry(
                    supervisor.id, timezone.utcnow(), None
                )
                return
            supervisor._exit_code = 0 if state else 1
            supervisor.update_task_state_if_needed()
        run.show(job, state or "failed")

    def run_trigger(self, run: LiveRun, job: Job) -> None:
        """Run a deferred task's trigger, and hand Airflow its event or its failure."""
        with server_side(), create_session() as session:
            row = session.get_one(Trigger, job.trigger_id)
            classpath, kwargs = row.classpath, row.kwargs
            dag_run = run.row(session).dag_run_data
        event = error = None
        with supervised(self.api, self.observe, job.identity.id):
            try:
                trigger = triggers.build_trigger(classpath, kwargs, job.identity)
                operator = run.cast.operator(job.identity.task_id)
                if operator.start_from_trigger:
                    triggers.render(trigger, operator, job.identity, dag_run)
                event = triggers.first_event(trigger, self.clock)
            except Exception as raised:
                structlog.get_logger().exception("Trigger failed", error=repr(raised))
                error = raised
        with server_side(), create_session() as session:
            if event is None:
                cast("Any", Trigger).submit_failure(job.trigger_id, error, session=session)
            else:
                cast("Any", Trigger).submit_event(job.trigger_id, event, session=session)
            session.flush()
            # A trigger that ends its task leaves the task's callbacks to the DAG processor.
            for request in session.scalars(select(DbCallbackRequest)):
                run.callbacks.append(request.get_callback_request())
                session.delete(request)

    def run_callback(self, dag: Any, request: Any) -> None:
        """Run the callbacks that the scheduler asked for, as the DAG processor does."""
        from airflow.dag_processing.processor import _execute_callbacks

        file_effects.replay(dag.fileloc)
        with supervised(self.api, self.observe):
            bag: Any = SimpleNamespace(dags={dag.dag_id: dag})
            _execute_callbacks(bag, [request], structlog.get_logger())


def _queue(job: Job) -> bool:
    with server_side(), create_session() as session:
        scheduled = {"id": job.identity.id, "state": TaskInstanceState.SCHEDULED}
        queue = update(TaskInstance).filter_by(**scheduled).values(state=TaskInstanceState.QUEUED)
        return bool(session.connection().execute(queue).rowcount)
