"""Make the table `sales` in data/sales.db mirror data/sales.csv, under data/config.yaml.

Each load replaces the last. Rows that break a rule go to `rejected_sales`, with line and reason.
Rows travel between the tasks in staging files; XCom holds only paths and small values.
"""

import logging
from collections.abc import Generator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, cast

from airflow.sdk import DAG, Param, get_current_context, task
from airflow.sdk.exceptions import AirflowFailException, AirflowSkipException

from sales_pipeline import CONFIG, PROJECT, steps
from sales_pipeline.errors import NothingToLoadError, RefusedError

log = logging.getLogger(__name__)


@contextmanager
def task_outcome() -> Generator[None]:
    """Skip when there is no work, and spend no retries on input that will be refused again."""
    try:
        yield
    except NothingToLoadError as reason:
        raise AirflowSkipException(str(reason)) from None
    except RefusedError as reason:
        log.error("%s", reason)
        raise AirflowFailException(str(reason)) from None


def path_param(name: str) -> Path:
    """Return one of the run's paths. A relative one starts at the project's root."""
    context = cast("dict[str, Any]", get_current_context())
    return PROJECT / context["params"][name]


@task
def load_config() -> steps.Settings:
    """Read and check the rules."""
    with task_outcome():
        return steps.load_config(CONFIG)


@task(multiple_outputs=False)
def extract_sales(settings: steps.Settings) -> steps.Extract:
    """Copy the file's records, with their line numbers, to a staging folder."""
    with task_outcome():
        return steps.extract(path_param("source"), path_param("database"), settings)


@task
def transform_sales(extract: steps.Extract) -> str:
    """Split the records into sales and rejects, and work out the amounts."""
    with task_outcome():
        return str(steps.transform(extract))


@task
def load_sales(staged: str) -> None:
    """Replace both tables in one transaction."""
    with task_outcome():
        steps.load(Path(staged), path_param("database"))


with DAG(
    "sales_etl",
    schedule="@daily",
    start_date=datetime(2024, 1, 1, tzinfo=UTC),
    catchup=False,
    max_active_runs=1,
    dagrun_timeout=timedelta(hours=6),
    default_args={
        "owner": "sales",
        "retries": 2,
        "retry_delay": timedelta(seconds=10),
        "execution_timeout": timedelta(hours=1),
    },
    params={  # pyright: ignore[reportArgumentType]
        "source": Param("data/sales.csv", type="string", description="The CSV file to read"),
        "database": Param("data/sales.db", type="string", description="The SQLite file to fill"),
    },
    tags={"sales"},
    doc_md=__doc__,
):
    # Airflow's types do not know that an XCom reaches the next task as its value.
    load_sales(transform_sales(extract_sales(load_config())))  # pyright: ignore[reportArgumentType]
