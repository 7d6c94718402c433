"""Write what a run needs into the database: its DAG, its secrets and the run itself."""

import json
from collections.abc import Generator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Any, cast
from urllib.parse import quote

from airflow._shared.timezones import timezone
from airflow.models.asset import AssetEvent as AssetEventRow
from airflow.models.asset import AssetModel
from airflow.models.connection import Connection
from airflow.models.dagrun import DagRun
from airflow.models.serialized_dag import SerializedDagModel
from airflow.models.variable import Variable
from airflow.sdk._shared.secrets_masker import mask_secret
from airflow.serialization.definitions.dag import SerializedDAG
from airflow.serialization.serialized_objects import LazyDeserializedDAG
from airflow.utils.session import create_session
from airflow.utils.state import DagRunState
from airflow.utils.types import DagRunTriggeredByType, DagRunType
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from dag_gate._airflow.parsing import BUNDLE
from dag_gate.errors import RunError, UsageError
from dag_gate.model.requests import RunRequest
from dag_gate.model.runs import AssetEvent
from dag_gate.spelling import did_you_mean


def variable_text(value: Any) -> str:
    """Return a Variable as Airflow stores it: text as it is, and anything else as JSON."""
    return value if isinstance(value, str) else json.dumps(value)


def connection_row(conn_id: str, given: str | Mapping[str, Any]) -> Connection:
    """Read a Connection from a URI, from JSON or from its fields."""
    text = given if isinstance(given, str) else json.dumps(dict(given))
    try:
        is_json = text.lstrip().startswith("{")
        row = (
            cast("Any", Connection).from_json(text, conn_id)
            if is_json
            else Connection(conn_id, uri=text)
        )
    except Exception as error:
        # The error's own text may quote the password.
        raise UsageError(
            f"Airflow cannot read the connection {conn_id!r} ({type(error).__name__}). Give a URI, "
            "or fields among conn_type, host, login, password, schema, port and extra."
        ) from None
    if row.password:  # Airflow masks it as it is, but not as `get_uri()` spells it
        mask_secret(quote(row.password, safe=""))
    row.conn_type = row.conn_type or "generic"
    return row


@contextmanager
def secrets(request: RunRequest) -> Generator[None]:
    """Store Variables and Connections for the length of one run."""
    variables, connections = request.variables, request.connections

    def remove(session: Session) -> None:
        if variables:
            session.execute(delete(Variable).where(Variable.key.in_(variables)))
        if connections:
            session.execute(delete(Connection).where(Connection.conn_id.in_(connections)))

    with create_session() as session:
        remove(session)
        session.add_all(Variable(key=k, val=variable_text(v)) for k, v in variables.items())
        session.add_all(connection_row(*connection) for connection in connections.items())
    try:
        yield
    finally:
        with create_session() as session:
            remove(session)


def serialize(dag: Any) -> LazyDeserializedDAG:
    """Return the DAG in the form that the scheduler sees."""
    try:
        return LazyDeserializedDAG.from_dag(dag)
    except Exception as error:
        raise RunError(f"Airflow cannot serialize {dag.dag_id}: {error}") from error


def register(dag: LazyDeserializedDAG) -> None:
    """Store a DAG and its assets, as the DAG processor does."""
    with create_session() as session:
        SerializedDAG.bulk_write_to_db(BUNDLE, None, [dag], session=session)
        cast("Any", SerializedDagModel).write_dag(dag, BUNDLE, session=session)


def data_interval(timetable: Any, logical_date: datetime | None) -> Any:
    """Return the interval that Airflow gives a run that is triggered by hand."""
    run_after = timezone.coerce_datetime(logical_date)
    return run_after and timetable.infer_manual_data_interval(run_after=run_after)


def run_id(run_type: DagRunType, logical_date: datetime | None, now: datetime) -> str:
    """Return the id that Airflow would give the run."""
    return DagRun.generate_run_id(run_type=run_type, logical_date=logical_date, run_after=now)


@contextmanager
def checking_conf(dag_id: str) -> Generator[None]:
    """Turn a param's refusal of its value into an error of the call."""
    try:
        yield
    except ValueError as error:
        raise UsageError(f"{dag_id} refuses this conf: {error}") from None


def create_run(dag: SerializedDAG, request: RunRequest, session: Session) -> DagRun:
    """Start the run. An earlier one of this DAG for the same logical date makes way."""
    if request.logical_date:
        same = (DagRun.dag_id == dag.dag_id, DagRun.logical_date == request.logical_date)
        session.execute(delete(DagRun).where(*same))
    events = _event_rows(dag, request.asset_events, session)
    run_type = DagRunType.ASSET_TRIGGERED if events else DagRunType.MANUAL
    now = timezone.utcnow()
    with checking_conf(dag.dag_id):
        dag.params.deep_merge(dict(request.conf)).validate()
    run = cast("Any", dag).create_dagrun(
        run_id=run_id(run_type, request.logical_date, now),
        logical_date=request.logical_date,
        data_interval=data_interval(dag.timetable, request.logical_date),
        run_after=now,
        start_date=now,
        conf=dict(request.conf),
        run_type=run_type,
        triggered_by=DagRunTriggeredByType.ASSET if events else DagRunTriggeredByType.TEST,
        state=DagRunState.RUNNING,
        session=session,
    )
    run.consumed_asset_events.extend(events)
    return run


def _event_rows(
    dag: SerializedDAG, events: Sequence[AssetEvent], session: Session
) -> list[AssetEventRow]:
    if not events:
        return []
    condition = dag.timetable.asset_condition
    awaited = [key for key, _ in condition.iter_assets()]
    names = {key.name for key in awaited} | {key.uri for key in awaited}
    # What an alias or a reference stands for is settled outside this DAG.
    is_open = any(condition.iter_asset_aliases()) or any(condition.iter_asset_refs())
    rows: list[AssetEventRow] = []
    for event in events:
        if event.name not in names and not is_open:
            listed = ", ".join(sorted(key.name for key in awaited)) or "no asset"
            hint = did_you_mean(event.name, names, f"It is scheduled on {listed}.")
            raise UsageError(f"{dag.dag_id} is not scheduled on the asset {event.name!r}. {hint}")
        matches = (AssetModel.name == event.name) | (AssetModel.uri == event.name)
        asset = session.scalar(select(AssetModel).where(matches))
        if asset is None:
            session.add(asset := AssetModel(name=event.name, uri=event.uri or event.name))
            session.flush()
        rows.append(AssetEventRow(asset_id=asset.id, extra=dict(event.extra)))
    session.add_all(rows)
    return rows
