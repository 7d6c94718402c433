"""Airflow's Execution API, called without a network, authentication or its older versions."""

import asyncio
import threading
from typing import Any
from uuid import UUID

import structlog
from airflow.api_fastapi.execution_api.datamodels.token import TIClaims, TIToken
from airflow.models.dagbag import DBDagBag
from airflow.sdk.api import client as sdk_client

from dag_gate._airflow.running.routes import Routes

httpx: Any = vars(sdk_client).get("httpx2") or vars(sdk_client)["httpx"]  # Airflow 3.4 uses httpx2
log = structlog.get_logger(__name__)


class ExecutionApi:
    """Answers the SDK's client with Airflow's routes. Call it on the server's side."""

    def __init__(self) -> None:
        self.dags = DBDagBag()
        self._routes = Routes()
        self._loop = asyncio.new_event_loop()
        self._one_at_a_time = threading.Lock()

    def client(self, task_instance_id: UUID) -> sdk_client.Client:
        """Return a client that speaks for one task instance."""
        client = _Client(base_url=None, dry_run=True, token="", trust_env=False)
        client.api = self
        client.token = TIToken(id=task_instance_id, claims=TIClaims(scope="execution"))
        return client

    def answer(self, request: Any, token: TIToken) -> Any:
        """Return the response to an HTTP request."""
        with self._one_at_a_time:
            try:
                start, *parts = self._loop.run_until_complete(self._call(request, token))
            except Exception:
                log.exception("The Execution API failed", path=request.url.path)
                return httpx.Response(500, json={"message": "Internal error"}, request=request)
        body = b"".join(part.get("body", b"") for part in parts)
        return httpx.Response(
            start["status"], headers=start["headers"], content=body, request=request
        )

    async def _call(self, request: Any, token: TIToken) -> list[Any]:
        app, path = self._routes.app_for(request.method, request.url.path)
        app.state.dag_bag = self.dags
        scope = {
            "type": "http",
            "method": request.method,
            "path": path,
            "query_string": request.url.query,
            "headers": [(b"content-type", b"application/json")],
            # Authentication leaves these two behind once it has passed.
            "ti_token": token,
            "live_attempt_checked": True,
        }
        sent: list[Any] = []

        async def receive() -> dict[str, Any]:
            return {"type": "http.request", "body": request.content}

        async def send(message: Any) -> None:
            sent.append(message)

        await app(scope, receive, send)
        return sent


class _Client(sdk_client.Client):
    api: ExecutionApi
    token: TIToken

    def request(self, method: str, url: str, **options: Any) -> Any:
        """Skip the SDK's retries, which would only wait: a fault here does not pass."""
        parts = {name: options.get(name) for name in ("params", "content", "json")}
        request = httpx.Request(method, f"http://in-process.invalid/{url.lstrip('/')}", **parts)
        response = self.api.answer(request, self.token)
        sdk_client.raise_on_4xx_5xx(response)
        return response
