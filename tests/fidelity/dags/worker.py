"""What a task can and cannot do on a worker."""

import os
from datetime import UTC, datetime
from decimal import Decimal

from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, Asset, BaseHook, Variable, task

with DAG("xcoms", schedule=None):

    @task
    def rich():
        when = datetime(2024, 5, 1, tzinfo=UTC)
        return {"pair": (1, 2), "set": {3}, "price": Decimal("1.10"), "when": when}

    @task
    def kinds(value):
        return [type(value[key]).__name__ for key in ("pair", "set", "price")]

    @task
    def number_keys():
        return [{1: "one"}]

    @task
    def unserializable():
        return object()

    @task(multiple_outputs=True)
    def several():
        return {"a": 1, "b": 2}

    echo = BashOperator(task_id="echo", bash_command="echo {{ ti.xcom_pull('several', key='b') }}")
    kinds(rich()), number_keys(), unserializable(), several() >> echo

SHARED = []

with DAG("worker", schedule=None):

    @task
    def queries_the_database():
        from airflow.models import DagRun
        from airflow.utils.session import create_session

        with create_session() as session:
            return session.query(DagRun).count()

    @task
    def reads_secrets():
        connection = BaseHook.get_connection("shop")
        Variable.set("written", "by a task")
        limits = Variable.get("limits", deserialize_json=True)
        return [limits, connection.host, connection.port, Variable.get("written")]

    @task
    def misses_a_variable():
        return Variable.get("absent")

    @task
    def changes_its_environment():
        os.environ["LEFT_BEHIND"] = "yes"
        SHARED.append("left behind")

    @task
    def looks_at_its_environment():
        return [os.environ.get("LEFT_BEHIND"), os.environ["AIRFLOW_CTX_TASK_ID"], SHARED]

    @task
    def dates(ds, dag_run, data_interval_start):
        return [ds, str(data_interval_start.date()), dag_run.run_type.value]

    queries_the_database(), reads_secrets(), misses_a_variable(), dates()
    changes_its_environment() >> looks_at_its_environment()

orders = Asset("fidelity_orders")

with DAG("asset_consumer", schedule=orders):

    @task(outlets=[Asset("fidelity_report")])
    def consume(triggering_asset_events, outlet_events, **context):
        outlet_events[Asset("fidelity_report")].extra = {"pages": 2}
        extras = [event.extra for event in triggering_asset_events[orders]]
        return [extras, "ds" in context, context["dag_run"].run_type.value]

    consume()
