"""Sensors, deferral and other DAGs."""

from datetime import timedelta
from pathlib import Path

from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
from airflow.providers.standard.triggers.temporal import TimeDeltaTrigger
from airflow.sdk import DAG, BaseOperator, Param, PokeReturnValue, task

with DAG("sensors", schedule=None, params={"folder": Param("", type="string")}):

    @task
    def write(params):
        Path(params["folder"], "ready").touch()

    @task.sensor(poke_interval=0.2, timeout=120)
    def awaits_sibling(params):
        return PokeReturnValue(Path(params["folder"], "ready").exists(), "found")

    # A real scheduler fails a sensor that is due again before its last poke's process has ended.
    @task.sensor(mode="reschedule", poke_interval=4, timeout=120)
    def third_time(task_reschedule_count):
        return PokeReturnValue(task_reschedule_count == 2, task_reschedule_count)

    @task.sensor(poke_interval=0.2, timeout=0.5, retries=1)
    def never():
        return False

    awaits_sibling(), write(), third_time(), never()
    never.override(task_id="never_rescheduled", mode="reschedule", poke_interval=4)()
    never.override(task_id="never_softly", soft_fail=True)()
    never.override(
        task_id="overruns", timeout=120, retries=0, execution_timeout=timedelta(milliseconds=500)
    )()


class Wait(BaseOperator):
    def __init__(self, seconds, limit=None, end_from_trigger=False, **arguments):
        super().__init__(**arguments)
        self.seconds, self.limit, self.ends_in_trigger = seconds, limit, end_from_trigger

    def execute(self, context):
        delta = timedelta(seconds=self.seconds)
        self.defer(
            trigger=TimeDeltaTrigger(delta, end_from_trigger=self.ends_in_trigger),
            method_name="resume",
            kwargs={"note": "kept"},
            timeout=self.limit,
        )

    def resume(self, context, event, note):
        return [note, type(event).__name__]


with DAG("deferral", schedule=None):
    Wait(task_id="resumes", seconds=0.1)
    Wait(task_id="ends_in_trigger", seconds=0.1, end_from_trigger=True)
    Wait(task_id="times_out", seconds=3600, limit=timedelta(seconds=1))

with DAG("run_timeout", schedule=None, dagrun_timeout=timedelta(seconds=5)):
    Wait(task_id="outlasts", seconds=3600) >> Wait(task_id="after", seconds=1)

with DAG("child", schedule=None, params={"outcome": "success"}, is_paused_upon_creation=False):

    @task
    def act(params):
        assert params["outcome"] == "success"

    act()

with DAG("parent", schedule=None):
    for outcome in ("success", "failure"):
        TriggerDagRunOperator(
            task_id=f"child_{outcome}",
            trigger_dag_id="child",
            conf={"outcome": outcome},
            logical_date=None,
            wait_for_completion=True,
            poke_interval=1,
        )
