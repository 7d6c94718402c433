"""What every runner takes and offers."""

from collections.abc import Collection
from datetime import UTC, datetime
from pathlib import Path
from typing import Protocol

from dag_gate.model.requests import Progress, RunRequest
from dag_gate.model.runs import RunResult

__all__ = ["Progress", "RunRequest", "Runner", "default_logical_date"]


def default_logical_date() -> datetime:
    """Return the last midnight in UTC."""
    return datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)


class Runner(Protocol):
    """An Airflow that is ready to run DAGs. Each is opened as a context manager."""

    name: str
    workspaces: Path
    """A folder that tests and tasks both see, at this same path."""

    def params(self, request: RunRequest) -> Collection[str]:
        """Return the names of the params that the DAG declares. An unknown DAG is an error."""
        ...

    def waits_for_assets(self, request: RunRequest) -> bool:
        """Tell whether assets alone schedule the DAG, so that its runs have no logical date."""
        ...

    def run(self, request: RunRequest, progress: Progress | None = None) -> RunResult:
        """Run a DAG to its end."""
        ...
