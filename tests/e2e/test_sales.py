"""The sales DAG on real Airflow services, triggered over the REST API."""

import pytest
from sales_cases import FIXTURES, SAMPLE, check_dag_run, every_case, query, run_sales

pytestmark = pytest.mark.stack


@every_case
def test_case(case, run_dag, workspace, expect_table):
    check_dag_run(case, run_dag, workspace, expect_table)


def test_each_load_replaces_the_last(run_dag, workspace):
    run_sales(run_dag, workspace, SAMPLE)
    run_sales(run_dag, workspace, FIXTURES / "negative.csv")

    database = workspace / "sales.db"
    assert query(database, "SELECT * FROM sales") == [("Halal Mouse", 24.99, 10, 249.9)]
    assert query(database, "SELECT * FROM rejected_sales") == [
        (2, "price is below 10.0", "Halal Laptop", "-999.99", "2")
    ]
