"""Decide which of a check's findings stand."""

from collections.abc import Iterable

from dag_gate.errors import DagGateError
from dag_gate.gate.baseline import Baseline
from dag_gate.gate.coverage import Coverage
from dag_gate.gate.waivers import Waivers
from dag_gate.model.findings import Finding, Severity
from dag_gate.model.verdicts import Verdict


class Judgement:
    """A check's findings, sorted into the waived, the known and the new."""

    def __init__(self, coverage: Coverage) -> None:
        self._result = coverage.result
        self._without_graph = {
            file.path for file in coverage.result.files if not (file.loaded and file.dag_ids)
        }
        self._waivers = Waivers(coverage)
        self._baseline = Baseline(coverage)
        self._waived = self._baselined = 0
        self._new: list[Finding] = []
        for finding in self._result.findings:
            if self._waivers.claim(finding):
                self._waived += 1
            elif self._baseline.claim(finding):
                self._baselined += 1
            else:
                self._new.append(finding)
        has_error = any(finding.severity is Severity.ERROR for finding in self._new)
        if not has_error and not any(file.dag_ids for file in coverage.all_files):
            raise DagGateError(
                "No DAG loaded, so nothing was checked. Waivers and the baseline cannot excuse "
                "that: fix the findings that they hold, starting with the import errors."
            )

    def verdict(self, *, strict: bool = False, also: Iterable[Finding] = ()) -> Verdict:
        """Return the new findings, the faults of waivers and baseline, and those in `also`."""
        findings = [*self._new, *self._waivers.faults(), *self._baseline.faults(), *also]
        findings.sort(key=lambda finding: (finding.path, finding.line))
        return Verdict(self._result.files, tuple(findings), strict, self._waived, self._baselined)

    def obstacles(self) -> list[Finding]:
        """Return the new findings that leave a DAG without a graph to compare."""
        return [
            finding
            for finding in self._new
            if finding.rule == "duplicate-dag-id"
            or (finding.dag_file or finding.path) in self._without_graph
        ]

    def tidy(self) -> tuple[int, int]:
        """Remove stale waivers and stale baseline entries, and return how many of each."""
        return self._waivers.tidy(), self._baseline.rewrite(new=())

    def update_baseline(self) -> tuple[int, int]:
        """Make the baseline list today's findings. Return how many entries came and went."""
        return len(self._new), self._baseline.rewrite(self._new)
