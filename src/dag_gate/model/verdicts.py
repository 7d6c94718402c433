"""What the gate decided, after waivers and the baseline."""

import hashlib
import re
from dataclasses import dataclass

from dag_gate.model.checks import CheckedFile
from dag_gate.model.findings import Finding, Severity

_NUMBER = re.compile(r"\b\d+(?:[.,]\d+)*(?:m?s)?\b|\b0x[0-9a-f]+\b")
_FOLDER = re.compile(r"(?<![\w.:/])/(?:[^\s/'\"()]+/)+")
_COMMENT = re.compile(r"\s#\s.*|[-#{/*<!]{1,4}\s*dag-gate:.*")


@dataclass(frozen=True)
class Verdict:
    """The findings that stand. Every report is made from this."""

    files: tuple[CheckedFile, ...]
    findings: tuple[Finding, ...]
    strict: bool = False
    waived: int = 0
    baselined: int = 0
    seconds: float = 0

    @property
    def dags(self) -> int:
        """How many DAGs were checked."""
        return sum(len(file.dag_ids) for file in self.files)

    @property
    def tasks(self) -> int:
        """How many tasks were checked."""
        return sum(file.tasks for file in self.files)

    @property
    def passed(self) -> bool:
        """Whether the gate lets the change through."""
        return not any(map(self.fails_on, self.findings))

    def fails_on(self, finding: Finding) -> bool:
        """Tell whether this finding is enough to fail the gate."""
        return self.strict or finding.severity is Severity.ERROR

    def worst_first(self) -> list[Finding]:
        """Return the errors, then the warnings, for readers that cut a long list short."""
        return sorted(self.findings, key=lambda finding: finding.severity is Severity.WARNING)

    def by_file(self) -> dict[str, list[Finding]]:
        """Group the findings by DAG file, clean ones included, or else by their own file."""
        groups: dict[str, list[Finding]] = {file.path: [] for file in self.files}
        for finding in self.findings:
            groups.setdefault(finding.dag_file or finding.path, []).append(finding)
        return groups


def fingerprint(finding: Finding) -> str:
    """Return an identity that survives moved, re-indented and commented lines.

    The message counts without its numbers (lines, durations, dates) and absolute folders, which
    differ between runs and machines. In shared code the DAG and task do not count, since they are
    those of whichever user was checked first.
    """
    is_shared = finding.dag_file not in ("", finding.path)
    parts = (
        finding.rule,
        finding.path,
        None if is_shared else (finding.dag_id, finding.task_id),
        _NUMBER.sub("0", _FOLDER.sub("", finding.message)),
        _COMMENT.sub("", finding.excerpt).split(),
    )
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:20]
