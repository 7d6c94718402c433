"""Read a finished run back from the database."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, cast

from airflow.models.asset import AssetEvent as AssetEventRow
from airflow.models.dagrun import DagRun
from airflow.models.xcom import XComModel
from sqlalchemy import select
from sqlalchemy.orm import Session

from dag_gate._airflow.running.worker import Record
from dag_gate._airflow.running.xcoms import xcom_value
from dag_gate.model.runs import AssetEvent, TaskResult

Key = tuple[str, int, Any]
"""What stays the same from one try of a task instance to the next."""


def key_of(ti: Any) -> Key:
    """Return a task instance's key. Since Airflow 3.4, its region tells a loop's passes apart."""
    return ti.task_id, ti.map_index, getattr(ti, "region_id", None)


def state_of(ti: Any) -> str:
    """Return a task instance's state as plain text."""
    return str(ti.state or "none")


def task_results(
    run: DagRun, records: Mapping[Key, Record], session: Session
) -> tuple[TaskResult, ...]:
    """Return every task instance, upstream before downstream."""
    # Since Airflow 3.4, each try keeps its own XComs.
    owner = ("task_instance_id",) if hasattr(XComModel, "task_instance_id") else ()
    columns = [getattr(XComModel, name) for name in owner or ("task_id", "map_index")]
    query = select(XComModel.key, XComModel.value, *columns)
    xcoms: dict[tuple[Any, ...], dict[str, Any]] = defaultdict(dict)
    in_run = (XComModel.dag_id == run.dag_id, XComModel.run_id == run.run_id)
    for key, stored, *whose in session.execute(query.where(*in_run)):
        xcoms[tuple(whose)][key] = xcom_value(stored)
    results: list[TaskResult] = []
    for ti in run.get_task_instances(session=session):
        record = records.get(key_of(ti)) or Record()
        results.append(
            TaskResult(
                task_id=ti.task_id,
                map_index=ti.map_index,
                state=state_of(ti),
                tries=ti.try_number,
                xcoms=xcoms[(ti.id,) if owner else (ti.task_id, ti.map_index)],
                rendered=record.rendered,
                log=str(record.log),
                exception=record.exception,
            )
        )
    return tuple(results)


def asset_events(run: DagRun, session: Session) -> tuple[AssetEvent, ...]:
    """Return the events that the run's tasks emitted."""
    query = select(AssetEventRow).filter_by(source_dag_id=run.dag_id, source_run_id=run.run_id)
    return tuple(
        AssetEvent(row.asset.name, row.asset.uri, cast("Any", row).extra or {}, row.source_task_id)
        for row in session.scalars(query.order_by(AssetEventRow.id))
    )
