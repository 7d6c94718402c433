"""Apply inline waivers to a check's findings."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from dag_gate.gate.comments import Waiver, find_waivers, rewrite_waivers
from dag_gate.gate.coverage import Coverage
from dag_gate.gate.manuals import INVALID_WAIVER, STALE_WAIVER
from dag_gate.model.findings import Finding, Severity
from dag_gate.spelling import did_you_mean
from dag_gate.stored import replace_file

_LARGEST_SOURCE = 10 * 2**20
"""A larger file that a DAG reads is data, and is not searched for waivers."""


class Waivers:
    """The waivers in the checked DAG files, and in their helper modules and templates."""

    def __init__(self, coverage: Coverage) -> None:
        self._coverage = coverage
        self._root = coverage.config.root
        self._used: set[tuple[str, Waiver, str]] = set()
        self._unwaived: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
        self._by_path: dict[str, list[Waiver]] = {}
        paths = {path for file in coverage.result.files for path in (file.path, *file.sources)}
        for path in sorted(paths.union(finding.path for finding in coverage.result.findings)):
            with suppress(OSError):  # A folder, or a member of a zip file.
                file = self._root / path
                if not 0 < file.stat().st_size <= _LARGEST_SOURCE:
                    continue
                if waivers := find_waivers(file.read_bytes(), is_python=path.endswith(".py")):
                    self._by_path[path] = waivers

    def claim(self, finding: Finding) -> bool:
        """Tell whether a finding is waived, and count the waivers that cover it as used."""
        claims = {
            (finding.path, waiver, finding.rule)
            for waiver in self._by_path.get(finding.path, ())
            if waiver.has_reason and finding.rule in waiver.rules and finding.line in waiver.covers
        }
        self._used |= claims
        if not claims:
            self._unwaived[finding.path, finding.rule].append(finding.line)
        return bool(claims)

    def faults(self) -> Iterator[Finding]:
        """Report the waivers that are ill-formed, or that no finding claimed."""
        for path, waivers in self._by_path.items():
            for waiver in waivers:
                if not (waiver.rules and waiver.has_reason):
                    lack = "gives no reason" if waiver.rules else "names no rule"
                    rules = ", ".join(waiver.rules) or "rule-name"
                    fix = f"Write `dag-gate: ignore[{rules}] why this is right here`."
                    message = f"This waiver {lack}, so it waives nothing."
                    yield self._fault(INVALID_WAIVER, path, waiver, message, fix)
                for rule in self._stale_rules(path, waiver):
                    message, fix = self._explain_stale(rule, path, waiver)
                    yield self._fault(STALE_WAIVER, path, waiver, message, fix)

    def tidy(self) -> int:
        """Take the unclaimed rules out of the comments, and return how many there were."""
        removed = 0
        for path, waivers in self._by_path.items():
            kept: dict[Waiver, list[str]] = {}
            for waiver in waivers:
                if stale := self._stale_rules(path, waiver):
                    kept[waiver] = [rule for rule in waiver.rules if rule not in stale]
                    removed += len(stale)
            if kept:
                file = self._root / path
                replace_file(file, rewrite_waivers(file.read_bytes(), kept))
        return removed

    def _stale_rules(self, path: str, waiver: Waiver) -> list[str]:
        return [
            rule
            for rule in waiver.rules
            if waiver.has_reason
            and (path, waiver, rule) not in self._used
            and self._coverage.rules_out(rule, path)
        ]

    def _explain_stale(self, rule: str, path: str, waiver: Waiver) -> tuple[str, str]:
        known = self._coverage.result.rules
        fix = f"Run `{self._coverage.command('check', '--tidy')}` to remove the waiver."
        if lines := self._unwaived.get((path, rule)):
            nearest = min(lines, key=lambda line: abs(line - waiver.line))
            fix += f" If it is meant for the finding on line {nearest}, move it there instead."
        if rule in known:
            return f"This waiver matches no {rule} finding, and would hide the next one.", fix
        return f"There is no rule {rule!r}.", f"{did_you_mean(rule, known)} {fix}".strip()

    def _fault(self, rule: str, path: str, waiver: Waiver, message: str, fix: str) -> Finding:
        from dag_gate.secrets import excerpt  # slow to import, and rarely needed

        source = excerpt(str(self._root / path), waiver.line)
        return Finding(rule, Severity.ERROR, path, waiver.line, None, None, message, fix, source)
