"""Runs the case files beside it.

A file in `cases/` holds the bodies of many small DAGs, each under a `# --- title` line. A line
that must be reported ends in `# wrong: RULE`; every other line must be left alone.
"""

import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pytest

from dag_gate.config import load_config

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


def pytest_generate_tests(metafunc):
    if "case" in metafunc.fixturenames:
        metafunc.parametrize("case", list(read_cases()), ids=lambda case: case.name)


@pytest.fixture(scope="session")
def checked_cases(checker, tmp_path_factory):
    """One check of all the cases, which is far quicker than one for each."""
    root = tmp_path_factory.mktemp("cases")
    (root / "dags").mkdir()
    for case in read_cases():
        (root / "dags" / f"{case.name}.py").write_text(case.source)
    return checker.check(load_config(root))
