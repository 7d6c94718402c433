"""The newest routes of the Execution API, each imported and mounted when it is first called."""

import importlib
from typing import Any

from dag_gate._airflow.deferred_imports import defer, standing_in

_PACKAGE = "airflow.api_fastapi.execution_api"
_MODULES = {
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
_KEPT = ("methods", "status_code", "response_model", "response_model_exclude_unset")


class Routes:
    """One small application per route, without the route's access checks."""

    def __init__(self) -> None:
        defer(f"{_PACKAGE}.routes")
        defer("airflow.api_fastapi.core_api.services.public.dag_run", "patch_dag_run_note")
        defer("airflow.api_fastapi.common.db.dags", "eager_load_teams")
        with standing_in("svcs.aiohttp", None):
            self._services = importlib.import_module("svcs").Registry()
        importlib.import_module(f"{_PACKAGE}.versions")  # routes ask which changes apply
        _routes_of("task_instances")
        self._apps: dict[int, Any] = {}

    def app_for(self, method: str, path: str) -> tuple[Any, str]:
        """Return the ASGI application that answers a request, and the path within it."""
        prefix = next(prefix for prefix in _MODULES if path.startswith(prefix))
        path = path.removeprefix(prefix)
        routes = _routes_of(_MODULES[prefix])
        route = next(r for r in routes if method in r.methods and r.path_regex.match(path))
        if id(route) not in self._apps:
            self._apps[id(route)] = self._mount(route)
        return self._apps[id(route)], path

    def _mount(self, route: Any) -> Any:
        from airflow.api_fastapi.common.exceptions import init_error_handlers
        from fastapi import FastAPI

        app = FastAPI(openapi_url=None)
        app.state.svcs_registry = self._services
        options = {name: getattr(route, name) for name in _KEPT}
        app.router.add_api_route(
            route.path, route.endpoint, route_class_override=route.__class__, **options
        )
        init_error_handlers(app)
        return app


def _routes_of(module_name: str) -> list[Any]:
    module = importlib.import_module(f"{_PACKAGE}.routes.{module_name}")
    routers = (getattr(module, name, None) for name in ("router", "ti_id_router"))
    routes = (route for router in routers if router for route in router.routes)
    return [route for route in routes if hasattr(route, "endpoint")]
