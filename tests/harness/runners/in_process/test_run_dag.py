"""What `run_dag` takes, refuses and gives back."""

import logging
import os
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import pytest

import dag_gate
from dag_gate import AssetEvent, RunError, UsageError
from dag_gate.runners.contract import default_logical_date

pytestmark = pytest.mark.dag_gate(on="in-process")


def test_the_result_holds_logs_rendered_fields_and_xcoms(run_dag, sdk):
    from airflow.providers.standard.operators.bash import BashOperator

    with sdk.DAG("d", params={"name": "x"}) as dag:

        @sdk.task
        def talk():
            logging.getLogger("mine").error("rejected %d", 2)
            logging.getLogger("mine").debug("unseen")
            print("printed", end="")

        talk() >> BashOperator(task_id="greet", bash_command="echo {{ params.name }} {{ ds }}")

    run = run_dag(dag, conf={"name": "Ada"}, logical_date="2024-03-01")

    assert "[ERROR] rejected 2\n" in run["talk"].log
    assert "[INFO] printed\n" in run["talk"].log
    assert "unseen" not in run["talk"].log
    assert "rejected" not in run["greet"].log
    assert run["greet"].rendered["bash_command"] == "echo Ada 2024-03-01"
    assert run["greet"].returned == "Ada 2024-03-01"


def test_an_exception_points_at_the_users_deepest_line(run_dag, dag_of):
    def divide():
        return 1 / 0

    error = run_dag(dag_of(divide))["divide"].exception

    assert str(error) == "ZeroDivisionError: division by zero"
    assert error.location == dag_gate.Location(__file__, divide.__code__.co_firstlineno + 1)


def test_a_stock_operators_failure_points_at_its_definition(run_dag, sdk):
    from airflow.providers.standard.operators.bash import BashOperator

    with sdk.DAG("d") as dag:
        BashOperator(task_id="shell", bash_command="exit 3")
        line = sys._getframe().f_lineno - 1

    assert run_dag(dag)["shell"].exception.location.line == line


def test_secrets_are_masked(run_dag, dag_of, sdk, capsys):
    def leak():
        password = sdk.BaseHook.get_connection("db").password
        print(password)
        raise ValueError(f"wrong password {password}")

    run = run_dag(dag_of(leak), connections={"db": {"host": "h", "password": "hunter2-xyz"}})

    assert run["leak"].exception.message == "wrong password ***"
    assert "hunter2-xyz" not in run["leak"].log + capsys.readouterr().out


def test_threads_and_async_tasks_reach_the_supervisor(run_dag, dag_of, sdk):
    def threaded():
        with ThreadPoolExecutor(4) as pool:
            return list(pool.map(sdk.Variable.get, ["a"] * 8))

    async def awaited():
        return (await sdk.BaseHook.aget_connection("db")).host

    run = run_dag(dag_of(threaded, awaited), variables={"a": "1"}, connections={"db": "x://h"})

    assert (run["threaded"].returned, run["awaited"].returned) == (["1"] * 8, "h")


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (date(2024, 3, 1), datetime(2024, 3, 1, tzinfo=UTC)),
        ("2024-03-01T02:00+02:00", datetime(2024, 3, 1, tzinfo=UTC)),
        (None, None),
    ],
)
def test_logical_dates(run_dag, idle_dag, given, expected):
    assert run_dag(idle_dag(), logical_date=given).logical_date == expected


def test_a_dag_runs_twice_on_the_default_date(run_dag, idle_dag):
    runs = [run_dag(idle_dag()), run_dag(idle_dag())]

    assert [(run.state, run["idle"].tries) for run in runs] == [("success", 1)] * 2
    assert runs[1].logical_date == default_logical_date()


def test_a_dag_scheduled_on_assets_has_no_logical_date(run_dag, idle_dag, sdk):
    dag = idle_dag(schedule=[sdk.Asset("orders")])

    assert run_dag(dag).logical_date is None
    with pytest.raises(UsageError, match="Did you mean 'orders'"):
        run_dag(dag, asset_events=[AssetEvent("order")])


def test_a_run_in_which_no_task_ran_is_an_error(run_dag, idle_dag):
    with pytest.raises(RunError, match="No task of d ran for the logical date 2020-01-01"):
        run_dag(idle_dag(start_date=datetime(2024, 1, 1, tzinfo=UTC)), logical_date="2020-01-01")


def test_conf_keys_must_be_params_if_there_are_any(run_dag, idle_dag):
    with pytest.raises(UsageError, match=r"no param 'sorce'. Did you mean 'source'"):
        run_dag(idle_dag(params={"source": ""}), conf={"sorce": 1})
    allowed = run_dag(idle_dag(params={"source": ""}), conf={"sorce": 1}, allow_unknown_conf=True)

    assert allowed.state == run_dag(idle_dag(), conf={"anything": 1}).state == "success"


def test_conf_must_fit_the_params(run_dag, idle_dag, sdk):
    with pytest.raises(UsageError, match=r"refuses this conf.*rows"):
        run_dag(idle_dag(params={"rows": sdk.Param(1, type="integer")}), conf={"rows": "many"})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"config": {}}, "Did you mean 'conf'"),
        ({"conf": [1]}, "conf must map names to values"),
        ({"conf": {"a": {1}}}, "holds a set"),
        ({"logical_date": "yesterday"}, "not like 2025"),
        ({"logical_date": datetime.now(UTC) + timedelta(days=2)}, "in the future"),
        ({"asset_events": ["orders"]}, "takes dag_gate.AssetEvent"),
        ({"asset_events": [AssetEvent("a")], "logical_date": "2024-01-01"}, "no logical date"),
        ({"timeout": 0}, "positive number"),
        ({"connections": {"db": {"hostname": "h"}}}, "cannot read the connection 'db'"),
    ],
)
def test_wrong_calls(run_dag, idle_dag, options, message):
    with pytest.raises(UsageError, match=message):
        run_dag(idle_dag(), **options)


@pytest.mark.parametrize("runner", ["standalone", "compose"])
def test_real_stacks_refuse_in_process_features_before_they_start(idle_dag, runner):
    with pytest.raises(UsageError, match="a DAG defined in the test or doubles= or only="):
        dag_gate.run_dag(idle_dag(), on=runner, doubles={"idle": dag_gate.returns()}, only="idle")


def test_a_cycle_is_refused(run_dag, sdk):
    with sdk.DAG("d") as dag:
        first, second = sdk.BaseOperator(task_id="a"), sdk.BaseOperator(task_id="b")
        first >> second >> first

    with pytest.raises(RunError, match="would not load d: Cycle"):
        run_dag(dag)


def test_the_process_is_left_as_it_was(run_dag, dag_of, tmp_path):
    def meddle():
        os.chdir(tmp_path)
        os.environ["MEDDLED"] = "yes"

    def state():
        handlers = [signal.getsignal(number) for number in signal.valid_signals()]
        root = logging.getLogger()
        streams = sys.stdout, sys.stderr
        return Path.cwd(), {**os.environ}, [*sys.path], handlers, [*root.handlers], streams

    dag = dag_of(meddle)
    before, threads = state(), set(threading.enumerate())
    run_dag(dag)

    assert state() == before
    assert set(threading.enumerate()) <= threads


def test_ctrl_c_is_not_taken_for_a_failed_try(run_dag, dag_of):
    def interrupted():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_dag(dag_of(interrupted, default_args={"retries": 3}))


def test_runs_of_one_test_share_a_history_and_the_next_test_has_none(dag_of, sdk):
    from dag_gate.runners.functions import open_harness

    def count():
        sdk.Variable.set("runs", str(int(sdk.Variable.get("runs", 0)) + 1))
        return int(sdk.Variable.get("runs"))

    for _ in range(2):
        with open_harness("in-process", None) as harness:
            assert [harness.run_dag(dag_of(count))["count"].returned for _ in "ab"] == [1, 2]
