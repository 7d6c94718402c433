"""The file of known findings, which lets a repository turn the gate on before it is clean."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from dag_gate import stored
from dag_gate.errors import UsageError
from dag_gate.gate.coverage import Coverage
from dag_gate.gate.manuals import STALE_BASELINE_ENTRY
from dag_gate.model.findings import Finding, Severity
from dag_gate.model.verdicts import fingerprint

FILE_NAME = "dag-gate-baseline.json"


@dataclass(frozen=True, order=True)
class _Entry:
    """A finding without its line, which moves, and its fix, which lists what is nearby."""

    path: str
    rule: str
    dag_id: str
    task_id: str
    message: str
    excerpt: str
    dag_file: str

    @classmethod
    def of(cls, found: Finding) -> "_Entry":
        about = (found.dag_id or "", found.task_id or "")
        dag_file = found.dag_file or found.path
        return cls(found.path, found.rule, *about, found.message, found.excerpt.strip(), dag_file)

    @property
    def fingerprint(self) -> str:
        about = (self.dag_id or None, self.task_id or None, self.message)
        return fingerprint(
            Finding(
                self.rule, Severity.ERROR, self.path, 0, *about, "", self.excerpt, self.dag_file
            )
        )


@dataclass(frozen=True)
class _Document:
    findings: list[_Entry]


class Baseline:
    """The project's known findings. Each entry excuses one finding, and only its like."""

    def __init__(self, coverage: Coverage) -> None:
        self._coverage = coverage
        self._file = coverage.config.root / FILE_NAME
        self._entries = self._read() if self._file.exists() else []
        self._unclaimed: defaultdict[str, deque[int]] = defaultdict(deque)
        for index, entry in enumerate(self._entries):
            self._unclaimed[entry.fingerprint].append(index)

    def claim(self, finding: Finding) -> bool:
        """Tell whether a finding is known, and use up its entry."""
        if not (self._entries and (indexes := self._unclaimed[fingerprint(finding)])):
            return False
        indexes.popleft()
        return True

    def faults(self) -> Iterator[Finding]:
        """Report the entries that no finding claimed."""
        if not (stale := self._stale()):
            return
        text = self._file.read_bytes().splitlines()
        lines = dict(enumerate(n for n, line in enumerate(text, start=1) if b'"path":' in line))
        fix = f"Run `{self._coverage.command('check', '--tidy')}` to remove the entry."
        for index in sorted(stale):
            entry = self._entries[index]
            yield Finding(
                STALE_BASELINE_ENTRY,
                Severity.ERROR,
                FILE_NAME,
                lines.get(index, 1),
                entry.dag_id or None,
                entry.task_id or None,
                f"The baseline lists a {entry.rule} finding in {entry.path} that is gone.",
                fix,
            )

    def rewrite(self, new: Iterable[Finding]) -> int:
        """Save the baseline with new findings, less its stale entries. Return how many went."""
        stale = self._stale()
        entries = [entry for index, entry in enumerate(self._entries) if index not in stale]
        entries += map(_Entry.of, new)
        if entries != self._entries:
            stored.save(self._file, _Document(sorted(entries)))
        return len(stale)

    def _stale(self) -> set[int]:
        coverage = self._coverage
        return {
            index
            for indexes in self._unclaimed.values()
            for index in indexes
            if coverage.includes((entry := self._entries[index]).dag_file)
            and coverage.rules_out(entry.rule, entry.path)
        }

    def _read(self) -> list[_Entry]:
        try:
            return stored.load(self._file, _Document).findings
        except stored.DamagedFileError as error:
            raise UsageError(
                f"{self._file} is not a readable baseline: {error}. Restore it from version "
                "control, or delete it and run `dag-gate check --update-baseline`."
            ) from error
