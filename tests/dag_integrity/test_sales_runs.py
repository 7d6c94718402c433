"""The sales DAG, run by Airflow in this process."""

import json
import shutil
import sqlite3

import pytest
from sales_cases import FIXTURES, SAMPLE, check_dag_run, every_case, query, run_sales

from sales_pipeline import staging


@every_case
def test_case(case, run_dag, workspace, expect_table):
    check_dag_run(case, run_dag, workspace, expect_table)


@pytest.mark.parametrize("name", ["empty", "invalid", "all-rejected"])
def test_a_file_without_sales_keeps_the_last_load(name, run_dag, workspace):
    run_sales(run_dag, workspace, SAMPLE)
    before = (workspace / "sales.db").read_bytes()

    run_sales(run_dag, workspace, FIXTURES / f"{name}.csv")

    assert (workspace / "sales.db").read_bytes() == before


def test_the_sample_is_the_default_source(run_dag, workspace):
    run = run_dag("sales_etl", conf={"database": str(workspace / "sales.db")})

    assert f"Extracting CSV: {SAMPLE}" in run["extract_sales"].log
    assert "Total sales: $2499.83" in run["transform_sales"].log


def test_no_row_passes_through_xcom(run_dag, workspace):
    run = run_sales(run_dag, workspace, SAMPLE)

    xcoms = json.dumps([dict(task.xcoms) for task in run.tasks])
    assert run.state == "success"
    assert "Laptop" not in xcoms
    assert "Headphones" not in xcoms


@pytest.mark.dag_gate(on="in-process")
def test_a_storage_fault_is_retried(run_dag, workspace, monkeypatch):
    run_sales(run_dag, workspace, FIXTURES / "negative.csv")
    faults, connect = [sqlite3.OperationalError("disk I/O error")], sqlite3.connect

    def fail_once(path, *arguments, **options):
        if faults and str(path).endswith("sales.db"):
            raise faults.pop()
        return connect(path, *arguments, **options)

    monkeypatch.setattr(sqlite3, "connect", fail_once)

    run = run_sales(run_dag, workspace, SAMPLE)

    assert (run.state, run["load_sales"].tries) == ("success", 2)
    assert query(workspace / "sales.db", "SELECT count(*) FROM sales") == [(3,)]


@pytest.mark.dag_gate(on="in-process")
def test_a_task_runs_alone_until_its_input_is_gone(run_dag, run_task, workspace):
    run = run_sales(run_dag, workspace, SAMPLE)
    again = workspace / "again.db"

    def load_alone():
        xcoms = {"transform_sales": run["transform_sales"].returned}
        return run_task("sales_etl", "load_sales", conf={"database": str(again)}, xcoms=xcoms)

    assert load_alone().state == "success"
    assert query(again, "SELECT count(*) FROM sales") == [(3,)]

    shutil.rmtree(workspace / staging.FOLDER)
    load = load_alone()
    assert (load.state, load.tries) == ("failed", 1)
    assert "Clear extract_sales" in load.log
