"""Decide which of a check's findings stand."""

from collections.abc import Iterable

from dag_gate.checking.scope import shown_path
from dag_gate.gate.baseline import Baseline
from dag_gate.gate.coverage import Coverage
from dag_gate.gate.manuals import NO_DAGS
from dag_gate.gate.waivers import Waivers
from dag_gate.model.findings import Finding, Severity
from dag_gate.model.verdicts import Verdict

_LOSE_A_DAG = {"dag-file-skipped", "dag-never-registered", "duplicate-dag-id"}


class Judgement:
    """A check's findings, sorted into the waived, the known and the new."""

    def __init__(self, coverage: Coverage) -> None:
        self._coverage = coverage
        self._files = coverage.result.files
        self._waivers = Waivers(coverage)
        self._baseline = Baseline(coverage)
        self._waived = self._baselined = 0
        self._new: list[Finding] = []
        for finding in coverage.result.findings:
            if self._waivers.claim(finding):
                self._waived += 1
            elif self._baseline.claim(finding):
                self._baselined += 1
            else:
                self._new.append(finding)

    def verdict(self, *, strict: bool = False, also: Iterable[Finding] = ()) -> Verdict:
        """Return the new findings, the faults of waivers and baseline, and those in `also`."""
        findings = self._or_no_dags(self._new)
        findings += [*self._waivers.faults(), *self._baseline.faults(), *also]
        findings.sort(key=lambda finding: (finding.path, finding.line))
        return Verdict(self._files, tuple(findings), strict, self._waived, self._baselined)

    def obstacles(self) -> list[Finding]:
        """Return the new findings that leave a file or a DAG without a graph to compare."""
        broken = set(self._coverage.broken)
        return self._or_no_dags(
            finding
            for finding in self._new
            if finding.rule in _LOSE_A_DAG or (finding.dag_file or finding.path) in broken
        )

    def tidy(self) -> tuple[int, int]:
        """Remove stale waivers and stale baseline entries, and return how many of each."""
        return self._waivers.tidy(), self._baseline.rewrite(new=())

    def update_baseline(self) -> tuple[int, int]:
        """Make the baseline list today's findings. Return how many entries came and went."""
        return len(self._new), self._baseline.rewrite(self._new)

    def _or_no_dags(self, findings: Iterable[Finding]) -> list[Finding]:
        """Add an error if no DAG was checked, and no other error says why."""
        findings = list(findings)
        has_error = any(finding.severity is Severity.ERROR for finding in findings)
        if has_error or any(file.dag_ids for file in self._files):
            return findings
        path = shown_path(str(self._coverage.asked[0]), self._coverage.config.root)
        message = "No DAG was found here, so nothing was checked."
        fix = "Name a DAG file or folder, and see that .airflowignore does not hide it."
        if self._waived or self._baselined:
            fix = "Fix the waived or baselined findings that keep the DAGs from loading."
        return [*findings, Finding(NO_DAGS, Severity.ERROR, path, 1, None, None, message, fix)]
