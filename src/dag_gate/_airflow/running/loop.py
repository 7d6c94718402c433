"""Carry out Airflow's decisions one at a time, and move the clock when only waiting is left."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from dag_gate._airflow.running.activities import Activity
from dag_gate._airflow.running.jobs import Jobs
from dag_gate._airflow.running.live_run import Job, LiveRun
from dag_gate._airflow.running.watchdog import OutOfTime
from dag_gate.errors import RunError
from dag_gate.model.requests import Progress

_HORIZON_DAYS = 3650
_WAITING = {
    "running": "is still running",
    "deferred": "waits for its trigger",
    "awaiting_input": "waits for a person's answer",
    "up_for_retry": "waits to be retried",
    "up_for_reschedule": "waits for its condition",
}


@dataclass
class _Started:
    run: LiveRun
    job: Job
    activity: Activity


class Loop:
    """Drives a run to its end. A run that it triggers moves only while it waits."""

    def __init__(self, jobs: Jobs, triggered_runs: Callable[[], list[LiveRun]]) -> None:
        self._jobs = jobs
        self._triggered_runs = triggered_runs
        self._runs: list[LiveRun] = []
        self._asleep: list[_Started] = []
        self._progress: Progress | None = None

    def drive(self, run: LiveRun, progress: Progress | None) -> None:
        """Return when the run is over; raise if it never will be."""
        self._runs, self._progress = [run], progress
        try:
            while not run.is_over:
                if not any(self._advance(each) for each in self._runs):
                    self._wait()
        except OutOfTime:
            raise self._never_ends("within its timeout") from None
        finally:
            for started in self._asleep:
                started.activity.kill()

    def _advance(self, run: LiveRun) -> bool:
        if run.is_over:
            return False
        if run.jobs:
            self._start(run, run.jobs.popleft())
        elif run.needs_pass:
            run.decide()
            self._after_decision(run)
        else:
            return False
        return True

    def _after_decision(self, run: LiveRun) -> None:
        self._report()
        for started in [each for each in self._asleep if not each.run.wants(each.job)]:
            self._asleep.remove(started)
            started.activity.kill()
        while run.callbacks:
            callback = partial(self._jobs.run_callback, run.cast.dag, run.callbacks.pop(0))
            Activity(callback, run.log, run.cast.file_state).finish(self._jobs.clock)

    def _start(self, run: LiveRun, job: Job) -> None:
        if job.trigger_id is None:
            run.show(job, "running")
            self._report()
        work = self._jobs.run_try if job.trigger_id is None else self._jobs.run_trigger
        activity = Activity(partial(work, run, job), run.records[job.key].log, run.cast.file_state)
        self._resume(_Started(run, job, activity))

    def _resume(self, started: _Started) -> None:
        started.activity.resume()
        if started.activity.dead:
            started.run.finish(started.job)
        else:
            self._asleep.append(started)

    def _wait(self) -> None:
        if triggered := self._triggered_runs():
            self._runs += triggered
            return
        timed = [run for run in self._runs if run.next_due and not run.is_over]
        run = min(timed, key=lambda each: each.next_due or 0, default=None)
        sleeper = min(self._asleep, key=lambda each: each.activity.wake_time, default=None)
        if self._jobs.clock.skipped > _HORIZON_DAYS * 86400:
            raise self._never_ends(f"in {_HORIZON_DAYS} days of virtual time")
        if sleeper and (run is None or sleeper.activity.wake_time < (run.next_due or 0)):
            self._asleep.remove(sleeper)
            self._jobs.clock.jump_to(sleeper.activity.wake_time)
            self._resume(sleeper)
        elif run:
            self._jobs.clock.jump_to(run.next_due or time.time())
            run.needs_pass = True
        else:
            raise self._never_ends("and nothing can move it on")

    def _report(self) -> None:
        if self._progress:
            self._progress(self._runs[0].tasks)

    def _never_ends(self, how: str) -> RunError:
        run = self._runs[0]
        waiting = [f"{t.label} {_WAITING[t.state]}" for t in run.tasks if t.state in _WAITING]
        blocked = [f"{t.label} waits for its dependencies" for t in run.tasks if t.state == "none"]
        reasons = "; ".join((waiting or blocked)[:10])
        return RunError(f"The run of {run.cast.dag.dag_id} did not end {how}: {reasons}.")
