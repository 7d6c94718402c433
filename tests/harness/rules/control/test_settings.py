"""Sensors, time limits, schedules and default_args."""


def test_sensors_that_hold_a_slot(assert_marked):
    source = """
class Ready(BaseSensorOperator):
    def poke(self, context): return False

class Deferring(BaseSensorOperator):
    def execute(self, context): self.defer(trigger=None, method_name="done")

with DAG("unbounded"):
    Ready(task_id="custom")  # !
    task.sensor(lambda: False, task_id="decorated")()  # !
    FileSensor.partial(task_id="mapped").expand(filepath=["a", "b"])  # !
    FileSensor(task_id="milliseconds", filepath="a", timeout=3_600_000)  # !
    TimeDeltaSensor(task_id="days", delta=timedelta(days=3))  # !

with DAG("bounded"):
    Ready(task_id="timeout", timeout=timedelta(hours=2))
    Ready(task_id="reschedule", mode="reschedule")
    Ready(task_id="limit", execution_timeout=timedelta(hours=1))
    Deferring(task_id="defers")
    FileSensor(task_id="deferrable", filepath="a", deferrable=True)
    FileSensor.partial(task_id="mapped", timeout=600).expand(filepath=["a"])
    TimeDeltaSensor(task_id="pause", delta=timedelta(minutes=5))

with DAG("by_default", default_args={"timeout": 600}):
    Ready(task_id="plain")
    FileSensor.partial(task_id="mapped").expand(filepath=["a"])

with DAG("by_run", dagrun_timeout=timedelta(hours=3)):
    Ready(task_id="plain")
"""
    assert_marked("sensor-unbounded", source)


def test_a_configured_default_timeout_bounds_sensors(assert_marked):
    settings = {"pyproject.toml": "[tool.dag-gate.airflow.sensors]\ndefault_timeout = 3600\n"}
    source = 'with DAG("prices"): FileSensor(task_id="wait", filepath="a")'
    assert_marked("sensor-unbounded", source, settings)


def test_timeouts_in_conflict(assert_marked):
    source = """
HOUR = timedelta(hours=1)

with DAG("sensors"):
    wait("x", "slow", poke_interval=600, timeout=30)  # !
    wait("x", "cut", timeout=7200, execution_timeout=HOUR)  # !
    TimeDeltaSensor(task_id="delay", delta=HOUR, timeout=600)  # !
    wait("x", "once", poke_interval=600, timeout=0)
    wait("x", "per_poke", timeout=7200, execution_timeout=HOUR, mode="reschedule")

with DAG("retries", dagrun_timeout=HOUR):  # !
    step("load", retries=3, retry_delay=HOUR)

with DAG("long_wait", dagrun_timeout=HOUR):  # !
    wait("x", timeout=4 * 3600)

with DAG("fits", dagrun_timeout=HOUR):
    wait("x") >> step("load", retries=3, execution_timeout=HOUR)
"""
    assert_marked("timeout-conflict", source)


def test_what_never_runs(assert_marked):
    source = """
from airflow.timetables.events import EventsTimetable
JAN, FEB, MAR = (datetime(2025, month, 2) for month in (1, 2, 3))

with DAG("february", schedule="0 0 30 2 *"): step("a")  # !
with DAG("swapped", schedule="@daily", start_date=FEB, end_date=JAN): step("a")  # !
with DAG("narrow", schedule="@yearly", start_date=JAN, end_date=MAR): step("a")  # !
with DAG("past", schedule=EventsTimetable([pendulum.instance(JAN)]), start_date=FEB): step("a")  # !
with DAG("zero", schedule="@daily", max_active_runs=0): step("a")  # !
with DAG("task", schedule="@daily", start_date=FEB):
    step("a", end_date=JAN)  # !
    step("b", max_active_tis_per_dag=0)  # !
    step("c", start_date=MAR)
with DAG("leap_day", schedule="0 0 29 2 *"): step("a")
with DAG("long_months", schedule="0 0 31 * *", start_date=JAN, end_date=MAR): step("a")
"""
    assert_marked("never-runs", source)


def test_misread_cron(assert_marked):
    source = """
def every(schedule):
    with DAG(f"cron_{len(seen)}", schedule=schedule):
        seen.append(step("a"))

seen = []
every("* 6 * * *")  # !
every("* */2 * * *")  # !
every("*/90 * * * *")  # !
every("0 9 1-7 * MON")  # !
every("0 0 6 * * *")  # !
for fine in ("* * * * *", "* 9-17 * * 1-5", "*/15 6 * * *", "0 9 * * 1#1", "0 9 1 * 1", "@daily"):
    every(fine)
"""
    assert_marked("schedule-misread", source)


def test_ignored_default_args(assert_marked):
    shared = """
    BASE = {
        "owner": "sales",
        "retires": 2,  # !
        "aws_conn_id": "for another DAG",
        "poke_interval": 30,
    }
    """
    source = """
from shared import BASE

with DAG("merged", default_args={**BASE, "team": "a key of our own"}):
    step("a")

settings = dict(
    schedule_interval="@daily",  # !
    depend_on_past=True,  # !
    tags=["sales"],  # !
    catchup=False,  # !
)
settings["dagrun_timeout"] = timedelta(hours=1)  # !

@dag(default_args=settings)
def decorated():
    with TaskGroup("group", default_args={"retry": 3}):  # !
        step("a")

decorated()

with DAG("also_on_the_dag", default_args={"max_active_runs": 1}, max_active_runs=1):
    step("a")

with DAG("operator_setting", default_args={"poke_intervall": 5, "timeout": timedelta(1)}):  # !
    wait("x")
"""
    assert_marked("default-args-ignored", source, {"shared.py": shared})


def test_default_args_that_are_never_passed(assert_marked):
    source = """
default_args = {"retries": 3}  # !
with DAG("orders"):
    step("a")
"""
    assert_marked("default-args-ignored", source)


def test_default_args_are_known_by_their_keys(assert_marked):
    source = """
HTTP = {"retries": 3, "backoff": 2}
ARGS = {"owner": "sales", "retries": 3}  # !
with DAG("orders"):
    step("a")
"""
    assert_marked("default-args-ignored", source)


def test_keywords_between_assets(assert_marked):
    source = """
A = Asset("a")
B = Asset("b")
LIVE = True
with DAG("both", schedule=A and B): step("a")  # !
with DAG("either", schedule=[Asset("a") or Asset("b")]): step("a")  # !
with DAG("switch", schedule=LIVE and A or None): step("a")
with DAG("operators", schedule=A & B): step("a")
"""
    assert_marked("schedule-misread", source)


def test_slas(assert_marked):
    source = """
HOUR = timedelta(hours=1)
with DAG("own"): step("a", sla=HOUR)  # !
with DAG("defaults", default_args={"sla": HOUR}): step("a") >> step("b")  # !
with DAG("callback", sla_miss_callback=print): step("a")  # !
with DAG("both", sla_miss_callback=print):
    task(lambda: 1, task_id="a", sla=HOUR)()  # !
with DAG("none", default_args={"sla": None}): step("a")
"""
    assert_marked("sla-ignored", source)


def test_settings_that_lack_their_partner(assert_marked):
    source = """
with DAG("no_retries", default_args={"retry_delay": 60}): step("a")  # !
with DAG("no_address", default_args={"email_on_failure": True}): step("a")  # !
with DAG("no_wait"): start("x", failed_states=["failed"])  # !
JAN = datetime(2025, 1, 1)
with DAG("no_schedule", start_date=JAN, catchup=True): step("a")  # !
with DAG("by_hand", start_date=JAN, catchup=True, schedule=None): step("a")
with DAG("misplaced", catchup=True, default_args={"schedule": "@daily"}): step("a")
dag("decorated", start_date=JAN, catchup=True, schedule=None)(lambda: step("a"))()
dag("decorated_without", start_date=JAN, catchup=True)(lambda: step("a"))()  # !
with DAG("some_retry", default_args={"retry_delay": 60}): step("a") >> step("b", retries=2)
with DAG("turned_off", default_args={"retry_delay": 60, "retries": 0}): step("a")
with DAG("no_mail", default_args={"email_on_failure": False}): step("a")
"""
    assert_marked("setting-without-effect", source)


def test_limits_that_just_fit(assert_marked):
    source = """
HOUR = timedelta(hours=1)

with DAG("sensors"):
    wait("x", "two_looks", poke_interval=60, timeout=60)
    wait("x", "one_look", timeout=10)
    wait("x", "same", timeout=3600, execution_timeout=HOUR)
    wait("x", "only_the_outer_limit", execution_timeout=HOUR)
    TimeDeltaSensor(task_id="delay", delta=HOUR, timeout=7200)
    step("load") >> TimeDeltaSensor(task_id="rest_of_the_delay", delta=HOUR, timeout=600)

with DAG("long_task", dagrun_timeout=HOUR):  # !
    step("load", execution_timeout=2 * HOUR)

with DAG("long_delay", dagrun_timeout=HOUR):  # !
    TimeDeltaSensor(task_id="delay", delta=2 * HOUR)

with DAG("markers", dagrun_timeout=HOUR):
    EmptyOperator(task_id="begin", execution_timeout=2 * HOUR)
"""
    assert_marked("timeout-conflict", source)


def test_waits_that_end_in_time(assert_marked):
    source = """
from airflow.providers.standard.sensors.date_time import DateTimeSensor

with DAG("prices"):
    DateTimeSensor(task_id="clock", target_time="{{ data_interval_end }}")
    FileSensor(task_id="half_a_day", filepath="a", timeout=12 * 3600)
"""
    assert_marked("sensor-unbounded", source)


def test_crons_that_mean_what_they_say(assert_marked):
    source = """
for index, cron in enumerate(("*/60 * * * *", "0 */24 * * *", "0 9 1-7 * *", "0 9 1-3 * MON")):
    with DAG(f"cron_{index}", schedule=cron):
        step("a")
"""
    assert_marked("schedule-misread", source)


def test_settings_whose_partner_may_be_elsewhere(assert_marked):
    source = """
from shared import DEFAULTS
with DAG("shared", default_args=DEFAULTS): step("a")
with DAG("misspelt", default_args={"retires": 2, "retry_delay": 60}): step("a")
with DAG("no_catchup", catchup=False): step("a")
"""
    assert_marked("setting-without-effect", source, {"shared.py": 'DEFAULTS = {"retry_delay": 60}'})


def test_sensors_whose_runs_cannot_pile_up(assert_marked):
    source = """
with DAG("migration", schedule="@once", start_date=datetime(2025, 1, 1)):
    FileSensor(task_id="wait", filepath="a")

with DAG("serial", schedule="@daily", max_active_runs=1):
    FileSensor(task_id="wait", filepath="a")  # !
"""
    [finding] = assert_marked("sensor-unbounded", source)

    assert "no other run of the DAG can start" in finding.message
