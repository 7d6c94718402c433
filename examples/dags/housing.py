"""Download the California housing data, and encode `ocean_proximity` as a number.

Leaves `raw.csv` and `processed.csv` in `folder`. The Connection `housing_site` names the server.
"""

import csv
from collections.abc import Generator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from http import HTTPStatus
from pathlib import Path

from airflow.providers.http.hooks.http import HttpHook
from airflow.sdk import DAG, Param, task
from airflow.sdk.exceptions import AirflowFailException

PROXIMITY_CODES = {"<1H OCEAN": 0, "INLAND": 1, "NEAR OCEAN": 2, "NEAR BAY": 3}
ANYWHERE_ELSE = 4


@contextmanager
def replacing(target: Path) -> Generator[Path]:
    """Yield a file to write, which takes the target's place only once it is complete."""
    draft = target.with_suffix(".part")
    draft.parent.mkdir(parents=True, exist_ok=True)
    try:
        yield draft
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


@task(retries=5, retry_delay=timedelta(minutes=1), retry_exponential_backoff=2)
def download(endpoint: str, folder: str) -> str:
    """Save the file as it is served."""
    raw = Path(folder, "raw.csv")
    hook = HttpHook("GET", http_conn_id="housing_site")
    options = {"stream": True, "timeout": 60, "check_response": False}
    with hook.run(endpoint, extra_options=options) as response, replacing(raw) as draft:
        if response.status_code == HTTPStatus.NOT_FOUND:
            raise AirflowFailException(f"The server has no {endpoint}, and a retry would not help.")
        response.raise_for_status()
        with draft.open("wb") as file:
            file.writelines(response.iter_content(chunk_size=65536))
    return str(raw)


@task
def encode(raw: str) -> str:
    """Replace each `ocean_proximity` by its code, and leave the other columns as they are."""
    processed = Path(raw).with_name("processed.csv")
    with (
        replacing(processed) as draft,
        Path(raw).open(encoding="utf-8-sig", newline="") as source,
        draft.open("w", encoding="utf-8", newline="") as target,
    ):
        districts = csv.DictReader(source)
        columns = districts.fieldnames or []
        if "ocean_proximity" not in columns:
            raise AirflowFailException(f"{raw} has no column ocean_proximity.")
        writer = csv.DictWriter(target, columns)
        writer.writeheader()
        for district in districts:
            if None in district or None in district.values():
                raise AirflowFailException(f"Line {districts.line_num} of {raw} is not a full row.")
            code = PROXIMITY_CODES.get(district["ocean_proximity"], ANYWHERE_ELSE)
            writer.writerow(district | {"ocean_proximity": code})
    return str(processed)


with DAG(
    "housing",
    schedule="@monthly",
    start_date=datetime(2024, 1, 1, tzinfo=UTC),
    max_active_runs=1,
    default_args={"owner": "research", "execution_timeout": timedelta(minutes=10)},
    params={  # pyright: ignore[reportArgumentType]
        "endpoint": Param("housing.csv", type="string"),
        "folder": Param("/opt/airflow/data/housing", type="string"),
    },
    tags={"example"},
    doc_md=__doc__,
):
    raw = download("{{ params.endpoint }}", "{{ params.folder }}")
    encode(raw)  # pyright: ignore[reportArgumentType]
