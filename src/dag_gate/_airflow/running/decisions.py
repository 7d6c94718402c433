"""Ask Airflow's scheduling code what happens next in one DAG run."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from airflow._shared.timezones import timezone
from airflow.models.dagrun import DagRun
from airflow.models.taskinstance import TaskInstance
from airflow.models.taskreschedule import TaskReschedule
from airflow.utils.state import State, TaskInstanceState
from sqlalchemy import func, select
from sqlalchemy.orm import Session, lazyload
from sqlalchemy.orm.attributes import set_committed_value

_SCHEDULABLE = (None, TaskInstanceState.UP_FOR_RETRY, TaskInstanceState.UP_FOR_RESCHEDULE)
_PARKED = (TaskInstanceState.DEFERRED, TaskInstanceState.AWAITING_INPUT)


@dataclass
class Decision:
    """The task instances as a pass left them."""

    instances: Sequence[TaskInstance]
    is_complete: bool
    """Whether `instances` holds all of the run's."""
    callback: Any = None
    timers: dict[TaskInstance, datetime] = field(default_factory=dict[TaskInstance, datetime])
    """When each waiting instance is next due."""


def decide_all(run: DagRun, session: Session) -> Decision:
    """Make one pass of the scheduler over the whole run."""
    scheduler_callback = _apply_timeouts(run, session)
    callback = None
    if run.state not in State.finished_dr_states:
        ready, callback = run.update_state(session=session, execute_callbacks=False)
        run.schedule_tis(ready, session=session)
    instances = _reload(run, run.get_dag().task_ids, session)
    timers = {ti: due for ti in instances if (due := _due(ti, session))}
    return Decision(instances, True, callback=callback or scheduler_callback, timers=timers)


def decide_after(run: DagRun, finished: Collection[str], session: Session) -> Decision | None:
    """Make a pass over just the tasks that follow these, or return None if that will not do.

    A whole pass after every task would take quadratic time on a long chain. Airflow still decides
    here; it is only shown fewer task instances.
    """
    tasks = run.get_dag().task_dict
    following = {after for task_id in finished for after in tasks[task_id].downstream_task_ids}
    if not following or any(_looks_further(tasks[task_id]) for task_id in following):
        return None
    relevant = following.union(
        *(tasks[task_id].upstream_task_ids for task_id in following),
        (task.task_id for task in tasks.values() if task.is_setup),
    )
    instances = _reload(run, relevant, session)
    ready, _, _ = run._get_ready_tis(
        [ti for ti in instances if ti.task_id in following and ti.state in _SCHEDULABLE],
        [ti for ti in instances if ti.state in State.finished],
        session=session,
    )
    run.schedule_tis(ready, session=session)
    return Decision(_reload(run, following, session), False)


def run_deadline(run: DagRun) -> datetime | None:
    """Return when `dagrun_timeout` ends the run."""
    limit = run.get_dag().dagrun_timeout
    return run.start_date + limit if run.start_date and limit else None


def _looks_further(task: Any) -> bool:
    """Tell whether a task's readiness depends on more than its direct upstream and the setups."""
    return task.is_teardown or task.get_needs_expansion()


def _reload(run: DagRun, task_ids: Collection[str], session: Session) -> Sequence[TaskInstance]:
    session.flush()
    query = select(TaskInstance).where(
        TaskInstance.dag_id == run.dag_id,
        TaskInstance.run_id == run.run_id,
        TaskInstance.task_id.in_(task_ids),
    )
    query = query.options(lazyload(TaskInstance.dag_run)).execution_options(populate_existing=True)
    instances = session.scalars(query).all()
    for ti in instances:
        set_committed_value(ti, "dag_run", run)
        ti.task = run.get_dag().task_dict[ti.task_id]
    return sorted(instances, key=lambda ti: (ti.task_id, ti.map_index))


def _due(ti: TaskInstance, session: Session) -> datetime | None:
    match ti.state:
        case TaskInstanceState.UP_FOR_RETRY:
            return ti.next_retry_datetime()
        case TaskInstanceState.UP_FOR_RESCHEDULE:
            latest = select(func.max(TaskReschedule.reschedule_date))
            return session.scalar(latest.where(TaskReschedule.ti_id == ti.id))
        case state if state in _PARKED:
            return ti.trigger_timeout
        case _:
            return None


def _apply_timeouts(run: DagRun, session: Session) -> Any:
    """Let the real scheduler act on timeouts that have passed, and return its callback."""
    now = timezone.utcnow()
    overdue = (TaskInstance.state.in_(_PARKED), TaskInstance.trigger_timeout < now)
    if session.scalar(select(TaskInstance.id).where(*overdue).limit(1)):
        _scheduler().check_trigger_timeouts(session=session)
        _scheduler().check_awaiting_input_timeouts(session=session)
    if (deadline := run_deadline(run)) and deadline < now:
        return _scheduler()._schedule_dag_run(run, session)
    return None


def _scheduler() -> Any:
    from airflow.executors.base_executor import BaseExecutor
    from airflow.jobs.job import Job
    from airflow.jobs.scheduler_job_runner import SchedulerJobRunner

    return SchedulerJobRunner(job=Job(), executors=[BaseExecutor()])
