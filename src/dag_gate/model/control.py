"""Facts about what decides when tasks run: schedules, sensors, triggers and assets."""

from dataclasses import dataclass


@dataclass(frozen=True)
class TaskControl:
    """The facts of one task."""


@dataclass(frozen=True)
class DagControl:
    """The facts of one DAG."""
