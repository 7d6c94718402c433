"""A Variable, S3, an asset between two DAGs, a deferral, and templated SQL."""

import json
from types import SimpleNamespace

import boto3
import pytest

from dag_gate import AssetEvent, UsageError, returns
from dag_gate.regression import Table

PRODUCER, CONSUMER = "exchange_rates_producer", "exchange_rates_consumer"
DAY, KEY = "2025-01-31", "daily/2025-01-31.json"
LOGIN = {"login": "testing", "password": "testing"}


def announced(key):
    return AssetEvent("exchange_rates", extra={"key": key})


def test_the_endpoint_comes_from_a_variable(render_task):
    fields = render_task(
        PRODUCER, "copy_rates", logical_date=DAY, variables={"rates_endpoint": "v2/rates"}
    )

    assert fields["endpoint"] == "v2/rates"
    assert fields["data"] == {"date": DAY}
    assert fields["s3_key"] == KEY


def test_the_producer_announces_its_key(run_dag):
    run = run_dag(PRODUCER, logical_date=DAY, only=["announce"])

    [event] = run.asset_events
    assert (event.name, event.extra) == ("exchange_rates", {"key": KEY})


def test_a_failed_copy_announces_nothing(run_dag):
    run = run_dag(PRODUCER)

    assert "rates_endpoint" in run["copy_rates"].exception.message
    assert not run.asset_events


def test_the_consumer_takes_every_event_of_a_batch(run_dag):
    events = [announced("monday.json"), announced("tuesday.json"), announced("monday.json")]

    run = run_dag(CONSUMER, asset_events=events, only=["list_keys"])

    assert run["list_keys"].returned == ["monday.json", "tuesday.json"]


def test_a_run_without_events_loads_nothing(run_dag):
    assert set(run_dag(CONSUMER).states.values()) == {"skipped"}


def test_the_sensor_defers_until_the_key_is_there(run_dag, httpserver, scripted):
    for status in (404, 404, 200):
        httpserver.expect_ordered_request(f"/exchange-rates/{KEY}").respond_with_data(status=status)
    lake = {"conn_type": "aws", **LOGIN, "extra": {"endpoint_url": scripted}}

    run = run_dag(
        CONSUMER,
        connections={"lake": lake},
        only=["wait_for_keys"],
        doubles={"list_keys": returns([KEY])},
    )

    assert run["wait_for_keys"].state == "success"
    assert "Pausing task as DEFERRED" in run["wait_for_keys"].log


def test_the_sql_is_rendered_and_the_rates_are_bound(render_task):
    conf = {"table": "nordic_rates", "currencies": ["NOK", "SEK"]}

    fields = render_task(CONSUMER, "load_rates", conf=conf, xcoms={"read_rates": "[]"})

    assert "INSERT INTO nordic_rates\n" in fields["sql"]
    assert "WHERE currency IN ('NOK', 'SEK')\n" in fields["sql"]
    assert fields["parameters"] == {"documents": "[]"}


def test_only_a_name_reaches_the_sql(render_task):
    with pytest.raises(UsageError, match="does not match"):
        render_task(CONSUMER, "load_rates", conf={"table": "two words"})


@pytest.fixture
def lake(side_service):
    """An empty bucket on an S3 server: a `connection` for tasks, and the `bucket` for the test."""
    server = side_service("s3", 5000)
    session = boto3.Session("testing", "testing", region_name="us-east-1")
    bucket = session.resource("s3", endpoint_url=server.url).create_bucket(Bucket="exchange-rates")
    bucket.objects.delete()
    return SimpleNamespace(connection=server.connection("aws", **LOGIN), bucket=bucket)


@pytest.mark.stack
@pytest.mark.usefixtures("on_both")
def test_end_to_end(run_dag, website, lake, warehouse, served, expect_table):
    connections = {"rates_api": website, "lake": lake.connection, "warehouse": warehouse.connection}
    variables = {"rates_endpoint": "rates.json"}

    producer = run_dag(PRODUCER, logical_date=DAY, variables=variables, connections=connections)
    consumer = run_dag(CONSUMER, asset_events=producer.asset_events, connections=connections)

    assert lake.bucket.Object(KEY).get()["Body"].read() == served("rates.json")
    assert consumer.run_id.startswith("asset_triggered__")  # on a stack, by the real scheduler
    assert consumer.state == "success"
    rates = Table.from_sql(warehouse.client, "exchange_rates")
    expect_table(rates, "expected/rates.csv", ordered=False)


@pytest.mark.stack
def test_the_triggerer_waits_for_a_late_key(run_dag, lake, warehouse):
    document = json.dumps({"date": DAY, "base": "EUR", "rates": {"USD": 2}})

    run = run_dag(
        CONSUMER,
        asset_events=[announced(KEY)],
        connections={"lake": lake.connection, "warehouse": warehouse.connection},
        while_waiting={"wait_for_keys": lambda: lake.bucket.put_object(Key=KEY, Body=document)},
    )

    assert "Trigger fired event" in run["wait_for_keys"].log
    assert warehouse.client.execute("SELECT rate FROM exchange_rates").fetchall() == [(2,)]
