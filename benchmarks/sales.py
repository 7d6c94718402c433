"""The sales load beside plain pandas and polars, and table regression beside pandas."""

import json
import os
import shutil
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from benchmarks.sales_peers.make_sales import write_sales
from benchmarks.timing import (
    OUR_BIN,
    ROOT,
    Command,
    Comparison,
    Sample,
    peer_environment,
    side_by_side,
)
from dag_gate.regression import Table, assert_table

PEERS = Path(__file__).parent / "sales_peers"
PANDAS_DAG = """
from airflow.sdk import DAG, task

@task
def load(params):
    import pandas_baseline
    pandas_baseline.load(params["source"], params["database"])

with DAG("sales_etl", params={"source": "", "database": ""}):
    load()
"""
OUR_REGRESSION = """
from dag_gate.regression import Table, assert_table
assert_table(Table.from_sql("table.db", "sales"), "expected.csv")
"""
PANDAS_REGRESSION = """
import sqlite3, pandas as pd
actual = pd.read_sql("SELECT * FROM sales", sqlite3.connect("table.db"))
expected = pd.read_csv("expected.csv", float_precision="round_trip")
pd.testing.assert_frame_equal(actual, expected, check_exact=True)
"""


def comparisons(scratch: Path, quick: bool) -> Iterator[Comparison]:
    rows, rounds = (200_000, 1) if quick else (2_000_000, 5)
    large, database = scratch / "large.csv", scratch / "sales.db"
    known = write_sales(rows, large, seed=0)
    polars = peer_environment("polars", "polars", "adbc-driver-sqlite", "pyarrow")
    pandas_dags = scratch / "dags"
    pandas_dags.mkdir()
    (pandas_dags / "plain.py").write_text(PANDAS_DAG)
    shutil.copy(PEERS / "pandas_baseline.py", pandas_dags)

    def fresh(*arguments: str | Path, cwd: Path = scratch) -> Command:
        return Command(arguments, cwd, before=partial(database.unlink, missing_ok=True))

    def module(source: Path) -> Command:
        arguments = ("-m", "sales_pipeline", source, "--db", database)
        return fresh(sys.executable, *arguments, cwd=ROOT / "dags")

    def dag(source: Path, folder: Path) -> Command:
        conf = json.dumps({"source": str(source), "database": str(database)})
        arguments = ("run", "sales_etl", "--dags", folder, "--conf", conf)
        return fresh(OUR_BIN / "dag-gate", *arguments, cwd=folder.parent)

    ours: dict[Path, list[Sample]] = {}
    for source, size in ((ROOT / "data" / "sales.csv", "6 rows"), (large, f"{rows:,} rows")):
        contenders = {
            "pandas": fresh(sys.executable, PEERS / "pandas_baseline.py", source, database),
            "polars": fresh(polars / "python", PEERS / "polars_baseline.py", source, database),
            "module": module(source),
            "pandas DAG": dag(source, pandas_dags),
            "DAG": dag(source, ROOT / "dags"),
        }
        times = side_by_side(contenders, rounds)
        ours[source] = times["module"]
        goals = {"pandas": 3, "polars": 1} if source == large and not quick else {}
        for peer in ("pandas", "polars"):
            yield Comparison(f"Load {size}", peer, times["module"], times[peer], goals.get(peer))
        through = f"Load {size} through the DAG"
        yield Comparison(through, "pandas in one task", times["DAG"], times["pandas DAG"])
    check_load(database, known)

    shutil.copy(database, scratch / "table.db")
    yield compare_regression(scratch, rounds)

    # The peers would need many gigabytes here, so the yardstick is our own smaller run.
    huge = repeat_rows(large, 10)
    os.sync()  # Or else the load would wait for the disk to take its input.
    tenfold = [Sample(10 * min(sample.wall for sample in ours[large]))]
    yardstick = f"10 times our own {rows:,}"
    yield Comparison(f"Load {10 * rows:,} rows", yardstick, [module(huge)()], tenfold)
    check_load(database, known, copies=10)


def compare_regression(scratch: Path, rounds: int) -> Comparison:
    with closing(sqlite3.connect(scratch / "table.db")) as connection, connection:
        connection.execute("DELETE FROM sales WHERE rowid > 100000")
    assert_table(
        Table.from_sql(scratch / "table.db", "sales"), scratch / "expected.csv", update=True
    )
    scripts = {"ours": OUR_REGRESSION, "pandas": PANDAS_REGRESSION}
    commands = {
        name: Command([sys.executable, "-c", code], scratch) for name, code in scripts.items()
    }
    times = side_by_side(commands, rounds)
    work = "Compare 100,000 rows with their expected file"
    return Comparison(work, "pandas.testing", times["ours"], times["pandas"])


def repeat_rows(source: Path, copies: int) -> Path:
    target = source.with_name("huge.csv")
    with source.open("rb") as rows, target.open("wb") as file:
        header = rows.readline()
        file.write(header)
        for _ in range(copies):
            rows.seek(len(header))
            shutil.copyfileobj(rows, file)
    return target


def check_load(database: Path, known: dict[str, int], copies: int = 1) -> None:
    """A fast load counts only if it is the right one."""
    with closing(sqlite3.connect(database)) as connection:
        found = connection.execute(
            "SELECT count(*), (SELECT count(*) FROM rejected_sales),"
            " sum(CAST(round(amount * 100) AS INTEGER)) FROM sales"
        ).fetchone()
    wanted = tuple(copies * known[key] for key in ("valid", "rejected", "total_cents"))
    if found != wanted:
        raise RuntimeError(f"The load holds {found}, not {wanted}.")
