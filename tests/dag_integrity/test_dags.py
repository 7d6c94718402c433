"""Every DAG file loads, passes every rule and matches its snapshot, and the sales graph holds."""

from itertools import pairwise

from dag_gate import dag_checks

# Covers imports, serialization, cycles and duplicate ids, and fails if there is no DAG at all.
test_dag_file = dag_checks(strict=True, snapshots=True)


def test_sales_tasks_run_in_one_line(dag_graph):
    order = ["load_config", "extract_sales", "transform_sales", "load_sales"]

    dag = dag_graph("sales_etl")

    assert set(dag.tasks) == set(order)
    assert dag.edges == set(pairwise(order))


def test_sales_runs_daily_one_at_a_time_without_catching_up(dag_graph):
    dag = dag_graph("sales_etl")

    assert dag.schedule == "0 0 * * *"
    assert not dag.catchup
    assert dag.control.max_active_runs == 1
