"""The outcome of a check."""

from dataclasses import dataclass

from dag_gate.model.findings import Finding


@dataclass(frozen=True)
class CheckedFile:
    """A DAG file that was checked. `path` is written like a finding's."""

    path: str
    dag_ids: tuple[str, ...]
    tasks: int
    loaded: bool


@dataclass(frozen=True)
class CheckResult:
    """The files that a check was asked about, and what it found there, in reading order."""

    files: tuple[CheckedFile, ...]
    findings: tuple[Finding, ...]
    rules: tuple[str, ...]
    """The names of the rules that ran."""
