"""What the sales DAG is, before it runs."""

import os
import subprocess
import sys
from itertools import pairwise

from sales_cases import TASKS

from sales_pipeline import PROJECT


def test_the_tasks_form_one_chain(dag_graph):
    dag = dag_graph("sales_etl")

    assert set(dag.tasks) == set(TASKS)
    assert dag.edges == set(pairwise(TASKS))


def test_it_runs_daily_one_run_at_a_time_without_catching_up():
    from sales_etl import dag

    assert (dag.schedule, dag.catchup, dag.max_active_runs) == ("@daily", False, 1)
    assert dag.params.dump() == {"source": "data/sales.csv", "database": "data/sales.db"}


def imported_by(code, tmp_path):
    environment = {**os.environ, "PYTHONPATH": str(PROJECT / "dags"), "AIRFLOW_HOME": str(tmp_path)}
    command = [sys.executable, "-c", f"import sys\n{code}\nprint(*sys.modules)"]
    return set(subprocess.check_output(command, env=environment, text=True).split())


def test_parsing_imports_no_data_library(tmp_path):
    assert not imported_by("import sales_etl", tmp_path) & {"pandas", "pyarrow", "chardet"}
    # Airflow imports PyYAML for itself, so that is asked of the pipeline alone.
    assert not imported_by("import sales_pipeline.steps", tmp_path) & {"yaml", "numpy", "airflow"}
