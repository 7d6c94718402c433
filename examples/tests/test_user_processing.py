"""Connections, a sensor, and rows in a real PostgreSQL."""

import pandas as pd
import pytest

from dag_gate.regression import Table

WITHOUT_THE_DATABASE = ["wait_for_api", "extract_users", "flatten_users"]


def test_users_are_flattened_once_the_api_is_up(
    run_dag, httpserver, scripted, served, expect_table
):
    httpserver.expect_oneshot_request("/users.json").respond_with_data(status=503)
    httpserver.expect_request("/users.json").respond_with_data(served("users.json"))

    run = run_dag("user_processing", connections={"user_api": scripted}, only=WITHOUT_THE_DATABASE)

    assert [request.method for request, _ in httpserver.log] == ["HEAD", "HEAD", "GET"]
    expect_table(pd.DataFrame(run["flatten_users"].returned), "expected/users.csv")


def test_the_sensor_gives_up_after_an_hour(run_dag, httpserver, scripted):
    httpserver.expect_request("/users.json").respond_with_data(status=503)

    run = run_dag("user_processing", connections={"user_api": scripted}, only=WITHOUT_THE_DATABASE)

    assert run["wait_for_api"].exception.type == "AirflowSensorTimeout"
    assert len(httpserver.log) == 13  # at the start, and then every five minutes
    assert run["extract_users"].state == "upstream_failed"


def test_the_api_gets_the_login_of_its_connection(run_task, httpserver):
    httpserver.expect_request("/users.json").respond_with_json({"results": []})
    api = f"http://reader:testing@{httpserver.host}:{httpserver.port}"

    run_task("user_processing", "extract_users", connections={"user_api": api})

    [(request, _)] = httpserver.log
    assert request.authorization.parameters == {"username": "reader", "password": "testing"}


@pytest.mark.stack
@pytest.mark.usefixtures("on_both")
def test_end_to_end_and_again(run_dag, website, warehouse, expect_table):
    connections = {"user_api": website, "warehouse": warehouse.connection}

    assert run_dag("user_processing", connections=connections).state == "success"
    # Commas, quotes, accents, a backslash and a null have all come through COPY.
    expect_table(Table.from_sql(warehouse.client, "users"), "expected/users.csv", ordered=False)

    warehouse.client.execute("UPDATE users SET email = 'outdated'")

    assert run_dag("user_processing", connections=connections).state == "success"
    expect_table(Table.from_sql(warehouse.client, "users"), "expected/users.csv", ordered=False)
