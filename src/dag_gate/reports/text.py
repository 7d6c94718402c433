"""Findings for people to read."""

import re

from dag_gate.model.findings import Finding, Severity
from dag_gate.model.verdicts import Verdict
from dag_gate.reports.escapes import printable
from dag_gate.reports.terminal import Style, paint
from dag_gate.reports.wording import explanation, tally, title

_LONGEST_EXCERPT = 200
_STYLES = {Severity.ERROR: Style.RED, Severity.WARNING: Style.YELLOW}
# GitHub's runner obeys a log line that starts with "::", and Azure's or GitHub's one with "##[".
_LOG_COMMAND = re.compile(r"^( *:)(?=:)|(#)(?=#(?:vso)?\[)", re.MULTILINE)


def render(verdict: Verdict, colour: bool = False) -> str:
    """Return every finding, then a line with the counts and the time."""
    last_line = paint(tally(verdict), Style.GREEN if verdict.passed else Style.RED, colour)
    return "\n\n".join([*(describe(finding, colour) for finding in verdict.findings), last_line])


def describe(finding: Finding, colour: bool = False) -> str:
    """Return one finding with its source line."""
    place = paint(f"{printable(finding.path)}:{finding.line}:", Style.BOLD, colour)
    severity = paint(finding.severity, _STYLES[finding.severity], colour)
    margin = " " * (len(str(finding.line)) + 1)
    lines = [f"{place} {severity} {printable(title(finding))}"]
    if excerpt := finding.excerpt.rstrip().expandtabs(4):
        if len(excerpt) > _LONGEST_EXCERPT:
            excerpt = f"{excerpt[:_LONGEST_EXCERPT]}..."
        gutter = paint(f"{margin}|", Style.DIM, colour)
        number = paint(f"{finding.line} |", Style.DIM, colour)
        lines += [gutter, f"{number} {printable(excerpt)}", gutter]
    lines += [margin + printable(line) for line in explanation(finding).split("\n")]
    return _LOG_COMMAND.sub(r"\g<0>\\", "\n".join(lines))
