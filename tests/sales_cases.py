"""The sales cases that every layer runs: the sample, and each CSV file in data/fixtures.

NAME.expected.csv, beside NAME.csv, says what becomes of the file.
"""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from dag_gate.regression import Table

DATA = Path(__file__).resolve().parent.parent / "data"
SAMPLE = DATA / "sales.csv"
FIXTURES = DATA / "fixtures"
EXPECTED = ".expected.csv"
CASES = [
    SAMPLE,
    *sorted(
        path
        for path in FIXTURES.iterdir()
        if path.suffix.lower() == ".csv" and not path.name.endswith(EXPECTED)
    ),
]
TASKS = ["load_config", "extract_sales", "transform_sales", "load_sales"]

every_case = pytest.mark.parametrize("case", CASES, ids=lambda path: path.stem)

_COLUMNS = ["result", "product", "price", "quantity", "amount", "line", "reason"]


def query(database, sql):
    with closing(sqlite3.connect(database, timeout=60)) as connection, connection:
        return connection.execute(sql).fetchall()


def check_outcome(case, source, database, *, refusal, log, expect_table):
    """Hold a load of `source`, a copy of the case, to its expected file and its log lines."""
    if refusal is not None:
        rows = [("refused", *[""] * 5, refusal.replace(str(source), case.name))]
        lines = [f"[ERROR] {refusal}"]
        assert not database.exists()
    elif not database.exists():
        rows = [("empty", *[""] * 6)]
        lines = [f"[WARNING] Empty CSV file: {source}"]
    else:
        sales = query(database, "SELECT * FROM sales")
        rejects = query(database, "SELECT line, reason FROM rejected_sales")
        rows = [("loaded", *sale, "", "") for sale in sales]
        rows += [("rejected", *[""] * 4, *reject) for reject in rejects]
        lines = [
            "[INFO] Transforming data",
            *(f"[ERROR] Rejected line {line}: {reason}" for line, reason in rejects[:3]),
            f"[INFO] Loading to SQLite: {database}",
            f"[INFO] Rows loaded: {len(sales)}\n",
            "[INFO] Data loaded to SQLite",
        ]
    expect_table(Table.from_rows(_COLUMNS, rows), case.with_suffix(EXPECTED))
    config = DATA / "config.yaml"
    for line in [f"[INFO] Loading config: {config}", f"[INFO] Extracting CSV: {source}", *lines]:
        assert line in log


def run_sales(run_dag, workspace, case):
    """Run the DAG on a copy of the file, into the workspace's sales.db."""
    source = shutil.copyfile(case, workspace / case.name)
    conf = {"source": str(source), "database": str(workspace / "sales.db")}
    return run_dag("sales_etl", conf=conf)


def check_dag_run(case, run_dag, workspace, expect_table):
    """Run the case through Airflow, and check the tables, the log and the task states."""
    run = run_sales(run_dag, workspace, case)

    database = workspace / "sales.db"
    failed = next((task for task in run.tasks if task.state == "failed"), None)
    check_outcome(
        case,
        workspace / case.name,
        database,
        refusal=failed.exception.message if failed else None,
        log="\n".join(run[task].log for task in TASKS),
        expect_table=expect_table,
    )
    if failed:
        before = TASKS.index(failed.task_id)
        states = [*["success"] * before, "failed", *["upstream_failed"] * (3 - before)]
    else:
        states = ["success"] * 2 + ["success" if database.exists() else "skipped"] * 2
    assert run.states == dict(zip(TASKS, states, strict=True))
    assert run.state == ("failed" if failed else "success")
    assert max(task.tries for task in run.tasks) == 1
