"""Failures that end green, and trigger rules that do not fit the wiring."""


def test_masked_failures(assert_marked):
    source = """
with DAG("cleanup_then_end"):
    step("train") >> step("stop", "all_done") >> EmptyOperator(task_id="end")  # !

with DAG("empty_end"):
    end = EmptyOperator(task_id="end", trigger_rule=TriggerRule.ALL_DONE)  # !
    [step("a"), step("b")] >> end

with DAG("alert_only"):
    step("load") >> step("alert", "one_failed")  # !

with DAG("rollback_only"):
    step("load") >> step("roll_back", "all_failed")  # !

with DAG("both_outcomes_then_end"):
    outcomes = [step("publish"), step("alert", "one_failed")]
    step("load") >> outcomes >> step("finish", "all_done")  # !

with DAG("alert_is_the_one_success"):
    outcomes = [step("publish"), step("alert", "one_failed")]
    step("load") >> outcomes >> step("end", "one_success")  # !

with DAG("cleanup_in_the_middle"):
    step("load") >> step("drop_staging", "all_done") >> step("publish")  # !

with DAG("from_defaults", default_args={"trigger_rule": "all_done"}):  # !
    BashOperator(task_id="a", bash_command="x") >> BashOperator(task_id="b", bash_command="x")

with DAG("taskflow"):
    @task
    def work(part): print(part)
    @task(trigger_rule="all_done")  # !
    def tidy(): print("tidy")
    work.expand(part=[1, 2]) >> tidy()

with DAG("teardown_that_counts"):
    setup = step("create")
    stop = BashOperator(task_id="stop", bash_command="stop-cluster")  # !
    setup >> step("train") >> stop.as_teardown(setups=setup, on_failure_fail_dagrun=True)
"""
    assert_marked("failure-masked", source)


def test_failures_that_show_or_are_expected(assert_marked):
    source = """
def fail():
    raise RuntimeError("a task failed")

with DAG("second_leaf"):
    step("train") >> [step("stop", "all_done"), EmptyOperator(task_id="end")]

with DAG("teardown"):
    step("train") >> step("stop").as_teardown() >> step("notify")

with DAG("watcher") as watched:
    step("train") >> step("stop", "all_done")
    list(watched.tasks) >> task(fail, trigger_rule="one_failed")()

with DAG("raises_in_helper"):
    step("train") >> task(lambda: fail(), task_id="verdict", trigger_rule="all_done")()

with DAG("exits"):
    alert = BashOperator(task_id="alert", bash_command="page; exit 1", trigger_rule="one_failed")
    step("train") >> alert

class Verdict(BaseOperator):
    def execute(self, context):
        sys.exit(1)

with DAG("checked_later"):
    step("train") >> step("stop", "all_done") >> Verdict(task_id="end")

with DAG("fallback"):
    step("read") >> step("read_backup", "all_failed")

with DAG("second_source"):
    step("read_ftp") >> step("read_bucket", "all_failed")

for name in ("clean_orders", "close_books", "plan_logistics", "call_endpoint"):
    with DAG(name):
        step("enrich") >> step(name, "all_done") >> step("publish")

with DAG("any_mirror"):
    [step("a"), step("b")] >> step("load", "one_success")

with DAG("best_effort"):
    step("enrich") >> step("build", "all_done") >> step("publish")

with DAG("side_path"):
    load = step("load")
    load >> step("publish")
    load >> step("warm") >> EmptyOperator(task_id="ignore", trigger_rule="all_done")
"""
    assert_marked("failure-masked", source)


def test_trigger_rules_that_are_never_met(assert_marked):
    source = """
with DAG("both_outcomes"):
    end = EmptyOperator(task_id="end")  # !
    step("load") >> [step("ok"), step("alert", "one_failed")] >> end >> step("after")

with DAG("fallback"):
    main, use = step("main"), EmptyOperator(task_id="use")  # !
    main >> step("backup", "all_failed") >> use
    main >> use

with DAG("tolerant_join"):
    step("load") >> [step("ok"), step("alert", "one_failed")] >> step("end", "one_success")

with DAG("after_handler"):
    step("load") >> step("alert", "one_failed") >> step("ticket")

with DAG("other_work_may_fail"):
    a, b, end = step("a"), step("b"), step("end")
    [a, b] >> step("alert", "one_failed") >> end
    a >> end
"""
    assert_marked("trigger-rule-never-met", source)


def test_trigger_rules_that_do_not_apply(assert_marked):
    source = """
with DAG("orders"):
    load = step("load")
    step("unwired", "one_failed")  # !
    load >> step("tidy", "always")  # !
    load >> step("wired", "one_failed")
    step("root", "always")
"""
    assert_marked("trigger-rule-ignored", source)


def test_teardowns_that_do_not_wait(assert_marked):
    source = """
with DAG("taskflow"):
    @setup
    def create(): return "cluster"
    @teardown
    def delete(name): print(name)
    name = create()
    name >> step("train")
    delete(name)  # !

with DAG("scope"):
    with step("stop").as_teardown(setups=step("create")):
        step("train")

with DAG("work_after_teardown"):
    create = step("create")
    step("stop").as_teardown(setups=create) >> (report := step("report"))
    create >> report
"""
    assert_marked("teardown-too-early", source)


def test_missing_dependencies(assert_marked):
    source = """
from airflow.sdk import chain

with DAG("after_the_loop"):
    for store in ("north", "south", "west"):
        load = BashOperator(task_id=store, bash_command="load")  # !
    load >> step("report")

with DAG("one_of_the_loop_by_name"):
    loads = {}
    for store in ("north", "south"):
        made = BashOperator(task_id=store, bash_command="load")
        loads[store] = made
    loads["south"] >> step("report")
    made = step("audit")

@task
def clean(*parts): print(parts)

with DAG("called_again"):
    step("load") >> clean()
    clean() >> step("publish")  # !

with DAG("before_and_after"):
    clean() >> step("load") >> clean()

with DAG("other_arguments"):
    step("load") >> clean("north")
    clean("south") >> step("publish")

with DAG("slips"):
    a, b, c = step("a"), step("b"), step("c")
    a >> b, c  # !
    a >> b, a >> c
    chain([step("d"), step("e")])  # !
    steps = [step(name) for name in "fg"]
    chain(steps)  # !
    chain(*steps)
    chain(a, steps)
    chain([a])

with DAG("loose_sensor"):
    FileSensor(task_id="wait", filepath="a")  # !
    step("load") >> step("publish")

with DAG("side_by_side"):
    for store in ("north", "south"):
        step(store)
    step("audit") >> step("report")
    FileSensor(task_id="watchdog", filepath="a", on_failure_callback=print)
"""
    assert_marked("dependency-missing", source)
