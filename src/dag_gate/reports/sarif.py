"""Findings as SARIF 2.1.0, with the properties that GitHub's code scanning requires."""

import json
import os
import re
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

from dag_gate.model.findings import Finding
from dag_gate.model.manuals import Manual
from dag_gate.model.verdicts import Verdict, fingerprint
from dag_gate.reports.escapes import printable
from dag_gate.reports.wording import explanation, subject

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_LONGEST_TEXT = 1024
_LINK = re.compile(r"\[([^\[\]]*)\](?=\()")


def render(verdict: Verdict, manuals: Mapping[str, Manual]) -> str:
    """Return a log with one run, which describes the rules that have a result."""
    names = sorted({finding.rule for finding in verdict.findings})
    rules = [_rule(manuals[name]) for name in names]
    run = {
        "tool": {"driver": {"name": "dag-gate", "version": version("dag-gate"), "rules": rules}},
        "results": [_result(finding, names.index(finding.rule)) for finding in verdict.findings],
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2)


def _rule(manual: Manual) -> dict[str, Any]:
    return {
        "id": manual.name,
        "shortDescription": {"text": _literal(manual.summary or manual.name)[:_LONGEST_TEXT]},
        "fullDescription": {"text": _literal(manual.prose or manual.name)[:_LONGEST_TEXT]},
        "help": {"text": _literal(f"{manual.prose} See `dag-gate rules {manual.name}`.".strip())},
        "defaultConfiguration": {"level": manual.severity},
    }


def _result(finding: Finding, rule_index: int) -> dict[str, Any]:
    region = {"startLine": max(finding.line, 1)}
    place = {"artifactLocation": _artifact(finding.path), "region": region}
    location: dict[str, Any] = {"physicalLocation": place}
    if about := subject(finding):
        location["logicalLocations"] = [{"fullyQualifiedName": printable(about)}]
    return {
        "ruleId": finding.rule,
        "ruleIndex": rule_index,
        "level": finding.severity,
        "message": {"text": _literal(explanation(finding))},
        "locations": [location],
        "partialFingerprints": {"dagGate/v1": fingerprint(finding)},
    }


def _artifact(path: str) -> dict[str, str]:
    if Path(path).is_absolute():
        return {"uri": Path(path).as_uri()}
    return {"uri": quote(os.fsencode(path)), "uriBaseId": "%SRCROOT%"}


def _literal(text: str) -> str:
    """Escape what SARIF would read as a placeholder, `{0}`, or as a link, `[a](b)`."""
    unlinked = _LINK.sub(r"\\[\1\\]", printable(text, keep="\n"))
    return unlinked.replace("{", "{{").replace("}", "}}")
