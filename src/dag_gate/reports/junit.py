"""Findings as JUnit XML, with one test case per DAG file."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from dag_gate.model.findings import Finding
from dag_gate.model.verdicts import Verdict
from dag_gate.reports.escapes import printable
from dag_gate.reports.text import describe


def render(verdict: Verdict) -> str:
    """Return one suite. Warnings that do not fail the gate are a passing case's output."""
    cases = [_case(path, findings, verdict) for path, findings in verdict.by_file().items()]
    totals = {
        "name": "dag-gate",
        "tests": str(len(cases)),
        "failures": str(sum(case.find("failure") is not None for case in cases)),
        "errors": "0",
        "time": f"{verdict.seconds:.3f}",
    }
    suites = Element("testsuites", totals)
    SubElement(suites, "testsuite", totals, skipped="0").extend(cases)
    indent(suites)
    # In ASCII, with character references, so that it reads the same whatever the locale.
    return tostring(suites, xml_declaration=True).decode()


def _case(path: str, findings: list[Finding], verdict: Verdict) -> Element:
    name = printable(path)
    case = Element("testcase", classname="dag-gate", name=name, file=name, time="0")
    details = "\n\n".join(map(describe, findings))
    if failing := [finding for finding in findings if verdict.fails_on(finding)]:
        message = printable("; ".join(f"{found.rule}: {found.message}" for found in failing))
        SubElement(case, "failure", message=message, type=failing[0].rule).text = details
    elif findings:
        SubElement(case, "system-out").text = details
    return case
