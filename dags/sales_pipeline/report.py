"""Print the last load: its sales, its rejects and its total."""

import argparse
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd

from sales_pipeline import money


def describe(database: Path) -> str:
    """Return both tables and the total as text. Long tables show their first and last rows."""
    with closing(sqlite3.connect(database, isolation_level=None)) as connection:
        connection.execute("BEGIN")  # Both tables from the same load.
        sales = pd.read_sql("SELECT * FROM sales", connection)
        rejects = pd.read_sql("SELECT * FROM rejected_sales", connection)
    return "\n\n".join(
        [
            _section("sales", sales),
            _section("rejected_sales", rejects),
            f"Total sales: {money.dollars(money.total(sales['amount'].to_numpy(float)))}",
        ]
    )


def _section(name: str, table: pd.DataFrame) -> str:
    if table.empty:
        return f"{name}: no rows"
    return f"{name}:\n{table.to_string(index=False, max_rows=40)}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m sales_pipeline.report", description=__doc__)
    parser.add_argument("database", type=Path, help="the SQLite file to read")
    path: Path = parser.parse_args().database
    if not path.is_file():
        parser.error(f"there is no file {path}; run the load first")
    print(describe(path))
