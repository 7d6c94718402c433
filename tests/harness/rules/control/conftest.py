"""Cases are DAG files in which `# !` marks each line that a rule must report."""

import textwrap

import pytest

PRELUDE = """\
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.providers.standard.operators.python import *
from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
from airflow.providers.standard.sensors.external_task import *
from airflow.providers.standard.sensors.filesystem import FileSensor
from airflow.providers.standard.sensors.time_delta import TimeDeltaSensor
from airflow.sdk import *
from airflow.sdk.exceptions import AirflowSkipException
import functools, pendulum, sys
from datetime import datetime, timedelta

def step(task_id, trigger_rule="all_success", **settings):
    return BashOperator(task_id=task_id, bash_command="true", trigger_rule=trigger_rule, **settings)

def wait(external_dag_id, task_id="wait", **settings):
    return ExternalTaskSensor(task_id=task_id, external_dag_id=external_dag_id, **settings)

def start(trigger_dag_id, task_id="start", **settings):
    return TriggerDagRunOperator(task_id=task_id, trigger_dag_id=trigger_dag_id, **settings)
"""


@pytest.fixture
def assert_marked(check_files):
    """Assert that a rule reports the marked lines and no others, and return its findings."""

    def check(rule, source, others=None, may_fail=False):
        files = {"dag.py": PRELUDE + textwrap.dedent(source)}
        files |= {name: textwrap.dedent(text) for name, text in (others or {}).items()}
        findings = check_files(files, [rule], rule=None if may_fail else rule)
        findings = [finding for finding in findings if finding.rule == rule]
        lines = {
            (f"dags/{name}", number): line
            for name, text in files.items()
            for number, line in enumerate(text.splitlines(), 1)
        }
        reported = sorted((finding.line, lines[finding.path, finding.line]) for finding in findings)
        assert reported == sorted((at[1], line) for at, line in lines.items() if "# !" in line)
        return findings

    return check
