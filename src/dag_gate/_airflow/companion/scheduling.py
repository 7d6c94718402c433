# pyright: basic
"""Let the scheduler create no run by the clock, and an asset's run only when a test asks.

Airflow's own switch stops both kinds together. Pausing a consumer would lose its events.
"""

import os
from typing import Any

from airflow.jobs.scheduler_job_runner import SchedulerJobRunner
from airflow.models.dag import DagModel
from airflow.models.dagrun import DagRun
from sqlalchemy import select

from .mailbox import RELEASE, RELEASED, Mailbox


def create_runs_on_request() -> None:
    """Replace the step that creates runs, and only then switch that step on."""
    SchedulerJobRunner._create_dagruns_for_dags = _create_requested_run
    os.environ["AIRFLOW__SCHEDULER__USE_JOB_SCHEDULE"] = "True"


def _create_requested_run(self: Any, guard: Any, session: Any) -> None:
    mailbox = Mailbox()
    order = mailbox.get(RELEASE)
    if not order or mailbox.get(RELEASED, {}).get("ticket") == order["ticket"]:
        return
    run_ids = []
    _, ready = DagModel.dags_needing_dagruns(session)
    if order["dag_id"] in ready:
        runs = select(DagRun).filter_by(dag_id=order["dag_id"])
        earlier = set(session.scalars(runs))
        dag = session.get(DagModel, order["dag_id"])
        self._create_dag_runs_asset_triggered(dag_models=[dag], session=session)
        for run in set(session.scalars(runs)) - earlier:
            # The producers of earlier tests have left events in the queue too.
            events = [event for event in run.consumed_asset_events if event.id in order["events"]]
            for event in events:  # the REST API marks those that a test made
                event.extra = {k: v for k, v in event.extra.items() if k != "from_rest_api"}
            if events:
                run.consumed_asset_events, run.conf = events, order["conf"]
                run_ids.append(run.run_id)
            else:
                session.delete(run)
    guard.commit()
    mailbox.put(RELEASED, {"ticket": order["ticket"], "run_ids": sorted(run_ids)})
