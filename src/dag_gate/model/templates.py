"""Facts about templated fields and the Jinja in them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class TaskTemplate:
    """The facts of one task."""


@dataclass(frozen=True)
class DagTemplate:
    """The facts of one DAG."""
