"""Let the scheduler create no run by the clock, and an asset's run only when a test asks.

Airflow's own switch stops both kinds together. Pausing a consumer would lose its events.
"""

import os
from typing import Any

from airflow.jobs.scheduler_job_runner import SchedulerJobRunner
from airflow.models.asset import AssetEvent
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
    run_id = None
    _, ready = DagModel.dags_needing_dagruns(session)
    if order["dag_id"] in ready:
        runs = select(DagRun).filter_by(dag_id=order["dag_id"]).order_by(DagRun.id)
        earlier = len(session.scalars(runs).all())
        dag = session.get(DagModel, order["dag_id"])
        self._create_dag_runs_asset_triggered(dag_models=[dag], session=session)
        # The producers of earlier tests have left events too, which must not count.
        created = session.scalars(runs).all()[earlier:]
        for surplus in created[1:]:
            session.delete(surplus)
        for run in created[:1]:
            run.consumed_asset_events = [_event(number, session) for number in order["events"]]
            run.conf, run_id = order["conf"], run.run_id
    guard.commit()
    mailbox.put(RELEASED, {"ticket": order["ticket"], "run_id": run_id})


def _event(number: int, session: Any) -> Any:
    """Return an event as a task would have emitted it, without the REST API's mark."""
    event = session.get(AssetEvent, number)
    event.extra = {key: value for key, value in event.extra.items() if key != "from_rest_api"}
    return event
