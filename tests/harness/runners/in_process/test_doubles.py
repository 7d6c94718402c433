"""Test doubles and `only`."""

import pytest

from dag_gate import UsageError, fails, returns

pytestmark = pytest.mark.dag_gate(on="in-process")


@pytest.fixture
def calls():
    return []


@pytest.fixture
def pipeline(sdk, calls):
    """start >> extract >> double (mapped) >> total >> publish.send >> end"""
    from airflow.providers.standard.operators.empty import EmptyOperator

    def noted(context):
        calls.append(context["ti"].task_id)

    with sdk.DAG("d", default_args={"on_success_callback": noted}) as dag:

        @sdk.task(retries=2)
        def extract(source="{{ ds }}"):
            return [1, 2]

        @sdk.task
        def double(number):
            return 2 * number

        @sdk.task
        def total(numbers):
            return sum(numbers)

        @sdk.task
        def send(value, ti):
            return [value, ti.xcom_pull("extract", key="etag")]

        numbers = extract()
        EmptyOperator(task_id="start", on_success_callback=None) >> numbers
        amount = total(double.expand(number=numbers))
        with sdk.TaskGroup("publish"):
            sent = send(amount)
        sent >> EmptyOperator(task_id="end", trigger_rule="all_done")
    return dag


def test_a_result_is_replaced_and_the_rest_runs_on_it(run_dag, pipeline):
    run = run_dag(pipeline, doubles={"extract": returns([5, 6, 7], xcoms={"etag": "v1"})})

    assert run["publish.send"].returned == [36, "v1"]


def test_the_first_tries_fail(run_dag, pipeline):
    run = run_dag(pipeline, doubles={"extract": fails(ConnectionError("down"), times=2)})

    assert (run["extract"].tries, run["extract"].exception, run["total"].returned) == (3, None, 6)
    assert run["extract"].log.count("ConnectionError: down") == 2


def test_another_double_follows_the_failures(run_dag, pipeline):
    run = run_dag(pipeline, doubles={"extract": fails(times=1, then=returns([4]))})

    assert (run["extract"].tries, run["total"].returned) == (2, 8)


def test_one_mapped_instance_fails(run_dag, pipeline):
    run = run_dag(pipeline, doubles={("double", 1): fails(KeyError)})

    assert [task.state for task in run.instances("double")] == ["success", "failed"]
    assert run["total"].state == "upstream_failed"


def test_an_empty_operator_can_fail(run_dag, pipeline):
    assert run_dag(pipeline, doubles={"start": fails()})["extract"].state == "upstream_failed"


def test_decisions_are_acted_on(run_dag, sdk):
    def crash():
        raise AssertionError

    with sdk.DAG("d") as dag:
        left, right, gated = (sdk.task(task_id=name)(lambda: 1)() for name in "lrg")
        sdk.task.branch(task_id="choose")(crash)() >> [left, right]
        sdk.task.short_circuit(task_id="gate")(crash)() >> gated

    run = run_dag(dag, doubles={"choose": returns("r"), "gate": returns(False)})

    assert [run[name].state for name in "lrg"] == ["skipped", "success", "skipped"]


def test_only_runs_a_group_on_given_xcoms(run_dag, pipeline, calls):
    run = run_dag(pipeline, only=["publish"], doubles={"total": returns(9)})

    assert run["publish.send"].returned == [9, None]
    assert calls == ["publish.send"]
    assert (run["extract"].state, run["extract"].tries) == ("success", 0)
    assert "end" not in run.states


def test_only_fails_when_its_task_does(run_dag, pipeline):
    run = run_dag(pipeline, only=["extract"], doubles={"extract": fails()})

    assert run.state == "failed"


def test_only_feeds_a_mapped_task(run_dag, pipeline):
    run = run_dag(pipeline, only=["double", "total"], doubles={"extract": returns([10])})

    assert run["total"].returned == 20


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"doubles": {"extrct": returns()}}, "no task 'extrct'. Did you mean 'extract'"),
        ({"doubles": {"extract": [1]}}, r"Write returns\(VALUE\)"),
        ({"doubles": {("total", 0): fails()}}, "is not mapped"),
        ({"doubles": {("double", 7): fails()}}, "has no map index 7"),
        ({"only": ["publsh"]}, "Did you mean 'publish'"),
        ({"only": []}, "names no task"),
    ],
)
def test_what_matches_no_task_is_refused(run_dag, pipeline, options, message):
    with pytest.raises(UsageError, match=message):
        run_dag(pipeline, **options)
