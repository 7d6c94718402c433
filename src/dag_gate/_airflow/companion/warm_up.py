"""Do once, or not at all, what Airflow would do for every task or every old client."""

import gc
import importlib
from contextlib import suppress
from typing import Any

from .mailbox import PRELOAD, Mailbox

_USED_BY_MOST_TASKS = (
    "airflow.dag_processing.dagbag",
    "airflow.providers.standard.decorators.python",
    "airflow.sdk.definitions.decorators",
    "airflow.sdk.serde",
)


def serve_one_api_version() -> None:
    """Drop the Execution API's older versions, whose routes take seconds to generate."""
    from airflow.api_fastapi.execution_api.versions import bundle
    from airflow.sdk.api.datamodels._generated import API_VERSION
    from cadwyn.route_generation import _EndpointTransformer

    transformer: Any = _EndpointTransformer
    transform = transformer.transform

    def without_old_routes(self: Any) -> Any:
        # Cadwyn would object to the routes that only the dropped versions have.
        self.routes_that_never_existed = []
        return transform(self)

    transformer.transform = without_old_routes
    bundle.versions = tuple(version for version in bundle.versions if version.value >= API_VERSION)


def preload_for_tasks() -> None:
    """Import in the parent what each forked task would import again."""
    for name in (*_USED_BY_MOST_TASKS, *Mailbox().get(PRELOAD, [])):
        # A module that cannot be imported is reported by the DAG file that needs it.
        with suppress(Exception):
            importlib.import_module(name)
    gc.freeze()
