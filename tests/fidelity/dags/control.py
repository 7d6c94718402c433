"""Branches, trigger rules, setup and teardown, and mapping."""

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, task, task_group


@task
def ok(value=None):
    return value


@task
def bad():
    raise ValueError("broken")


def step(name, **arguments):
    return ok.override(task_id=name, **arguments)()


with DAG("branches", schedule=None):

    @task.branch
    def choose():
        return "left"

    @task.short_circuit
    def gate():
        return False

    left, right = step("left"), step("right")
    choose() >> [left, right]
    right >> step("after_right")
    [left, right] >> step("join", trigger_rule="none_failed_min_one_success")
    [left, right] >> EmptyOperator(task_id="naive_join")
    gate() >> step("gated") >> step("gated_anyway", trigger_rule="all_done")

with DAG("trigger_rules", schedule=None):
    upstream = [EmptyOperator(task_id="good"), bad()]
    rules = "all_success all_failed all_done one_failed one_success none_failed none_skipped"
    for rule in rules.split():
        upstream >> EmptyOperator(task_id=rule, trigger_rule=rule)

with DAG("teardown_after_failure", schedule=None):
    create = step("create")
    create >> step("first") >> bad() >> step("destroy").as_teardown(setups=create)

with DAG("failed_teardown", schedule=None):
    create = step("create")
    create >> step("work") >> bad().as_teardown(setups=create)

with DAG("mapping", schedule=None):

    @task
    def invert(number):
        return 4 // number

    @task(trigger_rule="all_done")
    def total(numbers):
        return sum(numbers)

    @task_group
    def each(number):
        ok.override(task_id="keep")(invert(number))

    numbers = ok.override(task_id="numbers")([1, 0, 2])
    total(invert.expand(number=numbers))
    each.expand(number=numbers)
    ok.override(task_id="over_nothing").expand(value=ok.override(task_id="nothing")([]))
