"""Have the real scheduler start a DAG from asset events."""

import uuid

from dag_gate._airflow.companion.mailbox import RELEASE, RELEASED, Mailbox
from dag_gate.errors import RunError, UsageError
from dag_gate.model.runs import AssetEvent
from dag_gate.runners.contract import RunRequest
from dag_gate.runners.stacks.api import Api, Json, path
from dag_gate.runners.stacks.stack import Stack
from dag_gate.spelling import did_you_mean


class Assets:
    """The events that this stack's runs have emitted. They wait in Airflow's queue."""

    def __init__(self, stack: Stack, api: Api, mailbox: Mailbox) -> None:
        self._stack = stack
        self._api = api
        self._mailbox = mailbox
        self._emitted: list[tuple[AssetEvent, Json]] = []
        self._consumed: dict[str, int] = {}

    def emitted_by(self, dag_id: str, run_id: str) -> tuple[AssetEvent, ...]:
        """Return the events of a finished run."""
        source = {"source_dag_id": dag_id, "source_run_id": run_id}
        rows = self._api.collect("assets/events", "asset_events", order_by="timestamp", **source)
        events = [
            AssetEvent(row["name"], row["uri"], row["extra"] or {}, row["source_task_id"])
            for row in rows
        ]
        self._emitted += zip(events, rows, strict=True)
        return tuple(events)

    def trigger(self, request: RunRequest) -> str:
        """Return the id of the run that the request's events cause."""
        ticket = uuid.uuid4().hex
        order = {"dag_id": request.dag_id, "conf": dict(request.conf), "ticket": ticket}
        self._mailbox.put(RELEASE, order | {"events": self._queue(request)})
        self._stack.wait(
            lambda: self._mailbox.get(RELEASED, {}).get("ticket") == ticket,
            lambda: f"the scheduler to consider the asset events of {request.dag_id}",
        )
        if not (run_id := self._mailbox.get(RELEASED)["run_id"]):
            names = ", ".join(event.name for event in request.asset_events)
            raise RunError(
                f"Events of {names} do not trigger {request.dag_id}. "
                "Give an event for each asset that its schedule needs."
            )
        return run_id

    def _queue(self, request: RunRequest) -> list[int]:
        """Leave just these events' assets in the DAG's queue, and return the events' ids."""
        queue = path("dags", request.dag_id, "assets")
        answer: Json = self._api.get(f"{queue}/queuedEvents") or {"queued_events": []}
        queued = {entry["asset_id"] for entry in answer["queued_events"]}
        unconsumed = self._emitted[self._consumed.get(request.dag_id, 0) :]
        self._consumed[request.dag_id] = len(self._emitted)
        waiting = {id(event): row for event, row in unconsumed if row["asset_id"] in queued}
        rows = [waiting.get(id(event)) or self._post(event) for event in request.asset_events]
        for asset_id in queued - {row["asset_id"] for row in rows}:
            self._api.call("DELETE", f"{queue}/{asset_id}/queuedEvents")
        return [row["id"] for row in rows]

    def _post(self, event: AssetEvent) -> Json:
        assets = self._api.collect("assets", "assets")
        ids = {asset[key]: asset["id"] for key in ("uri", "name") for asset in assets}
        if not (asset_id := ids.get(event.name) or ids.get(event.uri)):
            hint = did_you_mean(event.name, ids)
            raise UsageError(f"No DAG refers to an asset {event.name!r}. {hint}".strip())
        body = {"asset_id": asset_id, "extra": dict(event.extra)}
        return self._api.call("POST", "assets/events", body)
