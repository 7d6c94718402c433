"""A client of Airflow's REST API."""

from http import HTTPStatus
from typing import Any
from urllib.parse import quote

import httpx

from dag_gate.errors import UsageError
from dag_gate.runners.stacks.logs import last_lines
from dag_gate.runners.stacks.settings import USER
from dag_gate.runners.stacks.stack import PATIENCE, Stack

Json = dict[str, Any]
_PAGE = 100


def path(*parts: object) -> str:
    """Join the parts of an address, each of which stays one part whatever it holds."""
    return "/".join(quote(str(part), safe="") for part in parts)


class Api:
    """Calls under /api/v2. A call that fails is explained by a dead service, if there is one."""

    def __init__(self, stack: Stack, url: str) -> None:
        self.url = url
        self._stack = stack
        # The server is local, so proxies and certificates have no part in this.
        self._client = httpx.Client(base_url=url, timeout=PATIENCE, trust_env=False, verify=False)

    def close(self) -> None:
        """Close the connection."""
        self._client.close()

    def wait_until_up(self) -> None:
        """Wait for the server, and log in."""
        # The Execution API is built on its first request, which no task should pay for.
        self._json(self._send("GET", "/execution/health"))
        self._log_in()

    def _log_in(self) -> None:
        self._client.headers.pop("Authorization", None)
        login = {"username": USER, "password": self._stack.keys.login}
        token = self._json(self._send("POST", "/auth/token", json=login))["access_token"]
        self._client.headers["Authorization"] = f"Bearer {token}"

    def call(self, method: str, address: str, body: Json | None = None, **query: Any) -> Any:
        """Return the answer to a call, or None if there is no such thing."""
        response = self._send(method, f"/api/v2/{address}", json=body, params=query)
        if response.status_code in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            self._log_in()  # the token has expired
            response = self._send(method, f"/api/v2/{address}", json=body, params=query)
        if response.status_code == HTTPStatus.NOT_FOUND and method != "POST":
            return None
        return self._json(response)

    def get(self, address: str, **query: Any) -> Any:
        """Return one thing, or None."""
        return self.call("GET", address, **query)

    def collect(self, address: str, key: str, **query: Any) -> list[Json]:
        """Return the items of every page."""
        items: list[Json] = []
        while page := self.get(address, limit=_PAGE, offset=len(items), **query):
            items += page[key]
            if not page[key] or len(items) >= page["total_entries"]:
                break
        return items

    def _send(self, method: str, address: str, **options: Any) -> httpx.Response:
        def attempt() -> httpx.Response | None:
            try:
                return self._client.request(method, address, **options)
            except httpx.TransportError:
                return None  # the server is still starting, or else the wait will find it dead

        return self._stack.wait(attempt, lambda: f"an answer to {method} {address}")

    def _json(self, response: httpx.Response) -> Any:
        if response.is_success:
            return response.json() if response.content else None
        request = f"{response.request.method} {response.request.url.path}"
        if response.status_code in (HTTPStatus.BAD_REQUEST, HTTPStatus.UNPROCESSABLE_ENTITY):
            reason = self._stack.log_keeper.redact(str(response.json()["detail"]))
            raise UsageError(f"Airflow refused {request}: {reason}")
        self._stack.check()
        logs = self._stack.service_logs()
        server = "\n".join(log for name, log in logs.items() if "api" in name)
        raise self._stack.failure(
            f"Airflow answered {request} with {response.status_code}: {response.text}\n"
            f"The API server's last lines:\n{last_lines(server)}"
        )
