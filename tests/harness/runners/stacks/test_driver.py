"""The REST driver on both kinds of stack. One stack of each kind serves all of these tests."""

import os
from pathlib import Path

import httpx
import psutil
import pytest

from dag_gate import AssetEvent
from dag_gate.config import load_config
from dag_gate.errors import RunError, UsageError
from dag_gate.runners import open_runner
from dag_gate.runners.contract import default_logical_date
from dag_gate.runners.harness import Harness

pytestmark = pytest.mark.stack
HERE = Path(__file__).parent
CONFIG = load_config(HERE / "project")


@pytest.fixture(scope="module", params=["standalone", "compose"])
def dag_runner(request, remains):
    if request.param == "compose":
        request.getfixturevalue("engine")
    with open_runner(request.param, CONFIG) as runner:
        yield runner
    assert remains(runner.stack.lease.name) == []


@pytest.fixture
def run_dag(dag_runner):
    return Harness(CONFIG, dag_runner.name, lambda: dag_runner).run_dag


@pytest.fixture(scope="session")
def docker_compose_file():
    return HERE / "side-services.yml"


def test_a_date_can_be_run_again_and_the_clock_starts_nothing(run_dag, dag_runner, workspace):
    for name in ("first", "second"):
        run = run_dag("hourly", conf={"file": str(workspace / name)})

        assert (workspace / name).read_text() == f"{default_logical_date():%Y-%m-%d}"
        assert (workspace / name).stat().st_uid == os.getuid()
    runs = dag_runner.api.collect("dags/hourly/dagRuns", "dag_runs")
    assert [found["dag_run_id"] for found in runs] == [run.run_id]


def test_the_api_needs_the_login(dag_runner):
    assert dag_runner.api.url.startswith("http://127.0.0.1:")
    assert httpx.get(f"{dag_runner.api.url}/api/v2/dags", trust_env=False).status_code == 401


def test_a_runs_values_win_for_that_run_only_and_stay_out_of_the_logs(run_dag, dag_runner):
    shop = {"conn_type": "http", "host": "other.invalid", "password": "run-pass-0815"}

    first = run_dag("values", variables={"greeting": "from the run"}, connections={"shop": shop})
    second = run_dag("values")

    assert first["read"].returned == ["from the run", "$5 ${EACH}", "other.invalid"]
    assert second["read"].returned == ["from the project", "$5 ${EACH}", "shop.invalid"]
    dag_runner.stack.save_logs()
    saved = "".join(log.read_text() for log in dag_runner.stack.log_keeper.folder.rglob("*.log"))
    assert "The password is ***" in saved
    for secret in ("run-pass-0815", "project-pass-4711", *vars(dag_runner.stack.keys).values()):
        assert secret not in saved


def test_a_runs_variables_reach_the_parse(run_dag, dag_runner):
    run = run_dag("shaped", variables={"regions": "us asia"})

    assert run.states == {"asia": "success", "us": "success"}


def test_pausing_a_missing_pool_and_many_odd_xcoms_are_no_obstacle(run_dag):
    assert run_dag("awkward")["push_many"].xcoms == {f"a/b {n}": n for n in range(105)}


def test_a_failure_points_at_the_line(run_dag):
    task = run_dag("fails")["divide"]

    where = task.exception.location
    assert str(task.exception) == "ZeroDivisionError: division by zero"
    assert Path(where.path).read_text().splitlines()[where.line - 1].strip() == "return 1 / 0"
    assert "[INFO] About to divide\n" in task.log
    assert task.log.count("ZeroDivisionError: division by zero") == 1


def test_a_path_that_tasks_do_not_see_is_pointed_out(run_dag, dag_runner, recwarn):
    conf = {"file": "/usr/share/sales.csv", "endpoint": "/api/v1/sales"}

    run_dag("shaped", conf=conf, allow_unknown_conf=True)

    unseen = [str(warning.message) for warning in recwarn if "do not see" in str(warning.message)]
    assert ["'file'" in text for text in unseen] == [True] * (dag_runner.name == "compose")


def test_an_import_error_is_reported_with_its_lines(run_dag):
    with pytest.raises(RunError, match=r"(?s)broken.py failed to import.*not_installed_anywhere"):
        run_dag("broken")


def test_an_unknown_dag_gets_a_suggestion(run_dag):
    with pytest.raises(UsageError, match="Did you mean 'hourly'"):
        run_dag("huorly")


def test_a_run_that_times_out_is_stopped(run_dag):
    with pytest.raises(RunError, match="Gave up after 1 s of waiting for never_ends"):
        run_dag("never_ends", timeout=1, logical_date=None)

    assert run_dag("never_ends", conf={"seconds": 0}).state == "success"


def test_a_task_defers_to_a_real_triggerer(run_dag, dag_runner):
    assert "triggerer" not in dag_runner.stack.service_logs()

    run = run_dag("waits")

    assert run.state == "success"
    assert "Trigger fired event" in run["wait"].log


def test_an_asset_triggers_its_consumer_when_the_test_asks(run_dag, dag_runner):
    run_dag("producer", conf={"rate": 1})
    producer = run_dag("producer", conf={"rate": 2})
    assert dag_runner.api.collect("dags/consumer/dagRuns", "dag_runs") == []

    real = run_dag("consumer", asset_events=producer.asset_events)
    made_up = run_dag("consumer", asset_events=[AssetEvent("rates", extra={"rate": 3})])

    assert real.run_id.startswith("asset_triggered__")
    assert real["consume"].returned == [[{"rate": 2}, "producer"]]
    assert made_up["consume"].returned == [[{"rate": 3}, None]]


def test_events_that_do_not_satisfy_a_schedule_are_refused(run_dag):
    with pytest.raises(RunError, match="Events of stock do not trigger needs_both"):
        run_dag("needs_both", asset_events=[AssetEvent("stock")])


def test_tasks_and_the_test_both_reach_a_side_service(run_dag, side_service):
    web = side_service("web", 8000)

    run = run_dag("calls_out", connections={"web": web.connection("http")})

    assert run["status_line"].returned == "HTTP/1.0 200 OK"
    assert httpx.get(web.url, trust_env=False).status_code == 200
    with pytest.raises(UsageError, match="Did you mean 'web'"):
        side_service("webb", 8000)
    with pytest.raises(UsageError, match="does not publish 9000"):
        side_service("web", 9000)


def test_last_of_all_a_dead_scheduler_is_reported(run_dag, dag_runner):
    if dag_runner.name == "compose":
        dag_runner.stack.kill("scheduler")
    else:
        psutil.Process(dag_runner.stack.pids()["scheduler"]).kill()

    with pytest.raises(RunError, match=r"The service scheduler .* Its last lines:\n    \S"):
        run_dag("fails")
