"""Collecting a sample file before the forks.

Airflow and the probes import, compile and cache much on first use. Done here, no child repeats it.
"""

import sys
import tempfile
from pathlib import Path

from dag_gate.collect.discovery import Job
from dag_gate.collect.importing import Importer

_SAMPLE = """
# A link, like https://example.com/key, starts the search for secrets.
import datetime

from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.providers.standard.operators.python import PythonOperator
from airflow.sdk import DAG, TaskGroup, dag, task

DEFAULTS = {"retries": 1, "retry_delay": datetime.timedelta(minutes=1)}
START = datetime.datetime(2025, 1, 1)


def report(ti, name, **context):
    import json

    rows = {"day": context["ds"], "lines": ti.xcom_pull(task_ids="start").split()}
    try:
        for line in rows["lines"]:
            if not line:
                raise ValueError("%s is empty" % name)
    except KeyError as error:
        print(error)
    ti.xcom_push(key="rows", value=json.dumps(rows))


with DAG("dag-gate-sample-1", schedule="0 1 * * *", start_date=START, default_args=DEFAULTS):
    start = BashOperator(task_id="start", bash_command="echo {{ ds }} {{ ti.xcom_pull('a') }}")
    with TaskGroup("group") as group:
        PythonOperator(task_id="report", python_callable=report, op_kwargs={"name": "sample"})
    BashOperator.partial(task_id="each").expand(bash_command=["true", "false"]) >> group
    start >> group >> EmptyOperator(task_id="end")


@dag("dag-gate-sample-2", schedule="@daily", start_date=START, tags=["sample"])
def sample():
    @task
    def numbers(count: int) -> list[int]:
        return list(range(count))

    @task
    def show(number):
        print(f"{number}")

    show.expand(number=numbers.override(task_id="three")(3))
    show([numbers(count) for count in range(2)])


sample()
"""
_ROUNDS = 3


def rehearse(importer: Importer) -> None:
    """Collect the sample a few times, which also lets Python specialize the bytecode."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "sample.py")
        file.write_text(_SAMPLE)
        for _ in range(_ROUNDS):
            importer.expect([folder])
            importer.collect(Job(str(file), folder), lambda: None)
    sys.path.remove(folder)
