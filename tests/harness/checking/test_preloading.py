"""What many files would each import is imported once, before the forks."""

from dag_gate.collect.forking.lanes import usable_cores

ASSET_DAG = """\
import sys
from airflow.sdk import DAG, Asset
is_ready = "airflow.providers.postgres.assets.postgres" in sys.modules
with DAG(f"NAME_{is_ready}", schedule=[Asset("s3://bucket/key")]): ...
"""


def test_providers_asset_handlers_are_loaded_ahead(check_project):
    names = [f"a{number}" for number in range(2 * usable_cores() + 1)]

    result = check_project({f"{name}.py": ASSET_DAG.replace("NAME", name) for name in names})

    assert {dag.dag_id for dag in result.project.dags} == {f"{name}_True" for name in names}
