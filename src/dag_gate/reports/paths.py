"""Paths as code hosts want them: relative to the repository, wherever the project is in it."""

from dataclasses import replace
from functools import cache
from pathlib import Path

from dag_gate.model.verdicts import Verdict


def relative_to_repository(verdict: Verdict, root: Path) -> Verdict:
    """Rewrite paths that start at the project's `root` to start at the repository's."""
    folders = (root, *root.parents)
    repository = next((folder for folder in folders if (folder / ".git").exists()), root)
    if repository == root:
        return verdict

    @cache
    def rebase(path: str) -> str:
        inside = path and (root / path).is_relative_to(repository)
        return (root / path).relative_to(repository).as_posix() if inside else path

    files = [replace(file, path=rebase(file.path)) for file in verdict.files]
    findings = [
        replace(finding, path=rebase(finding.path), dag_file=rebase(finding.dag_file))
        for finding in verdict.findings
    ]
    return replace(verdict, files=tuple(files), findings=tuple(findings))
