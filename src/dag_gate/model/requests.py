"""What a test asks of a run."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from dag_gate.errors import UsageError
from dag_gate.model.runs import AssetEvent, TaskResult

Progress = Callable[[Sequence[TaskResult]], None]
"""Called with the tasks' states whenever they change."""

Connections = Mapping[str, str | Mapping[str, Any]]
"""Each connection's URI, or its fields, under its id."""


@dataclass(frozen=True)
class RunRequest:
    """The part of a `run_dag` call that every runner understands."""

    dag_id: str
    logical_date: datetime | None
    conf: Mapping[str, Any] = field(default_factory=dict[str, Any])
    variables: Mapping[str, Any] = field(default_factory=dict[str, Any])
    connections: Connections = field(default_factory=dict[str, str | Mapping[str, Any]])
    asset_events: Sequence[AssetEvent] = ()
    timeout: float = 300


@dataclass(frozen=True)
class Returns:
    """A test double that gives a result in place of the task's own code."""

    value: Any
    xcoms: Mapping[str, Any]


@dataclass(frozen=True)
class Fails:
    """A test double that raises, on every try or on the first `times` tries."""

    error: BaseException | type[BaseException]
    times: int | None
    then: Returns | None


Double = Returns | Fails
Doubles = Mapping[str, Double] | Mapping[str | tuple[str, int], Double]
"""Each double under its task's id, or under `(id, map_index)` for one mapped instance."""


@dataclass(frozen=True)
class Staging:
    """The part of a `run_dag` call that only the in-process runner understands."""

    dag: Any = None
    """A DAG object, in place of one from the DAG folder."""
    doubles: Mapping[Any, Double] = field(default_factory=dict[Any, Double])
    only: Collection[str] | None = None


def returns(value: Any = None, *, xcoms: Mapping[str, Any] | None = None) -> Returns:
    """Replace a task's code: it pushes `xcoms`, then returns `value`."""
    return Returns(value, xcoms or {})


def fails(
    error: BaseException | type[BaseException] | str = "failed by a test double",
    *,
    times: int | None = None,
    then: Returns | None = None,
) -> Fails:
    """Make a task raise. After `times` tries its own code runs, or else the double `then`."""
    if times is not None and times < 1:
        raise UsageError(f"fails(times={times}) would never fail. Give 1 or more, or leave it out.")
    if then and times is None:
        raise UsageError("fails(then=...) fails on every try. Say how many with times=N.")
    return Fails(RuntimeError(error) if isinstance(error, str) else error, times, then)
