"""What every runner takes and offers."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Protocol

from dag_gate.model.runs import AssetEvent, RunResult, TaskResult

Progress = Callable[[Sequence[TaskResult]], None]
"""Called with the tasks' states whenever they change."""


def default_logical_date() -> datetime:
    """Return the last midnight in UTC."""
    return datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)


@dataclass(frozen=True)
class RunRequest:
    """The part of a `run_dag` call that every runner understands."""

    dag_id: str
    logical_date: datetime | None
    conf: Mapping[str, Any] = field(default_factory=dict[str, Any])
    variables: Mapping[str, Any] = field(default_factory=dict[str, Any])
    connections: Mapping[str, str | Mapping[str, Any]] = field(
        default_factory=dict[str, str | Mapping[str, Any]]
    )
    asset_events: Sequence[AssetEvent] = ()
    timeout: float = 300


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
