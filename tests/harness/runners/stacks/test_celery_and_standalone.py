"""The sales DAG on Celery and on standalone. tests/e2e has it on Compose with LocalExecutor."""

import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest
from sales_cases import SAMPLE, check_dag_run, every_case, query, run_sales

from dag_gate.config import load_config
from dag_gate.runners import open_runner
from dag_gate.runners.compose import engine_problem
from dag_gate.runners.harness import Harness

pytestmark = pytest.mark.stack
CONFIG = replace(
    load_config(SAMPLE), airflow={"scheduler": {"task_instance_heartbeat_timeout": 10}}
)


@pytest.fixture(scope="module")
def dag_runner(request):
    if request.param == "celery" and (problem := engine_problem()):
        pytest.skip(problem)
    with open_runner(request.param, CONFIG) as runner:
        yield runner


@pytest.fixture
def run_dag(dag_runner):
    return Harness(CONFIG, dag_runner.name, lambda: dag_runner).run_dag


@every_case
@pytest.mark.parametrize("dag_runner", ["standalone", "celery"], indirect=True)
def test_case(case, run_dag, workspace, expect_table):
    check_dag_run(case, run_dag, workspace, expect_table)


@pytest.mark.parametrize("dag_runner", ["celery"], indirect=True)
def test_a_worker_killed_in_the_middle_of_the_load(run_dag, dag_runner, workspace):
    database = workspace / "sales.db"
    logs = dag_runner.stack.lease.folder / "logs"

    def is_loading():
        tries = logs.glob("*/*/task_id=load_sales/**/*.log")
        return any(f"Loading to SQLite: {database}" in log.read_text() for log in tries)

    with ThreadPoolExecutor() as background, closing(sqlite3.connect(database)) as blocker:
        blocker.execute("BEGIN IMMEDIATE")  # holds the load up halfway
        running = background.submit(run_sales, run_dag, workspace, SAMPLE)
        while not is_loading() and not running.done():
            time.sleep(0.1)
        address = "dags/sales_etl/dagRuns/~/taskInstances"
        (load,) = dag_runner.api.collect(address, "task_instances", state="running")
        dag_runner.stack.kill(load["hostname"])
        blocker.rollback()
        run = running.result()

    assert (load["task_id"], load["try_number"]) == ("load_sales", 1)
    assert run.state == "success"
    assert run["load_sales"].tries == 2
    assert query(database, "SELECT * FROM sales") == [
        ("Halal Laptop", 999.99, 2, 1999.98),
        ("Halal Mouse", 24.99, 10, 249.9),
        ("Halal Keyboard", 49.99, 5, 249.95),
    ]
