"""Airflow's Execution API, called without a network and without its older versions."""

import asyncio
import importlib
import threading
from functools import cache
from typing import Any
from uuid import UUID

import structlog
from airflow.models.dagbag import DBDagBag
from airflow.sdk.api import client as sdk_client

_PACKAGE = "airflow.api_fastapi.execution_api"
_ROUTE_MODULES = {
    "/asset-events": "asset_events",
    "/assets": "assets",
    "/connections": "connections",
    "/dag-runs": "dag_runs",
    "/dags": "dags",
    "/hitlDetails": "hitl",
    "/store/asset": "asset_state_store",
    "/store/ti": "task_state_store",
    "/task-instances": "task_instances",
    "/task-reschedules": "task_reschedules",
    "/variables": "variables",
    "/xcoms": "xcoms",
}
httpx: Any = getattr(sdk_client, "httpx2", None) or sdk_client.httpx  # Airflow 3.4 uses httpx2
log = structlog.get_logger(__name__)


class _Client(sdk_client.Client):
    # A fault here will not pass, so the SDK's retries would only wait.
    request = httpx.Client.request


class ExecutionApi:
    """Answers the SDK's client with Airflow's routes. Call it on the server's side."""

    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self.dags = DBDagBag()
        self._one_at_a_time = threading.Lock()

    def client(self, task_instance_id: UUID) -> sdk_client.Client:
        """Return a client that speaks for one task instance."""

        def handle(request: Any) -> Any:
            with self._one_at_a_time:
                return self._loop.run_until_complete(self._answer(request, task_instance_id))

        client = _Client(
            base_url=None, dry_run=True, token="", transport=httpx.MockTransport(handle)
        )
        client.base_url = "http://in-process.invalid/"
        client.headers["content-type"] = "application/json"
        return client

    async def _answer(self, request: Any, caller: UUID) -> Any:
        path = request.url.path
        prefix = next(prefix for prefix in _ROUTE_MODULES if path.startswith(prefix))
        app = _app(_ROUTE_MODULES[prefix])
        app.state.dag_bag = self.dags
        tokens = importlib.import_module(f"{_PACKAGE}.datamodels.token")
        scope = {
            "type": "http",
            "method": request.method,
            "path": path.removeprefix(prefix),
            "query_string": request.url.query,
            "headers": [(name.lower(), value) for name, value in request.headers.raw],
            # The routes' authentication leaves these two behind once it has passed.
            "ti_token": tokens.TIToken(id=caller, claims=tokens.TIClaims(scope="execution")),
            "live_attempt_checked": True,
        }
        sent: list[Any] = []

        async def receive() -> dict[str, Any]:
            return {"type": "http.request", "body": request.content}

        async def send(message: Any) -> None:
            sent.append(message)

        try:
            await app(scope, receive, send)
        except Exception:
            log.exception("The Execution API failed", path=path)
            return httpx.Response(500, json={"message": "Internal server error"})
        start, *parts = sent
        content = b"".join(part.get("body", b"") for part in parts)
        return httpx.Response(start["status"], headers=start["headers"], content=content)


@cache
def _app(module_name: str) -> Any:
    import svcs
    from airflow.api_fastapi.common.exceptions import init_error_handlers
    from fastapi import FastAPI

    importlib.import_module(f"{_PACKAGE}.versions")
    router = importlib.import_module(f"{_PACKAGE}.routes.{module_name}").router
    app = FastAPI(routes=router.routes, openapi_url=None)
    app.state.svcs_registry = svcs.Registry()
    init_error_handlers(app)
    return app
