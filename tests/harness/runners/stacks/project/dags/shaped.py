"""A DAG whose tasks depend on a Variable that is read while it is parsed."""

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, Variable

with DAG("shaped", schedule=None):
    for region in Variable.get("regions", default="eu").split():
        EmptyOperator(task_id=region)
