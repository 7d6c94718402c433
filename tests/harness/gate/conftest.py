"""A project on disk, and the command line run in it on the session's warm checker."""

import json
import textwrap
from dataclasses import dataclass

import pytest

from dag_gate.cli import main

HEAD = """\
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

with DAG({dag_id!r}, schedule=None):
    extract = BashOperator(task_id="extract", bash_command="true")
    load = BashOperator(task_id="load", bash_command="true")
    extract >> load
"""


@dataclass
class Outcome:
    code: int
    out: str
    err: str


class Project:
    def __init__(self, root, capsys):
        self.root = root
        self._capsys = capsys

    def write(self, name, text):
        file = self.root / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(textwrap.dedent(text))
        return file

    def dag(self, dag_id, *lines, file=None):
        """Write a correct DAG of seven lines, then these further lines of its body."""
        source = HEAD.format(dag_id=dag_id) + "".join(f"    {line}\n" for line in lines)
        return self.write(f"dags/{file or dag_id}.py", source)

    @staticmethod
    def defect(task_id, name="nope"):
        """Return a line that gives a template-undefined-variable finding."""
        return f'BashOperator(task_id="{task_id}", bash_command="echo {{{{ {name} }}}}")'

    def edit(self, name, old, new):
        file = self.root / name
        assert old in file.read_text()
        file.write_text(file.read_text().replace(old, new))

    def run(self, *arguments):
        code = main(arguments)
        return Outcome(code, *self._capsys.readouterr())

    def findings(self, *arguments):
        """Run a command, and return each finding's rule, path and line."""
        outcome = self.run(*arguments, "--format", "json")
        assert outcome.code in (0, 1), outcome.err
        findings = json.loads(outcome.out)["findings"]
        assert outcome.code == any(found["severity"] == "error" for found in findings)
        return [(found["rule"], found["path"], found["line"]) for found in findings]


@pytest.fixture
def project(tmp_path, monkeypatch, capsys, checker):
    for module in ("cli.reporting", "cli.graph", "pytest_plugin.check_items", "checking"):
        monkeypatch.setattr(f"dag_gate.{module}.check", checker.check)
    for name in ("GITHUB_STEP_SUMMARY", "FORCE_COLOR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(tmp_path)
    return Project(tmp_path, capsys)
