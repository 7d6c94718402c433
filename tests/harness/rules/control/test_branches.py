"""Branches and short circuits."""

PICK = """
def either(params):
    if params["x"]:
        return "a"
    return "b"

def computed(params):
    return params["x"]
"""


def test_joins_that_always_skip(assert_marked):
    source = """
with DAG("long_paths"):
    a, b, later = step("a"), step("b"), step("later")
    join = EmptyOperator(task_id="join")  # !
    BranchPythonOperator(task_id="pick", python_callable=either) >> [a, b]
    a >> later
    [later, b] >> join >> step("after")

with DAG("computed"):
    join = EmptyOperator(task_id="join")  # !
    task.branch(computed)() >> [step("a"), step("b"), step("c")] >> join

with DAG("none_skipped"):
    task.branch(either)() >> [step("a"), step("b")] >> step("join", "none_skipped")  # !

with DAG("tolerant_too_late"):
    join = EmptyOperator(task_id="join")  # !
    task.branch(either)() >> [step("a"), step("b")] >> join >> step("end", "none_failed")

with DAG("taskflow"):
    @task
    def a(): return 1
    @task
    def b(): return 2
    @task
    def merge(one, other): return one or other
    first, second = a(), b()
    task.branch(either)() >> [first, second]
    merge(first, second)  # !

with DAG("groups"):
    with TaskGroup("a") as a:
        [step("one"), step("two")] >> step("three")
    with TaskGroup("b") as b:
        step("one")
    task.branch(either)() >> [a, b] >> EmptyOperator(task_id="join")  # !

from airflow.providers.standard.operators.weekday import BranchDayOfWeekOperator
with DAG("weekday"):
    day = BranchDayOfWeekOperator(
        task_id="day", week_day="Monday", follow_task_ids_if_true="a", follow_task_ids_if_false="b"
    )
    day >> [step("a"), step("b")] >> EmptyOperator(task_id="join")  # !

with DAG("optional_step"):
    a = step("a")
    b = EmptyOperator(task_id="b")  # !
    task.branch(either)() >> [a, b]
    a >> b

def sometimes_both(params):
    return ["a", "b"] if params["x"] else "a"

with DAG("extra_path"):
    join = EmptyOperator(task_id="join")  # !
    task.branch(sometimes_both)() >> [step("a"), step("b")] >> join >> step("after")

with DAG("nested"):
    a, c, d = step("a"), step("c"), step("d")
    inner = task.branch(computed, task_id="b")()
    task.branch(either)() >> [a, inner]
    inner >> [c, d]
    [a, c] >> EmptyOperator(task_id="join")  # !
"""
    assert_marked("branch-join-skipped", PICK + source)


def test_joins_that_can_run(assert_marked):
    source = """
for rule in ("none_failed", "none_failed_min_one_success", "one_success", "all_done", "one_done"):
    with DAG(rule):
        task.branch(either)() >> [step("a"), step("b")] >> step("join", rule) >> step("end")

with DAG("both_together"):
    a, b, c = step("a"), step("b"), step("c")
    task.branch(lambda params: ["a", "b"] if params["x"] else "c", task_id="pick")() >> [a, b, c]
    [a, b] >> step("join")

with DAG("both_or_neither"):
    pick = task.branch(lambda params: ["a", "b"] if params["x"] else None, task_id="pick")
    pick() >> [step("a"), step("b")] >> step("join")

with DAG("extra_path_needs_the_main_one"):
    a, b = step("a"), step("b")
    task.branch(lambda params: ["a", "b"] if params["x"] else "a", task_id="pick")() >> [a, b]
    [a, b] >> step("compare")
    a >> step("publish")

with DAG("pair_or_alone_or_other"):
    def three_ways(params):
        if params["x"]:
            return ["a", "b"]
        return "a" if params["y"] else "c"
    a, b, c = step("a"), step("b"), step("c")
    task.branch(three_ways)() >> [a, b, c]
    [a, b] >> step("compare")

with DAG("computed_pair"):
    a, b, c = step("a"), step("b"), step("c")
    task.branch(computed)() >> [a, b, c]
    [a, b] >> step("join")

with DAG("computed_list"):
    def wanted(params):
        return [name for name in ("a", "b") if params[name]]
    task.branch(wanted)() >> [step("a"), step("b")] >> step("join")

with DAG("path_with_shared_input"):
    a, b = step("a"), step("b")
    task.branch(either)() >> [a, b]
    [a, step("shared")] >> step("after_a")

with DAG("optional_step"):
    a, b = step("a"), step("b", "none_failed_min_one_success")
    task.branch(either)() >> [a, b]
    a >> b

with DAG("tolerant_in_each_path"):
    a, b = step("a"), step("b")
    task.branch(either)() >> [a, b]
    [a >> step("a2", "none_failed"), b >> step("b2", "none_failed")] >> step("join")

from airflow.providers.standard.operators.latest_only import LatestOnlyOperator
with DAG("latest"):
    LatestOnlyOperator(task_id="latest") >> [step("a"), step("b")] >> step("join")
"""
    assert_marked("branch-join-skipped", PICK + source)


def test_options_that_are_never_chosen(assert_marked):
    source = """
with DAG("forgotten"):
    audit = EmptyOperator(task_id="audit", trigger_rule="all_done")  # !
    task.branch(either)() >> [step("a"), step("b"), audit]

with DAG("computed"):
    task.branch(computed)() >> [step("a"), step("b"), step("c")]

with DAG("after_an_option"):
    a, join = step("a"), step("join", "none_failed")
    task.branch(either)() >> [a, step("b"), join]
    a >> join

with DAG("misspelt_choice"):
    task.branch(either)() >> [step("a"), step("bb")]
"""
    assert_marked("branch-option-unreachable", PICK + source)


def test_short_circuits_that_ignore_trigger_rules(assert_marked):
    source = """
def due(params):
    return params["x"]

with DAG("two_gates"):
    join = step("join", "none_failed_min_one_success")
    ShortCircuitOperator(task_id="gate", python_callable=due) >> step("a") >> join  # !
    step("b") >> join

with DAG("leaked_cluster"):
    create, delete = step("create"), step("delete", "all_done")
    gate = ShortCircuitOperator(task_id="gate", python_callable=due)  # !
    create >> gate >> step("work") >> delete
    create >> delete

with DAG("only_a_marker"):
    task.short_circuit(due)() >> step("a") >> EmptyOperator(task_id="z", trigger_rule="none_failed")

with DAG("rule_for_all", default_args={"trigger_rule": "none_failed"}):
    task.short_circuit(due)() >> BashOperator(task_id="a", bash_command="x")

with DAG("nothing_to_clean"):
    task.short_circuit(due)() >> step("create") >> step("delete", "all_done")

for meant in (True, False):
    with DAG(f"explicit_{meant}"):
        gate = task.short_circuit(due, ignore_downstream_trigger_rules=meant)()
        gate >> step("a") >> step("report", "none_failed")

with DAG("rule_is_for_the_branch"):
    pick = task.branch(either)()
    task.short_circuit(due)() >> pick >> [step("a"), step("b")] >> step("join", "none_failed")
"""
    assert_marked("short-circuit-overrides-trigger-rule", PICK + source)


def test_branches_whose_choice_says_nothing_about_an_option(assert_marked):
    source = """
with DAG("switch"):
    task.branch(lambda: "a", task_id="pick")() >> [step("a"), step("b")]

def partly_computed(params):
    if params["x"]:
        return "a"
    return "b" if params["y"] else params["other"]

with DAG("partly_computed"):
    task.branch(partly_computed)() >> [step("a"), step("b"), step("c")]
"""
    assert_marked("branch-option-unreachable", source)


def test_joins_that_look_alike(assert_marked):
    source = """
with DAG("computed_optional_step"):
    a, b = step("a"), EmptyOperator(task_id="b")  # !
    task.branch(computed)() >> [a, b]
    a >> b

with DAG("no_branch"):
    step("fork") >> [step("a"), step("b")] >> step("join")

with DAG("one_option"):
    task.branch(computed)() >> step("a") >> step("b")

with DAG("mapped"):
    task.branch(lambda x: x, task_id="pick").expand(x=[1]) >> [step("a"), step("b")] >> step("join")

with DAG("alert"):
    task.branch(either)() >> [step("a"), step("b")] >> step("alert", "one_failed")

with DAG("never_chosen_is_another_finding"):
    task.branch(either)() >> [step("a"), step("b"), step("c")]
"""
    assert_marked("branch-join-skipped", PICK + source)


def test_which_tasks_a_short_circuit_wrongs(assert_marked):
    source = """
def gate(**settings):
    return ShortCircuitOperator(task_id="gate", python_callable=lambda ds: ds, **settings)

def marker(**settings):
    return EmptyOperator(task_id="z", trigger_rule="none_failed", **settings)

with DAG("once_for_each_gate"):
    due = ShortCircuitOperator(task_id="gate", python_callable=lambda ds: ds)  # !
    due >> step("a") >> [step("b", "none_failed"), step("c", "none_failed")]

with DAG("marker_with_an_outlet"):
    due = ShortCircuitOperator(task_id="gate", python_callable=lambda ds: ds)  # !
    due >> step("a") >> marker(outlets=[Asset("done")])

with DAG("marker_before_work"):
    due = ShortCircuitOperator(task_id="gate", python_callable=lambda ds: ds)  # !
    due >> step("a") >> marker() >> step("b")

with DAG("teardown"):
    gate() >> step("a") >> step("stop").as_teardown()

with DAG("join_of_skipped_work"):
    gate() >> [step("a"), step("b")] >> step("end", "none_failed")

with DAG("skipped_anyway"):
    gate() >> step("a") >> step("b", "none_failed_min_one_success")

with DAG("rule_for_all"):
    gate(trigger_rule="none_failed") >> step("a") >> step("b", "none_failed")
"""
    assert_marked("short-circuit-overrides-trigger-rule", source)
