"""From the record of whole folders to the answer about the paths that were asked for."""

import gc
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from dag_gate.checking.records import Entry, Record
from dag_gate.config import Config, absolute
from dag_gate.model.checks import CheckResult
from dag_gate.model.findings import Finding

if TYPE_CHECKING:
    from dag_gate.model.dags import Project


def shown_path(path: str, root: Path) -> str:
    """Return a path relative to the project's root when it is inside it."""
    return path.removeprefix(f"{root}{os.sep}")


def narrow(record: Record, config: Config, paths: Sequence[Path]) -> CheckResult:
    """Return the result for these paths. A helper module stands for the files that use it."""
    wanted = tuple(f"{absolute(path)}".rstrip(os.sep) + os.sep for path in paths or config.dags)

    def is_wanted(shown: str) -> bool:
        return (os.path.join(config.root, shown) + os.sep).startswith(wanted)  # noqa: PTH118

    asked: list[Entry] = []
    others: list[Entry] = []
    for entry in record.entries:
        is_asked = any(map(is_wanted, (entry.path, *entry.summary.sources)))
        (asked if is_asked else others).append(entry)
    files = {entry.summary.path for entry in asked}
    findings = [finding for entry in asked for finding in entry.findings]
    findings += [
        finding
        for finding in record.project_findings
        if not others
        or is_wanted(finding.path)
        or files & {finding.dag_file, *finding.related_files}
    ]
    return CheckResult(
        files=tuple(entry.summary for entry in asked),
        findings=_merged(findings),
        rules=record.rules,
        project_rules=record.project_rules,
        rules_off=record.rules_off,
        others=tuple(entry.summary for entry in others),
        load_project=partial(_project, asked),
    )


def _merged(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Sort the findings, and keep one of those that several files or DAGs found in shared code."""
    kept: dict[tuple[str, int, str, str], Finding] = {}
    for finding in findings:
        key = (finding.path, finding.line, finding.rule, finding.message)
        first = kept.setdefault(key, finding)
        if finding.dag_file not in (first.dag_file, *first.related_files):
            kept[key] = replace(first, related_files=(*first.related_files, finding.dag_file))
    return tuple(kept[key] for key in sorted(kept))


def _project(entries: Iterable[Entry]) -> "Project":
    from dag_gate.model.dags import DagFile, Project  # an unchanged check does without

    decoder = msgspec.json.Decoder(DagFile)
    was_collecting = gc.isenabled()
    gc.disable()  # it would take most of the time, and decoding makes no garbage
    try:
        return Project(tuple(decoder.decode(entry.model) for entry in entries))
    finally:
        if was_collecting:
            gc.enable()
