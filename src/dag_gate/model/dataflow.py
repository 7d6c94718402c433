"""Facts about what tasks' Python code does: callables, XComs and mapping."""

from dataclasses import dataclass


@dataclass(frozen=True)
class TaskDataflow:
    """The facts of one task."""


@dataclass(frozen=True)
class DagDataflow:
    """The facts of one DAG."""
