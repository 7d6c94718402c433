"""Retries, timeouts and callbacks."""

import time
from datetime import timedelta
from pathlib import Path

from airflow.sdk import DAG, Param, task
from airflow.sdk.exceptions import AirflowFailException, AirflowSkipException

MOMENT = timedelta(milliseconds=100)

with DAG("retries", schedule=None, default_args={"retries": 2, "retry_delay": MOMENT}):

    @task
    def recovers(ti):
        ti.xcom_push(f"from_try_{ti.try_number}", True)
        if ti.try_number < 3:
            raise ConnectionError("not yet")
        return ti.try_number

    @task(retries=1)
    def gives_up():
        raise ValueError("never")

    @task
    def refuses_retries():
        raise AirflowFailException("bad input")

    @task(retries=0)
    def exits():
        raise SystemExit(3)

    @task(retries=1, execution_timeout=timedelta(milliseconds=200))
    def too_slow():
        time.sleep(60)

    @task
    def after():
        pass

    recovers(), refuses_retries(), exits(), too_slow(), gives_up() >> after()


def note(event):
    def callback(context):
        ti = context["ti"]
        name = "dag" if "reason" in context else f"{ti.task_id}.{ti.try_number}"
        Path(context["params"]["folder"], f"{name}.{event}").touch()

    return callback


with DAG(
    "callbacks",
    schedule=None,
    params={"folder": Param("", type="string")},
    on_success_callback=note("success"),
    on_failure_callback=note("failure"),
    default_args={
        "retry_delay": MOMENT,
        **{f"on_{e}_callback": note(e) for e in ("success", "failure", "retry", "skipped")},
    },
):

    @task(on_execute_callback=note("execute"))
    def passes():
        pass

    @task(retries=1)
    def breaks():
        raise ValueError("broken")

    @task
    def skips():
        raise AirflowSkipException

    passes(), breaks(), skips()
