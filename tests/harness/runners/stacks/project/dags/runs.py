"""DAGs for the tests of the REST driver."""

import socket
import sys
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from airflow.providers.standard.sensors.time_delta import WaitSensor
from airflow.sdk import DAG, Asset, Connection, Variable, task

START = datetime(2024, 1, 1, tzinfo=UTC)
rates, stock = Asset("rates"), Asset("stock")

with DAG("hourly", schedule="@hourly", start_date=START, catchup=True, params={"file": ""}):

    @task
    def write(params, ds):
        Path(params["file"]).write_text(ds)

    write()

with DAG("values", schedule=None):

    @task
    def read():
        shop = Connection.get("shop")
        print("The password is", shop.password, file=sys.__stderr__)
        return [Variable.get("greeting"), Variable.get("price"), shop.host]

    read()

with DAG("awkward", schedule=None, is_paused_upon_creation=True):

    @task(pool="nobody_made_this")
    def push_many(ti):
        for number in range(105):
            ti.xcom_push(f"a/b {number}", number)

    push_many()

with DAG("fails", schedule=None):

    @task
    def divide():
        print("About to divide")
        return 1 / 0

    divide()

with DAG("never_ends", schedule=None, max_active_runs=1, params={"seconds": 3600}):

    @task
    def sleep(params):
        time.sleep(params["seconds"])

    sleep()

with DAG("waits", schedule=None):
    WaitSensor(task_id="wait", time_to_wait=timedelta(seconds=3))

with DAG("producer", schedule=None, params={"rate": 1}):

    @task(outlets=[rates])
    def publish(params, outlet_events):
        outlet_events[rates].extra = {"rate": params["rate"]}

    publish()

with DAG("consumer", schedule=[rates]):

    @task
    def consume(triggering_asset_events):
        return [[event.extra, event.source_dag_id] for event in triggering_asset_events[rates]]

    consume()

with DAG("needs_both", schedule=rates & stock):
    consume()

with DAG("calls_out", schedule=None):

    @task
    def status_line():
        web = Connection.get("web")
        with socket.create_connection((web.host, web.port), timeout=60) as server:
            server.sendall(b"GET / HTTP/1.0\r\n\r\n")
            return server.makefile().readline().strip()

    status_line()
