"""What a check reports."""

from dataclasses import dataclass
from enum import StrEnum


class Severity(StrEnum):
    """Errors fail the gate; warnings fail it only under `--strict`."""

    ERROR = "error"
    WARNING = "warning"


@dataclass(frozen=True, order=True)
class Location:
    """A line of a user's file, counted from 1. The path is absolute."""

    path: str
    line: int


@dataclass(frozen=True)
class Problem:
    """What a rule yields: the line that must change, what will happen, and the fix."""

    location: Location
    message: str
    fix: str
    task_id: str | None = None
    dag_id: str | None = None
    related_files: tuple[str, ...] = ()
    """Other DAG files that take part. Checking any one of them reports the problem."""


@dataclass(frozen=True)
class Finding:
    """A problem as it is reported. `path` is relative to the project's root when inside it."""

    rule: str
    severity: Severity
    path: str
    line: int
    dag_id: str | None
    task_id: str | None
    message: str
    fix: str
    excerpt: str = ""
    """The source line, with secrets redacted."""
    dag_file: str = ""
    """The DAG file whose check found it, which differs from `path` for a helper or template."""
    related_files: tuple[str, ...] = ()
    """Other DAG files whose check finds it too."""
