"""Sensors and triggers that reach into other DAGs."""

LOADER = """
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import TaskGroup, dag

@dag("orders_load_eu", schedule="@daily")
def refresh():
    with TaskGroup("stage"):
        EmptyOperator(task_id="copy")
    EmptyOperator(task_id="publish")

refresh()
"""


def test_unknown_targets(assert_marked):
    source = """
with DAG("caller", schedule="@daily"):
    start("order_load_eu", "a")  # !
    start("loader", "named_after_the_file")  # !
    TriggerDagRunOperator.partial(task_id="b").expand(trigger_dag_id=["Orders-Load-EU"])  # !
    start("refresh", "named_after_the_function")  # !
    wait("orders_laod_eu", "c")  # !
    wait("orders_load_eu", "d", external_task_id="copy")  # !
    wait("orders_load_eu", "e", external_task_id="stage")  # !
    wait("orders_load_eu", "f", external_task_ids=["publish", "gone"])  # !
    wait("orders_load_eu", "g", external_task_group_id="staging")  # !
    wait("orders_load_eu", "h", external_task_ids="publish")  # !
    wait("orders_eu", "renamed", external_task_id="stage.copy")  # !

    start("orders_load_us", "sibling")
    wait("orders_load_us", "sibling_task", external_task_id="stage.copy")
    start("billing", "elsewhere")
    start("{{ params.target }}", "template")
    start("orders_loads_eu", "declared")
    wait("orders_load_eu", "i", external_task_id="stage.copy")
    wait("orders_load_eu", "j", external_task_group_id="stage")
    wait("orders_load_eu", "k", external_task_id="{{ params.task }}")
"""
    settings = '[tool.dag-gate]\nexternal-dags = ["orders_loads_*"]\n'
    others = {"loader.py": LOADER, "pyproject.toml": settings}
    findings = assert_marked("cross-dag-unknown-target", source, others)
    assert {finding.related_files for finding in findings} == {("dags/loader.py",)}


TARGETS = """
JAN = datetime(2025, 1, 1)
for name, schedule in {
    "two": "0 2 * * *", "weekdays": "0 2 * * 1-5", "hourly": "@hourly", "manual": None,
    "handed": None, "on_asset": [Asset("a")], "drifting": timedelta(days=1),
    "interval": CronDataIntervalTimetable("0 2 * * *", "UTC"),
}.items():
    with DAG(name, schedule=schedule, start_date=JAN):
        step("a")
with DAG("london", schedule="0 2 * * *", start_date=pendulum.instance(JAN, tz="Europe/London")):
    step("a")
with DAG("anchored", schedule=timedelta(hours=6), start_date=JAN, catchup=True):
    step("a")

def hours(count):
    return timedelta(hours=count)

def back(date, count):
    return date - hours(count)
"""


def test_sensors_whose_dates_do_not_meet(assert_marked):
    source = """
with DAG("four", schedule="0 4 * * *"):
    wait("two", "wrong_sign", execution_delta=hours(-2))  # !
    wait("two", "function", execution_date_fn=lambda date: date - timedelta(hours=1))  # !
    wait("two", "partial", execution_date_fn=functools.partial(back, count=1))  # !
    wait("two", "midnight", execution_date_fn=lambda date, **_: date.start_of("day"))  # !
    wait("two", "tomorrow", execution_delta=hours(-22), timeout=3600)  # !
    wait("weekdays", "weekend", execution_delta=hours(2))  # !
    wait("london", "summer", execution_delta=hours(2))  # !
    start("manual")
    ExternalTaskSensor(task_id="no_schedule", external_dag_id="manual")  # !
    ExternalTaskSensor(task_id="no_date", external_dag_id="on_asset")  # !
    wait("drifting", "drift", execution_delta=hours(4))  # !
    ExternalTaskSensor(task_id="between", external_dag_id="anchored")  # !

with DAG("consumer", schedule=[Asset("a")]):
    ExternalTaskSensor(task_id="wait", external_dag_id="two")  # !
"""
    findings = assert_marked("cross-dag-sensor-misaligned", TARGETS + source)
    assert findings[0].fix == "Pass execution_delta=timedelta(hours=2)."


def test_sensors_whose_dates_meet(assert_marked):
    source = """
def latest(date):
    raise SystemExit("this would ask a database, and must not be called")

with DAG("four", schedule="0 4 * * *"):
    wait("two", "delta", execution_delta=hours(2))
    wait("two", "yesterday", execution_delta=hours(26))
    wait("two", "function", execution_date_fn=lambda date: date.replace(hour=2))
    wait("two", "opaque", execution_date_fn=latest)
    wait("two", "context", execution_date_fn=lambda date, data_interval_end: data_interval_end)
    wait("hourly", "list", execution_date_fn=lambda d: [d.subtract(hours=n) for n in range(3)])
    wait("interval", "data_interval", execution_delta=hours(26))
    wait("anchored", "anchored", execution_delta=hours(4))
    wait("weekdays", "soft", execution_delta=hours(2), soft_fail=True)
    gate = task.short_circuit(lambda logical_date: logical_date.weekday() < 5, task_id="gate")
    gate() >> wait("weekdays", "gated", execution_delta=hours(2))
    start("handed", logical_date="{{ logical_date }}") >> wait("handed", "handed")
    wait("elsewhere", "elsewhere")
    wait("manual", "started_from_elsewhere")

for name, zone in (("berlin", "Europe/Berlin"), ("paris", "Europe/Paris")):
    begin = pendulum.datetime(2025, 1, 1, tz=zone)
    with DAG(name, schedule="0 5 * * 0" if name == "paris" else "0 1 * * 0", start_date=begin):
        wait("berlin", execution_delta=hours(4)) if name == "paris" else step("a")

with DAG("by_hand"):
    wait("two")
"""
    assert_marked("cross-dag-sensor-misaligned", TARGETS + source)


def test_sensors_on_tasks_that_a_branch_skips(assert_marked):
    source = """
with DAG("tills", schedule="@daily"):
    pick = task.branch(lambda params: params["x"], task_id="pick")
    pick() >> [step("full"), step("delta")] >> step("join", "none_failed")

with DAG("report", schedule="@daily"):
    wait("tills", "a", external_task_id="full")  # !
    wait("tills", "b", external_task_id="full", skipped_states=["skipped"])
    wait("tills", "c", external_task_id="join")
"""
    assert_marked("cross-dag-sensor-on-skipped-task", source)


def test_deadlocks(assert_marked):
    source = """
with DAG("a", schedule="@daily"):
    wait("b", external_task_id="work") >> step("work")  # !
with DAG("b", schedule="@daily"):
    with TaskGroup("group"):
        wait("c") >> step("inner")
    wait("b", "after", external_task_group_id="group") >> step("work")
with DAG("c", schedule="@daily"):
    wait("a", external_task_id="work")

with DAG("own_run", schedule="@daily"):
    wait("own_run")  # !

with DAG("early", schedule="0 1 * * *"):
    wait("late", execution_delta=timedelta(hours=-2))  # !
with DAG("late", schedule="0 3 * * *"):
    wait("early", execution_date_fn=lambda date: date.subtract(hours=2))

with DAG("parent", schedule="@daily"):
    start("child", wait_for_completion=True, logical_date="{{ logical_date }}") >> step("work")
with DAG("child"):
    wait("parent", external_task_id="work")  # !

with DAG("again", max_active_runs=1):
    start("again", wait_for_completion=True)  # !

with DAG("yesterday", schedule="@daily"):
    wait("yesterday", execution_delta=timedelta(days=1)) >> step("work")
with DAG("ping", schedule="@daily"):
    step("first") >> wait("pong") >> step("last")
with DAG("pong", schedule="@daily"):
    wait("ping", external_task_id="first")
with DAG("either", schedule="@daily"):
    [wait("either", external_task_id="work"), step("other")] >> step("work", "one_success")
"""
    assert_marked("cross-dag-deadlock", source)


def test_loops(assert_marked):
    source = """
with DAG("a"): start("b")  # !
with DAG("b"): step("write", outlets=[Asset("x")])
with DAG("c", schedule=Asset("x") | Asset("other")): start("a")

def stop_when_empty():
    raise AirflowSkipException

with DAG("drains"): task(stop_when_empty)() >> start("drains")
with DAG("paced"): FileSensor(task_id="wait", filepath="a") >> start("paced")
with DAG("retry"): step("work") >> start("retry", trigger_rule="one_failed")
with DAG("needs_both", schedule=[Asset("y"), Asset("z")]): step("write", outlets=[Asset("y")])
"""
    assert_marked("cross-dag-loop", source)


def test_conf_that_params_refuse(assert_marked):
    source = """
PARAMS = {"day": Param(type="string"), "copies": Param(1, type="integer", minimum=1), "region": ""}
with DAG("labels", params=PARAMS): step("a")
with DAG("closed", allowed_run_types=["manual"]): step("a")

with DAG("caller"):
    start("labels", "missing")  # !
    start("labels", "low", conf={"day": "x", "copies": 0})  # !
    start("labels", "text", conf={"day": "x", "copies": "{{ params.n }}"})  # !
    start("labels", "slip", conf={"day": "x", "regoin": "us"})  # !
    start("closed", "closed")  # !
    start("labels", "fine", conf={"day": "{{ ds }}", "copies": 2, "note": {"a": {"b": 1}}})
    start("labels", "computed", conf=step("a").output)
    start("labels", "value", conf={"day": "x", "copies": step("b").output})

with DAG("native", render_template_as_native_obj=True):
    start("labels", conf={"day": "x", "copies": "{{ params.n }}"})
"""
    assert_marked("cross-dag-trigger-refused", source)


def test_triggers_that_repeat_a_run(assert_marked):
    source = """
with DAG("caller", schedule="@daily"):
    start("x", "id", trigger_run_id="nightly")  # !
    start("x", "date", logical_date=datetime(2025, 1, 1))  # !
    start("x", "reset", trigger_run_id="nightly", reset_dag_run=True)
    start("x", "template", trigger_run_id="{{ run_id }}")
    start("x", "day", trigger_run_id="load_{{ ds }}")
    fan_out = functools.partial(TriggerDagRunOperator.partial, logical_date="{{ logical_date }}")
    fan_out(task_id="same", trigger_dag_id="x").expand(conf=[{"a": 1}, {"a": 2}])  # !
    fan_out(task_id="each").expand(trigger_dag_id=["x", "y"])

with DAG("hourly", schedule="@hourly"):
    start("x", "day", logical_date="{{ ds }}")  # !
    start("x", "moment", trigger_run_id="{{ ds }}_{{ ts }}")
"""
    assert_marked("cross-dag-trigger-repeats-run", source)


def test_names_that_are_no_evidence_of_a_slip(assert_marked):
    source = """
with DAG("tills_eu", schedule="@daily"): step("load") >> step("copy_rows")
with DAG("rates_v2", schedule="@daily"): step("copy_rows")
with DAG("stock_v2"): step("a")
with DAG("caller", schedule="@daily"):
    start("stock", "the_only_way_to_start_stock_v2")  # !
    start("rates", "another_version_runs_by_itself")
    start("callers", "not_itself")
    start("tills_eus", "its_file_is_broken")
    wait("tills", "one_word", external_task_id="load")
    wait("tills", "common_task", external_task_id="copy_rows")
"""
    files = {"tills_eus.py": "import airflow_dag_library"}
    assert_marked("cross-dag-unknown-target", source, files, may_fail=True)


def test_the_fix_for_an_unknown_task_names_the_cause(assert_marked):
    source = """
with DAG("caller", schedule="@daily"):
    wait("orders_load_eu", "a", external_task_id="copy")  # !
    wait("orders_load_eu", "b", external_task_id="stage")  # !
    wait("orders_load_eu", "c", external_task_group_id="publish")  # !
"""
    findings = assert_marked("cross-dag-unknown-target", source, {"loader.py": LOADER})
    assert [finding.fix for finding in findings] == [
        "A task's id includes its group: use 'stage.copy'.",
        "That is a task group: pass it as external_task_group_id.",
        "That is a task: pass it as external_task_id.",
    ]


def test_dates_of_triggered_and_gated_sensors(assert_marked):
    source = """
with DAG("same_times", schedule="0 2 * * *", start_date=JAN):
    wait("two", "needless_delta", execution_delta=hours(1))  # !
    wait("two", "soft_but_never", execution_delta=hours(1), soft_fail=True)  # !
    wait("two", "noon", execution_date_fn=lambda date: date.replace(day=1, hour=12))  # !
    wait("two", "first_of_month", execution_date_fn=lambda date: date.replace(day=1))
    step("long") >> wait("two", "after_work", execution_delta=hours(-24), timeout=600)
    start("undated")
    start("hourly", "extra_run", logical_date="{{ logical_date - macros.timedelta(minutes=5) }}")
    wait("hourly", "for_the_extra_run", execution_delta=timedelta(minutes=5))

with DAG("undated"):
    ExternalTaskSensor(task_id="wait", external_dag_id="two")  # !
    wait("manual", "both_by_hand")

with DAG("by_hand"):
    wait("undated")
"""
    findings = assert_marked("cross-dag-sensor-misaligned", TARGETS + source)
    assert "needs no offset" in findings[0].fix


def test_sensors_that_expect_a_skip(assert_marked):
    source = """
with DAG("tills", schedule="@daily"):
    with TaskGroup("full") as full:
        step("load")
    task.branch(lambda params: params["x"], task_id="pick")() >> [full, step("delta")]

with DAG("plain", schedule="@daily"): step("load")

with DAG("report", schedule="@daily"):
    ExternalTaskSensor(task_id="a", external_dag_id="tills", external_task_group_id="full")  # !
    wait("tills", "b", external_task_id="delta", allowed_states=["success", "skipped"])
    wait("tills", "c", external_task_id="delta", soft_fail=True)
    wait("plain", "d", external_task_id="load")
    gate = task.short_circuit(lambda params: params["x"], task_id="gate")
    gate() >> wait("tills", "e", external_task_id="delta")

with DAG("monthly", schedule="@monthly"):
    wait("tills", external_task_id="full.load")
"""
    assert_marked("cross-dag-sensor-on-skipped-task", source)


def test_circles_that_can_open(assert_marked):
    source = """
def gate():
    return ShortCircuitOperator(task_id="gate", python_callable=lambda ds: ds)

OWN_DATE = {"logical_date": "{{ logical_date }}"}
for name, settings in {"no_wait": OWN_DATE, "other_date": {"wait_for_completion": True}}.items():
    with DAG(name, schedule="@daily", max_active_runs=1):
        start(f"{name}_child", **settings)
    with DAG(f"{name}_child"):
        wait(name)

with DAG("gated_parent"): gate() >> start("gated_child", wait_for_completion=True, **OWN_DATE)
with DAG("gated_child"): wait("gated_parent")
with DAG("gated"): gate() >> wait("gated")
with DAG("running"): wait("running", allowed_states=["running"])
with DAG("some_date"): wait("some_date", execution_date_fn=lambda date, ti: ti)
with DAG("some_task"): wait("some_task", external_task_id="{{ params.task }}")
with DAG("always"): wait("always", external_task_id="work") >> step("work", "always")
with DAG("room_for_more"): start("room_for_more", wait_for_completion=True)
with DAG("hands_over", max_active_runs=1): start("hands_over")

with DAG("only_way_in"):
    wait("only_way_in", external_task_id="work") >> step("work", "one_success")  # !
with DAG("needs_both"):
    [wait("needs_both", external_task_id="work"), step("other")] >> step("work")  # !
"""
    assert_marked("cross-dag-deadlock", source)


def test_loops_that_end(assert_marked):
    source = """
with DAG("same_run"): start("same_run", trigger_run_id="once")
with DAG("skips"): start("skips", skip_when_already_exists=True)
with DAG("mapped"): task(lambda x: x, task_id="a").expand(x=[1]) >> start("mapped")
with DAG("alias", schedule=AssetAlias("x")): step("a", outlets=[AssetAlias("x")])
"""
    assert_marked("cross-dag-loop", source)


def test_a_fixed_run_id_in_a_dag_that_is_run_by_hand(assert_marked):
    source = 'with DAG("once"): start("x", trigger_run_id="migration")'
    assert_marked("cross-dag-trigger-repeats-run", source)
