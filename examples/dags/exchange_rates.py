"""Bring each day's exchange rates from an HTTP API, by way of S3, into the warehouse.

`exchange_rates_producer` stores the API's answer and updates the asset, which starts
`exchange_rates_consumer`. They need the Variable `rates_endpoint`, and the Connections `rates_api`
(HTTP), `lake` (AWS) and `warehouse`, whose type picks the database behind the SQL operator.
"""

import json
from datetime import UTC, datetime, timedelta
from typing import Any, cast

from airflow.providers.amazon.aws.hooks.s3 import S3Hook
from airflow.providers.amazon.aws.sensors.s3 import S3KeySensor
from airflow.providers.amazon.aws.transfers.http_to_s3 import HttpToS3Operator
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.sdk import DAG, Asset, Param, chain, task
from airflow.sdk.exceptions import AirflowSkipException

BUCKET = "exchange-rates"
RATES = Asset("exchange_rates", uri=f"s3://{BUCKET}/daily")
# A run that is triggered by hand may have no logical date, and then has no `ds`.
DAY = "{{ (dag_run.logical_date or dag_run.run_after) | ds }}"
KEY = f"daily/{DAY}.json"
DEFAULTS = {"owner": "finance", "retries": 2, "execution_timeout": timedelta(hours=2)}


@task(outlets=[RATES])
def announce(key: str, outlet_events: Any = None) -> None:
    """Update the asset, and tell its consumers which key is new."""
    outlet_events[RATES].extra = {"key": key}


with DAG(
    "exchange_rates_producer",
    schedule="0 17 * * MON-FRI",
    start_date=datetime(2024, 1, 1, tzinfo=UTC),
    default_args=DEFAULTS,
    tags={"example"},
    doc_md=__doc__,
):
    copy_rates = HttpToS3Operator(
        task_id="copy_rates",
        http_conn_id="rates_api",
        endpoint="{{ var.value.rates_endpoint }}",
        data={"date": DAY},
        aws_conn_id="lake",
        s3_bucket=BUCKET,
        s3_key=KEY,
        replace=True,
    )
    chain(copy_rates, announce(KEY))


@task
def list_keys(triggering_asset_events: Any = None) -> list[str]:
    """Return every announced key. Where Airflow batches events, one run gets several."""
    keys = sorted({event.extra["key"] for event in triggering_asset_events[RATES]})
    if not keys:
        raise AirflowSkipException("No asset event started this run, so there is nothing to load.")
    return keys


@task
def read_rates(keys: list[str]) -> str:
    """Return the documents as one JSON array."""
    hook = S3Hook(aws_conn_id="lake")
    texts = [cast("str", hook.read_key(key, BUCKET)) for key in keys]  # pyright: ignore[reportUnknownMemberType]
    return json.dumps([json.loads(text) for text in texts])


with DAG(
    "exchange_rates_consumer",
    schedule=RATES,
    max_active_runs=1,
    default_args=DEFAULTS,
    params={  # pyright: ignore[reportArgumentType]
        # Both are written into the SQL, so their patterns allow nothing but names.
        "table": Param("exchange_rates", type="string", pattern="^[a-z_]+$"),
        "currencies": Param(
            ["GBP", "JPY", "USD"],
            type="array",
            minItems=1,
            items={"type": "string", "pattern": "^[A-Z]{3}$"},
        ),
    },
    tags={"example"},
    doc_md=__doc__,
):
    keys = list_keys()
    wait_for_keys = S3KeySensor(
        task_id="wait_for_keys",
        aws_conn_id="lake",
        bucket_name=BUCKET,
        bucket_key=keys,  # pyright: ignore[reportArgumentType]
        deferrable=True,
        poke_interval=timedelta(minutes=1),
        timeout=timedelta(hours=1),
    )
    documents = read_rates(keys)  # pyright: ignore[reportArgumentType]
    load_rates = SQLExecuteQueryOperator(
        task_id="load_rates",
        conn_id="warehouse",
        sql="sql/load_rates.sql",
        parameters={"documents": documents},  # the API's text is bound, never written into the SQL
        split_statements=True,
    )
    chain(wait_for_keys, documents, load_rates)
