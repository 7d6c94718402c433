"""Waits take no real time, and a run that never ends says why."""

import asyncio
import time
from datetime import UTC, datetime, timedelta

import pytest

from dag_gate import RunError, UsageError

pytestmark = pytest.mark.dag_gate(on="in-process")


def test_retries_come_after_their_delay_in_virtual_time(run_dag, dag_of):
    times = []

    def flaky():
        times.append(datetime.now(UTC))
        raise ValueError

    run_dag(dag_of(flaky, default_args={"retries": 2, "retry_delay": timedelta(hours=5)}))

    assert [(moment - times[0]) // timedelta(hours=1) for moment in times] == [0, 5, 10]
    assert datetime.now(UTC) < times[1]


@pytest.mark.parametrize(("mode", "interval"), [("poke", 60), ("reschedule", 600)])
def test_a_sensor_is_poked_on_time_until_it_times_out(run_dag, sdk, mode, interval):
    pokes = []
    with sdk.DAG("d") as dag:
        sensor = sdk.task.sensor(task_id="s", mode=mode, poke_interval=interval, timeout=3599)
        sensor(lambda: pokes.append(time.time()))()

    assert run_dag(dag)["s"].exception.type == "AirflowSensorTimeout"
    assert len(pokes) == pytest.approx(3600 / interval + 1, abs=1)


def test_a_week_of_polling_takes_hundreds_of_pokes(run_dag, sdk):
    pokes = []
    with sdk.DAG("d") as dag:
        sdk.task.sensor(task_id="s", poke_interval=1)(lambda: pokes.append(time.time()))()

    assert run_dag(dag)["s"].state == "failed"
    assert len(pokes) < 700
    assert 7 <= (pokes[-1] - pokes[0]) / 86400 < 7.4


def test_sleeping_sensors_keep_their_own_context_and_log(run_dag, sdk):
    pokes = []

    def third_time():
        name = sdk.get_current_context()["ti"].task_id
        print("I am", name)
        pokes.append(name)
        return pokes.count(name) == 3

    with sdk.DAG("d") as dag:
        for name, interval in (("a", 100), ("b", 150)):
            sdk.task.sensor(task_id=name, poke_interval=interval)(third_time)()

    run = run_dag(dag)

    assert "".join(pokes) == "ababab"
    assert (run["a"].log.count("I am a"), run["a"].log.count("I am b")) == (3, 0)


def test_fail_fast_ends_a_sleeping_sensor(run_dag, sdk):
    pokes = []
    with sdk.DAG("d", fail_fast=True) as dag:
        sdk.task.sensor(task_id="a_sensor")(lambda: pokes.append(1))()
        sdk.task(task_id="broken")(lambda: 1 / 0)()

    assert run_dag(dag).states == {"a_sensor": "failed", "broken": "failed"}
    assert pokes == [1]


def test_stock_deferrable_sensors_wait_in_virtual_time(run_dag, sdk):
    from airflow.providers.standard.sensors.date_time import DateTimeSensorAsync

    target = (datetime.now(UTC) + timedelta(days=2)).replace(microsecond=0)
    with sdk.DAG("d") as dag:
        for name, direct in (("worker_first", False), ("trigger_first", True)):
            wait = DateTimeSensorAsync(task_id=name, target_time=target, start_from_trigger=direct)
            wait >> sdk.task(task_id=f"after_{name}")(lambda: time.time())()

    run = run_dag(dag)

    assert set(run.states.values()) == {"success"}
    assert run["after_trigger_first"].returned > target.timestamp()


@pytest.fixture
def deferring(sdk, monkeypatch):
    """Make a DAG that defers to the stock trigger, with other code in it."""
    from airflow.providers.standard.sensors.time_delta import WaitSensor
    from airflow.providers.standard.triggers.temporal import DateTimeTrigger

    def make(run):
        monkeypatch.setattr(DateTimeTrigger, "run", run)
        with sdk.DAG("d") as dag:
            WaitSensor(task_id="wait", time_to_wait=1, deferrable=True)
        return dag

    return make


def test_a_trigger_that_raises_fails_its_task(run_dag, deferring, sdk):
    async def run(_):
        yield (await sdk.BaseHook.aget_connection("api")).port / 0

    task = run_dag(deferring(run), connections={"api": "http://h:1"})["wait"]

    assert task.state == "failed"
    assert "Trigger failed error=ZeroDivisionError" in task.log


def test_a_trigger_that_never_fires_is_named(run_dag, deferring):
    async def run(_):
        while True:
            await asyncio.sleep(5)
        yield

    with pytest.raises(RunError, match="virtual time: wait waits for its trigger"):
        run_dag(deferring(run))


def test_a_task_that_hangs_is_named(run_dag, dag_of):
    def hang():
        time.sleep(600)

    with pytest.raises(RunError, match="within its timeout: hang is still running"):
        run_dag(dag_of(hang), timeout=3)


def test_a_question_to_a_person_is_named(run_dag, sdk):
    from airflow.providers.standard.operators.hitl import ApprovalOperator

    with sdk.DAG("d") as dag:
        ApprovalOperator(task_id="approve", subject="Go?")

    with pytest.raises(RunError, match="approve waits for a person's answer"):
        run_dag(dag)


def test_a_test_delivers_what_a_sensor_waits_for(run_dag, sdk, tmp_path):
    file = tmp_path / "arrived"
    with sdk.DAG("d") as dag:
        sdk.task.sensor(task_id="wait", mode="reschedule")(lambda: file.exists())()

    run = run_dag(dag, while_waiting={"wait": file.touch})

    assert (run.state, run["wait"].log.count("Rescheduling task")) == ("success", 1)
    with pytest.raises(RunError, match="wait never waited"):
        run_dag(dag, while_waiting={"wait": file.touch})
    with pytest.raises(UsageError, match="Did you mean 'wait'"):
        run_dag(dag, while_waiting={"wiat": file.touch})


def test_an_event_that_the_triggerer_cannot_send_fails_its_task(run_dag, deferring):
    from airflow.triggers.base import TriggerEvent

    async def run(_):
        yield TriggerEvent(object())

    assert run_dag(deferring(run))["wait"].exception.type == "TaskDeferralError"


def test_a_wait_sensor_that_does_not_defer_waits_in_virtual_time(run_dag, sdk):
    from airflow.providers.standard.sensors.time_delta import WaitSensor

    with sdk.DAG("d") as dag:
        WaitSensor(task_id="wait", time_to_wait=timedelta(hours=1), deferrable=False)

    assert run_dag(dag, timeout=60).state == "success"
