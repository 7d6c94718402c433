import re
from textwrap import dedent

import pytest

from dag_gate.config import load_config
from dag_gate.rules.catalog import load_rules

IMPORTS = """\
import pendulum
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator as Sql
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.python import PythonOperator
from airflow.sdk import DAG, Asset, BaseOperator, Param, dag, literal, task, task_group
"""
FAMILIES = ("dag_gate.rules.templates", "dag_gate.rules.secrets")


@pytest.fixture(scope="module")
def our_rules():
    rules = load_rules(load_config())
    return {name for name, rule in rules.items() if rule.check.__module__.startswith(FAMILIES)}


@pytest.fixture
def expect_marks(check_files, our_rules):
    """Check files in which `expect: RULE` marks every line that must have a finding."""

    def expect(source, files=None):
        files = {name: dedent(text) for name, text in (files or {}).items()}
        files["dag.py"] = IMPORTS + dedent(source)
        findings = check_files(files)
        assert [it.message for it in findings if it.rule == "import-error"] == []
        ours = [it for it in findings if it.rule in our_rules]
        marks = [
            (name.rpartition("/")[2], number, rule)
            for name, text in files.items()
            for number, line in enumerate(text.split("\n"), start=1)
            for rule in re.findall(r"expect: ([a-z-]+)", line)
        ]
        found = [(it.path.rpartition("/")[2], it.line, it.rule) for it in ours]
        assert sorted(found) == sorted(marks), set(found) ^ set(marks)
        return ours

    return expect


@pytest.fixture
def expect_templates(expect_marks):
    """Check one command for each template; each is paired with its rule, or with None."""

    def expect(templates, dag='schedule="@daily"', before=""):
        tasks = (
            f"    BashOperator(task_id='t{number}', bash_command={template!r})"
            + (f"  # expect: {rule}" if rule else "")
            for number, (template, rule) in enumerate(templates.items())
        )
        return expect_marks(f"{dedent(before)}\nwith DAG('d', {dag}):\n" + "\n".join(tasks))

    return expect
