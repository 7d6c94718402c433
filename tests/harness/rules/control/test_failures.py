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


def test_what_counts_as_work_and_as_winding_up(assert_marked):
    source = """
with DAG("two_endings_one_finding"):
    step("load") >> [step("a", "all_done"), step("b", "all_done")]  # !

with DAG("behind_a_marker"):
    step("load") >> EmptyOperator(task_id="loaded") >> step("stop", "all_done")  # !

with DAG("only_chores_follow"):
    step("load") >> step("tally", "all_done") >> step("notify")  # !

with DAG("a_skip_is_no_failure"):
    @task(trigger_rule="all_done")  # !
    def summarise(params):
        if params["quiet"]:
            raise AirflowSkipException("nothing to say")
    step("load") >> summarise()

with DAG("skips_or_fails"):
    @task(trigger_rule="all_done")
    def judge(params):
        if params["quiet"]:
            raise AirflowSkipException("nothing to say")
        raise RuntimeError
    step("load") >> judge()

with DAG("any_alarm"):
    step("load") >> step("call_the_boss", "one_failed")  # !

with DAG("first_to_end"):
    [step("a"), step("b")] >> step("notify", "one_done")  # !

with DAG("race"):
    [step("a"), step("b")] >> step("load", "one_done")
    [step("c"), step("d")] >> step("notify", "one_success")

with DAG("no_work"):
    EmptyOperator(task_id="begin") >> step("stop", "all_done")

with DAG("said_to_be_optional"):
    step("optional_enrich") >> step("stop", "all_done")

with DAG("named_fallback"):
    [step("a"), step("b")] >> step("use_backup", "one_failed")

with DAG("only_chores_are_hidden"):
    load = step("load")
    load >> step("publish")
    load >> [step("alert", "one_failed"), step("tidy", "all_done")] >> step("end", "all_done")

with DAG("library_check"):
    step("load") >> wait("x", "verify_states", trigger_rule="all_done")

with DAG("checked_at_the_very_end"):
    verdict = BashOperator(task_id="final", bash_command="states || exit 1")
    step("load") >> step("stop", "all_done") >> step("notify") >> verdict

with DAG("work_further_down"):
    step("enrich") >> step("build", "all_done") >> step("notify") >> step("publish")
"""
    assert_marked("failure-masked", source)


def test_a_fallback_needs_all_its_sources_to_fail(assert_marked):
    source = """
with DAG("orders"):
    a, b, use = step("a"), step("b"), EmptyOperator(task_id="use")  # !
    [a, b] >> step("backup", "all_failed") >> use
    a >> use

with DAG("after_the_fallback"):
    step("a") >> step("backup", "all_failed") >> step("use")
"""
    assert_marked("trigger-rule-never-met", source)


def test_setups_and_teardowns_side_by_side(assert_marked):
    source = """
with DAG("orders"):
    network = step("network").as_setup()
    network >> [step("disk").as_setup(), step("drop_a").as_teardown(), step("drop_b").as_teardown()]
"""
    assert_marked("teardown-too-early", source)


def test_tasks_that_stand_alone_on_purpose(assert_marked):
    source = """
with DAG("nothing_wired"):
    for store in ("north", "south"):
        load = BashOperator(task_id=store, bash_command="load")
    print(load)

with DAG("only_sensors"):
    FileSensor(task_id="a", filepath="a")
    EmptyOperator(task_id="begin") >> FileSensor(task_id="b", filepath="b")

with DAG("sensors_with_a_purpose"):
    FileSensor(task_id="announce", filepath="a", outlets=[Asset("a")])
    step("order") >> FileSensor(task_id="confirm", filepath="b")

@task
def ping(): print("ping")

with DAG("after_each"):
    step("a") >> ping()
    step("b") >> ping() >> step("c")

with DAG("before_each"):
    step("a") >> ping() >> step("b")
    ping() >> step("c")
"""
    assert_marked("dependency-missing", source)
