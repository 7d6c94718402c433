"""Copy the users of an HTTP API into the table `users`. A user who is there already is updated.

Needs the Connections `user_api` (HTTP) and `warehouse` (PostgreSQL).
"""

import csv
from datetime import UTC, datetime, timedelta
from tempfile import NamedTemporaryFile
from typing import Any

from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.providers.http.operators.http import HttpOperator
from airflow.providers.http.sensors.http import HttpSensor
from airflow.providers.postgres.hooks.postgres import PostgresHook
from airflow.sdk import DAG, chain, task
from requests import Response

COLUMNS = ["id", "first_name", "last_name", "email", "city", "country"]


def users_in(response: Response) -> list[dict[str, Any]]:
    """Pick the users out of the API's answer."""
    return response.json()["results"]


@task
def flatten_users(users: list[dict[str, Any]]) -> list[dict[str, str]]:
    """Turn each nested user into a row."""
    return [
        {
            "id": user["login"]["uuid"],
            "first_name": user["name"]["first"],
            "last_name": user["name"]["last"],
            "email": user["email"],
            "city": user["location"]["city"],
            "country": user["location"]["country"],
        }
        for user in users
    ]


@task
def copy_users(rows: list[dict[str, str]]) -> None:
    """Fill `incoming_users`. COPY cannot update a row, so it does not write to `users` itself."""
    hook = PostgresHook(postgres_conn_id="warehouse")
    # The next task may run on another machine, so the file lives and dies in this one.
    with NamedTemporaryFile("w", encoding="utf-8", newline="") as file:
        csv.DictWriter(file, COLUMNS).writerows(rows)
        file.flush()
        hook.run("TRUNCATE incoming_users")  # pyright: ignore[reportUnknownMemberType]
        hook.copy_expert(
            f"COPY incoming_users ({', '.join(COLUMNS)}) FROM STDIN (FORMAT csv, ENCODING 'UTF8')",
            file.name,
        )


with DAG(
    "user_processing",
    schedule="@daily",
    start_date=datetime(2024, 1, 1, tzinfo=UTC),
    max_active_runs=1,  # runs would share incoming_users
    default_args={"owner": "accounts", "retries": 2, "execution_timeout": timedelta(minutes=10)},
    tags={"example"},
    doc_md=__doc__,
):
    create_tables = SQLExecuteQueryOperator(
        task_id="create_tables", conn_id="warehouse", sql="sql/create_users.sql"
    )
    wait_for_api = HttpSensor(
        task_id="wait_for_api",
        http_conn_id="user_api",
        endpoint="users.json",
        method="HEAD",
        response_error_codes_allowlist=["404", "502", "503"],
        mode="reschedule",
        poke_interval=timedelta(minutes=5),
        timeout=timedelta(hours=1),
    )
    extract_users = HttpOperator(
        task_id="extract_users",
        http_conn_id="user_api",
        endpoint="users.json",
        method="GET",
        response_filter=users_in,
    )
    merge_users = SQLExecuteQueryOperator(
        task_id="merge_users", conn_id="warehouse", sql="sql/merge_users.sql"
    )

    rows = flatten_users(extract_users.output)  # pyright: ignore[reportArgumentType]
    copied = copy_users(rows)  # pyright: ignore[reportArgumentType]
    chain(create_tables, wait_for_api, extract_users)
    chain(copied, merge_users)
