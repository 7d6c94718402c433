"""Paths as code hosts want them: relative to the repository, wherever the project is in it."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path

from dag_gate.config import repository_of
from dag_gate.model.verdicts import Verdict


def repository_paths(root: Path) -> Callable[[str], str]:
    """Return a function from a path that starts at the project's `root` to the repository's."""
    repository = repository_of(root) or root

    @cache
    def rebase(path: str) -> str:
        if path and repository != root and (root / path).is_relative_to(repository):
            return (root / path).relative_to(repository).as_posix()
        return path

    return rebase


def relative_to_repository(verdict: Verdict, root: Path) -> Verdict:
    """Return the verdict with its paths starting at the repository."""
    rebase = repository_paths(root)
    files = [replace(file, path=rebase(file.path)) for file in verdict.files]
    findings = [
        replace(finding, path=rebase(finding.path), dag_file=rebase(finding.dag_file))
        for finding in verdict.findings
    ]
    return replace(verdict, files=tuple(files), findings=tuple(findings))
