"""Findings as GitHub Actions annotations, and as a job summary."""

from dag_gate.model.findings import Finding
from dag_gate.model.verdicts import Verdict
from dag_gate.reports.escapes import markdown, printable
from dag_gate.reports.wording import counted, explanation, subject, tally, title

_DATA_ESCAPES = {"%": "%25", "\r": "%0D", "\n": "%0A"}
_DATA = str.maketrans(_DATA_ESCAPES)
_PROPERTY = str.maketrans(_DATA_ESCAPES | {":": "%3A", ",": "%2C"})
# GitHub drops a step's whole summary if it passes 1 MiB, and the step may write more than ours.
_SUMMARY_BYTES = 500_000


def render(verdict: Verdict) -> str:
    """Return a workflow command per finding. GitHub marks ten per severity and logs them all."""
    return "\n".join([*map(_annotation, verdict.worst_first()), tally(verdict)])


def job_summary(verdict: Verdict) -> str:
    """Return the Markdown to append to the file that `GITHUB_STEP_SUMMARY` names."""
    lines = ["### dag-gate", "", tally(verdict), ""]
    if verdict.findings:
        lines += ["| Severity | Rule | Where | Task | What happens |", "|---|---|---|---|---|"]
    size = 0
    for shown, finding in enumerate(verdict.worst_first()):
        row = _row(finding)
        size += len(row.encode())
        if size > _SUMMARY_BYTES:
            lines += ["", f"The log has {counted(len(verdict.findings) - shown, 'more finding')}."]
            break
        lines.append(row)
    return "\n".join(lines) + "\n\n"


def _annotation(finding: Finding) -> str:
    properties = {"file": finding.path, "line": str(finding.line), "title": title(finding)}
    listed = ",".join(f"{name}={_escape(text, _PROPERTY)}" for name, text in properties.items())
    # The log shows a command's message and none of its properties.
    message = f"{finding.path}:{finding.line}: {explanation(finding)}"
    return f"::{finding.severity} {listed}::{_escape(message, _DATA)}"


def _escape(text: str, table: dict[int, str]) -> str:
    return printable(text, keep="\r\n").translate(table)


def _row(finding: Finding) -> str:
    place = f"{finding.path}:{finding.line}"
    cells = (finding.severity, finding.rule, place, subject(finding), explanation(finding))
    return f"| {' | '.join(map(markdown, cells))} |"
