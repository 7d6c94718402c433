"""Our table of trigger rules, against runs that Airflow decides."""

import pytest
from airflow.sdk import DAG, TriggerRule, task
from airflow.sdk.exceptions import AirflowSkipException

from dag_gate.rules.graph.flow import TRIGGER_RULES, Reaction

pytestmark = pytest.mark.dag_gate(on="in-process")


def succeed():
    pass


def skip():
    raise AirflowSkipException


def fail():
    raise RuntimeError("meant to fail")


def test_the_table_is_what_airflow_does(run_dag):
    with DAG("trigger_rules", schedule=None) as dag:
        good, good_too = (task(succeed, task_id=name)() for name in ("good", "good_too"))
        skipped, skipped_too = (task(skip, task_id=name)() for name in ("skipped", "skipped_too"))
        upstream = Reaction(
            all_succeed=[good, good_too],
            one_skipped=[good, skipped],
            all_skipped=[skipped, skipped_too],
            one_failed=[good, task(fail)()],
        )
        for rule in TriggerRule:
            for case, tasks in upstream._asdict().items():
                follower = task(succeed, task_id=f"{rule.value}.{case}", trigger_rule=rule)()
                tasks >> follower
                if rule == TriggerRule.ALL_DONE_SETUP_SUCCESS:
                    follower.as_teardown()

    run = run_dag(dag)

    assert {
        rule.value: Reaction(*(run[f"{rule.value}.{case}"].state for case in Reaction._fields))
        for rule in TriggerRule
    } == TRIGGER_RULES


@pytest.mark.parametrize(("counts", "state"), [(False, "failed"), (True, "success")])
def test_a_teardown_that_counts_hides_a_failure(run_dag, counts, state):
    with DAG("teardown", schedule=None) as dag:
        task(fail)() >> task(succeed)().as_teardown(on_failure_fail_dagrun=counts)

    assert run_dag(dag).state == state
