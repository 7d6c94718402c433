"""The phrases that every report shares."""

from collections import Counter

from dag_gate.model.findings import Finding, Severity
from dag_gate.model.verdicts import Verdict


def counted(number: int, noun: str) -> str:
    """Return "1 file" or "1,200 files"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def subject(finding: Finding) -> str:
    """Return "dag.task", "dag", or nothing for a finding about a whole file."""
    return ".".join(filter(None, (finding.dag_id, finding.task_id)))


def title(finding: Finding) -> str:
    """Return the rule, with the DAG and task where there are any."""
    about = subject(finding)
    return f"{finding.rule} ({about})" if about else finding.rule


def explanation(finding: Finding) -> str:
    """Return what will happen and, on a line of its own, the fix."""
    return f"{finding.message}\nFix: {finding.fix}" if finding.fix else finding.message


def tally(verdict: Verdict) -> str:
    """Return the line that ends a report: the counts and the time."""
    severities = Counter(finding.severity for finding in verdict.findings)
    found = [counted(severities[level], level) for level in Severity if severities[level]]
    set_aside = {"waived": verdict.waived, "in the baseline": verdict.baselined}
    outcome = found or ["no findings"]
    outcome += [f"{number:,} {where}" for where, number in set_aside.items() if number]
    return (
        f"{'Passed' if verdict.passed else 'Failed'}: {', '.join(outcome)}. "
        f"Checked {counted(verdict.dags, 'DAG')} with {counted(verdict.tasks, 'task')} "
        f"in {counted(len(verdict.files), 'file')} in {verdict.seconds:.2f} s."
    )
