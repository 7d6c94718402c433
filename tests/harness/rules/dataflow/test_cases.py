from functools import cache

from dag_gate.config import load_config
from dag_gate.rules.catalog import load_rules


@cache
def family():
    rules = load_rules(load_config()).values()
    return {it.name for it in rules if it.check.__module__.startswith("dag_gate.rules.dataflow.")}


def test_only_the_marked_lines_are_reported(case, checked_cases):
    path = f"dags/{case.name}.py"
    findings = [finding for finding in checked_cases.findings if finding.path == path]

    assert [file.loaded for file in checked_cases.files if file.path == path] == [True], findings[
        0
    ].message
    assert [(it.line, it.rule) for it in findings if it.rule in family()] == case.expected


def test_every_rule_has_a_case(checked_cases):
    assert family() <= {finding.rule for finding in checked_cases.findings}
