"""Write a report for each of `countries`, and publish them all in `folder`, or none.

The Connection `country_api` names the server that has the figures.
"""

import shutil
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from airflow.providers.http.hooks.http import HttpHook
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, Param, TriggerRule, chain, task


@task
def create_drafts(folder: str) -> str:
    """Make a folder for this run's drafts, where every worker sees it."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    return tempfile.mkdtemp(prefix=".drafts-", dir=folder)


@task
def list_countries(params: Any = None) -> list[str]:
    """Return the countries to map over."""
    return params["countries"]


@task(retries=2, map_index_template="{{ task.op_kwargs['country'] }}")
def write_report(country: str, drafts: str) -> str:
    """Draft one country's report."""
    hook = HttpHook("GET", http_conn_id="country_api")
    figures = hook.run(f"countries/{country}.json", extra_options={"timeout": 60}).json()
    density = figures["population"] / figures["area_km2"]
    report = f"{figures['name']}: {density:.0f} people per km²\n"
    Path(drafts, f"{country}.txt").write_text(report, encoding="utf-8")
    return country


@task.branch(trigger_rule=TriggerRule.ALL_DONE)  # pyright: ignore[reportUnknownMemberType]
def review(wanted: list[str], written: list[str] | None) -> str:
    """Publish only a complete set. `written` lacks the instances that failed."""
    return "publish" if wanted and set(written or ()) == set(wanted) else "withhold"


@task
def remove_drafts(drafts: str) -> None:
    """Clean up, however the run went."""
    shutil.rmtree(drafts)


with DAG(
    "country_reports",
    schedule="@weekly",
    start_date=datetime(2024, 1, 1, tzinfo=UTC),
    default_args={"owner": "research", "execution_timeout": timedelta(minutes=10)},
    params={  # pyright: ignore[reportArgumentType]
        "countries": Param(
            ["FR", "JP", "PE"],
            type="array",
            uniqueItems=True,
            items={"type": "string", "pattern": "^[A-Z]{2}$"},
        ),
        "folder": Param("/opt/airflow/data/reports", type="string", pattern="^/"),
    },
    tags={"example"},
    doc_md=__doc__,
):
    drafts = create_drafts("{{ params.folder }}")
    countries = list_countries()
    reports = write_report.partial(drafts=drafts).expand(country=countries)  # pyright: ignore[reportUnknownMemberType]

    publish = BashOperator(
        task_id="publish",
        bash_command='mv "$DRAFTS"/*.txt "$FOLDER"',
        env={"DRAFTS": drafts, "FOLDER": "{{ params.folder }}"},  # pyright: ignore[reportArgumentType]
        append_env=True,
    )
    withhold = BashOperator(task_id="withhold", bash_command="echo 'No complete set of reports.'")
    # One branch is always skipped, which under the default rule would skip the join too.
    join = EmptyOperator(task_id="join", trigger_rule=TriggerRule.NONE_FAILED_MIN_ONE_SUCCESS)
    choice = review(countries, reports)  # pyright: ignore[reportArgumentType]
    cleanup = remove_drafts(drafts)  # pyright: ignore[reportArgumentType]
    chain(choice, [publish, withhold], join, cleanup.as_teardown(setups=drafts))  # pyright: ignore[reportArgumentType]

    # A run takes its state from its last tasks. Without this one, a failed report would go unseen.
    chain(reports, EmptyOperator(task_id="all_written"))
