"""What parsing the sales DAG imports."""

import os
import subprocess
import sys

from sales_pipeline import PROJECT

DATA_LIBRARIES = {"adbc_driver_manager", "chardet", "pandas", "pyarrow"}


def imported_by(code, tmp_path):
    environment = {**os.environ, "PYTHONPATH": str(PROJECT / "dags"), "AIRFLOW_HOME": str(tmp_path)}
    command = [sys.executable, "-c", f"import sys\n{code}\nprint(*sys.modules)"]
    return set(subprocess.check_output(command, env=environment, text=True).split())


def test_parsing_imports_no_data_library(tmp_path):
    assert not imported_by("import sales_etl", tmp_path) & DATA_LIBRARIES
    # Airflow imports PyYAML for itself, so that is asked of the pipeline alone.
    assert not imported_by("import sales_pipeline.steps", tmp_path) & {"yaml", "numpy", "airflow"}
