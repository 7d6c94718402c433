"""Findings for scripts to read."""

import json

from dag_gate.model.verdicts import Verdict

_FIELDS = ("rule", "severity", "path", "line", "dag_id", "task_id", "message", "fix")


def render(verdict: Verdict) -> str:
    """Return one JSON object with the counts and the findings."""
    findings = [{name: getattr(found, name) for name in _FIELDS} for found in verdict.findings]
    report = {"dags": verdict.dags, "tasks": verdict.tasks, "findings": findings}
    return json.dumps(report, indent=2)
