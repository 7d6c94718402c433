"""Checks the case files beside it.

A file in `cases/` holds the bodies of many small DAGs, each under a `# --- title` line. A line
that must be reported ends in `# wrong: RULE`; every other line must be left alone.
"""

import re
import textwrap
from dataclasses import dataclass, replace
from pathlib import Path

import pytest

from dag_gate.config import load_config
from dag_gate.rules.catalog import load_rules

CASES = Path(__file__).parent / "cases"
HEADER = """\
import functools, json, os
from pathlib import Path
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.providers.standard.operators.python import *
from airflow.providers.standard.sensors.python import PythonSensor
from airflow.sdk import DAG, BaseOperator, BaseSensorOperator, PokeReturnValue, TaskGroup, Variable
from airflow.sdk import get_current_context, task, task_group
with DAG("{name}", schedule=None) as dag:
"""


@dataclass(frozen=True)
class Case:
    name: str
    source: str

    @property
    def expected(self):
        lines = enumerate(self.source.splitlines(), 1)
        return [
            (number, it[1]) for number, line in lines if (it := re.search("# wrong: (.+)", line))
        ]


def read_cases():
    for file in sorted(CASES.glob("*.txt")):
        _, *parts = re.split(r"^# --- (.+)\n", file.read_text(), flags=re.MULTILINE)
        for title, body in zip(parts[::2], parts[1::2], strict=True):
            name = re.sub(r"\W+", "_", f"{file.stem} {title}")
            yield Case(name, HEADER.format(name=name) + textwrap.indent(body, "    "))


@pytest.fixture(scope="module")
def checked_cases(checker, tmp_path_factory):
    """One check of all the cases, which is far quicker than one for each."""
    root = tmp_path_factory.mktemp("cases")
    (root / "dags").mkdir()
    for case in read_cases():
        (root / "dags" / f"{case.name}.py").write_text(case.source)
    config = load_config(root)
    rules = load_rules(config).values()
    others = [it.name for it in rules if ".dataflow." not in it.check.__module__]
    others.remove("import-error")
    return checker.check(replace(config, ignore=tuple(others)), use_cache=False)


@pytest.mark.parametrize("case", list(read_cases()), ids=lambda case: case.name)
def test_only_the_marked_lines_are_reported(case, checked_cases):
    findings = [it for it in checked_cases.findings if it.path == f"dags/{case.name}.py"]

    assert [(it.line, it.rule) for it in findings] == case.expected, findings


def test_every_case_loads_and_every_rule_has_a_case(checked_cases):
    assert [file.loaded for file in checked_cases.files] == [True] * len(list(read_cases()))
    assert {it.rule for it in checked_cases.findings} == {*checked_cases.rules} - {"import-error"}
