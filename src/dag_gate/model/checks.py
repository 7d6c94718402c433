"""The outcome of a check."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from dag_gate.model.findings import Finding

if TYPE_CHECKING:
    from dag_gate.model.dags import Project


@dataclass(frozen=True)
class CheckedFile:
    """A DAG file that was checked. Paths are written like a finding's."""

    path: str
    dag_ids: tuple[str, ...]
    tasks: int
    loaded: bool
    sources: tuple[str, ...] = ()
    """The helper modules, templates and data files that it used."""


def _no_project() -> "Project":
    from dag_gate.model.dags import Project

    return Project(())


@dataclass(frozen=True)
class CheckResult:
    """The files that a check was asked about, and what it found there, in reading order."""

    files: tuple[CheckedFile, ...]
    findings: tuple[Finding, ...]
    rules: tuple[str, ...]
    """The names of the rules that ran."""
    project_rules: tuple[str, ...] = ()
    """Those of them that look at all files together."""
    rules_off: tuple[str, ...] = ()
    others: tuple[CheckedFile, ...] = ()
    """The files of the same folders that the check was not asked about."""
    load_project: "Callable[[], Project]" = field(default=_no_project, repr=False, compare=False)

    @cached_property
    def project(self) -> "Project":
        """The models of `files`, decoded on first use."""
        return self.load_project()
