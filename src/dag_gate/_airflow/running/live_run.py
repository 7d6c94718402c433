"""One DAG run while it lasts: what is known of its task instances, and what each is to do next."""

import graphlib
import time
from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from airflow.models.dagrun import DagRun
from airflow.sdk.api.datamodels._generated import TaskInstance as Identity
from airflow.utils.session import create_session
from airflow.utils.state import State, TaskInstanceState
from sqlalchemy.orm import Session

from dag_gate._airflow.running import decisions, results
from dag_gate._airflow.running.clock import Patience
from dag_gate._airflow.running.doubles import Cast
from dag_gate._airflow.running.logs import Log
from dag_gate._airflow.running.results import Key, key_of, state_of
from dag_gate._airflow.running.worker import Record
from dag_gate.model.runs import RunResult, TaskResult


@dataclass(frozen=True)
class Job:
    """A try that is ready for a worker or, with a trigger's id, for the triggerer."""

    key: Key
    identity: Identity
    trigger_id: int | None


class LiveRun:
    """Follows Airflow's decisions about one run."""

    def __init__(self, row_id: int, scheduled_dag: Any, cast: Cast) -> None:
        self.cast = cast
        self.jobs: deque[Job] = deque()
        self.records: dict[Key, Record] = defaultdict(Record)
        self.log = Log()
        self.callbacks: list[Any] = []
        self.is_over = False
        self.needs_pass = True
        self.next_due: float | None = None
        self._row_id = row_id
        self._dag = scheduled_dag
        self._seen: dict[Key, TaskResult] = {}
        self._handed_out: dict[Key, Job] = {}
        self._ended: set[str] = set()
        self._patience: dict[Key, Patience] = defaultdict(Patience)
        self._wakes: dict[Key, tuple[Any, float]] = {}
        graph = {task.task_id: sorted(task.upstream_task_ids) for task in scheduled_dag.tasks}
        order = graphlib.TopologicalSorter(graph).static_order()
        self._rank = {task_id: rank for rank, task_id in enumerate(order)}

    @property
    def tasks(self) -> list[TaskResult]:
        """The states that were last seen."""
        return self._in_order(self._seen.values())

    def row(self, session: Session) -> DagRun:
        """Return the run's row, ready for scheduling."""
        run = session.get_one(DagRun, self._row_id)
        run.dag = self._dag
        return run

    def decide(self) -> None:
        """Ask Airflow what follows from the work that has ended."""
        ended, self._ended = self._ended, set()
        with create_session() as session:
            run = self.row(session)
            deadline = decisions.run_deadline(run)
            in_time = not deadline or deadline.timestamp() > time.time()
            decision = in_time and decisions.decide_after(run, ended, session)
            decision = decision or decisions.decide_all(run, session)
            changed = self._follow(decision)
            self.needs_pass = changed or not decision.is_complete
            if decision.is_complete:
                self.is_over = run.state in State.finished_dr_states
                self.callbacks += filter(None, [decision.callback])
                due = [self._wake_time(ti, when) for ti, when in decision.timers.items()]
                self.next_due = min([*due, deadline.timestamp()] if deadline else due, default=None)

    def wants(self, job: Job) -> bool:
        """Tell whether a job's task instance still waits for it, and was not ended from outside."""
        return not self.is_over and self._handed_out.get(job.key) is job

    def show(self, job: Job, state: str) -> None:
        """Note a state that a worker reported, ahead of the next pass."""
        self._seen[job.key] = TaskResult(*job.key[:2], state, job.identity.try_number)

    def finish(self, job: Job) -> None:
        """Note that a job is over, so that a pass is due."""
        if self._handed_out.get(job.key) is job:
            del self._handed_out[job.key]
        self._ended.add(job.identity.task_id)
        self.needs_pass = True

    def result(self) -> RunResult:
        """Return what the run came to."""
        with create_session() as session:
            run = self.row(session)
            return RunResult(
                dag_id=run.dag_id,
                run_id=run.run_id,
                state=str(run.state),
                logical_date=run.logical_date,
                tasks=tuple(self._in_order(results.task_results(run, self.records, session))),
                asset_events=results.asset_events(run, session),
                log=str(self.log),
            )

    def _follow(self, decision: decisions.Decision) -> bool:
        """Take in a decision. Return whether any state changed, so that more may follow."""
        changed = False
        known = self._seen
        if decision.is_complete:
            self._seen = {}
        for ti in decision.instances:
            key = key_of(ti)
            seen = TaskResult(ti.task_id, ti.map_index, state_of(ti), ti.try_number)
            if known.get(key) != seen and ti.state:
                changed = True
                if ti.state in State.finished:
                    self._ended.add(ti.task_id)
            self._seen[key] = seen
            self._hand_out(key, ti)
        return changed

    def _hand_out(self, key: Key, ti: Any) -> None:
        if ti.state not in (TaskInstanceState.SCHEDULED, TaskInstanceState.DEFERRED):
            if ti.state != TaskInstanceState.RUNNING:
                self._handed_out.pop(key, None)
            return
        trigger_id = ti.trigger_id if ti.state == TaskInstanceState.DEFERRED else None
        if key not in self._handed_out or self._handed_out[key].trigger_id != trigger_id:
            self._handed_out[key] = Job(key, _identity(ti), trigger_id)
            self.jobs.append(self._handed_out[key])

    def _wake_time(self, ti: Any, due: Any) -> float:
        key = key_of(ti)
        if key not in self._wakes or self._wakes[key][0] != due:
            self._wakes[key] = due, self._patience[key].wake_time(due.timestamp())
        return self._wakes[key][1]

    def _in_order(self, tasks: Iterable[TaskResult]) -> list[TaskResult]:
        return sorted(tasks, key=lambda task: (self._rank[task.task_id], task.map_index))


def _identity(ti: Any) -> Identity:
    identity = Identity.model_validate(ti, from_attributes=True)
    if hasattr(ti, "region_id"):  # Airflow 3.4, where a loop's passes are indexed like mapped tasks
        from airflow.models.task_coordinates import get_public_region

        identity.region_id, identity.region_index = get_public_region(ti.region_id, ti.region_index)
        identity.map_index = ti.region_index if ti.task.get_needs_expansion() else -1
    return identity
