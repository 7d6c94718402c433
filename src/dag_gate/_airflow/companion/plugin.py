"""The plugin, which every service loads before it starts its work."""

import sys
from typing import Any

from airflow.sdk.plugins_manager import AirflowPlugin

from .warm_up import preload_for_tasks, serve_one_api_version


class Companion(AirflowPlugin):
    """Adapts the service that this process is."""

    name = "dag_gate"

    @classmethod
    def on_load(cls, *args: Any, **kwargs: Any) -> None:
        command = set(sys.argv[1:3])
        if command & {"api-server", "dag-processor", "triggerer"}:
            serve_one_api_version()
        if "dag-processor" in command:
            from .parsing import report_rounds

            report_rounds()
        if "scheduler" in command:
            from .scheduling import create_runs_on_request

            create_runs_on_request()
        if command & {"scheduler", "worker"}:
            preload_for_tasks()
