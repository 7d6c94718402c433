"""`run_task` and `render_task`."""

import pytest

from dag_gate import RunError, UsageError, returns


@pytest.fixture
def dag(sdk):
    from airflow.providers.standard.operators.bash import BashOperator

    with sdk.DAG("d", params={"table": sdk.Param("sales", type="string")}) as dag:

        @sdk.task
        def extract():
            raise AssertionError

        @sdk.task
        def scale(number):
            return number * int(sdk.Variable.get("factor"))

        @sdk.task(retries=3)
        def total(numbers, ti):
            print("adding")
            ti.xcom_push("host", sdk.BaseHook.get_connection("db").host)
            return sum(numbers), numbers[-1]

        total(scale.expand(number=extract()))
        BashOperator(
            task_id="copy",
            bash_command="cp {{ ti.xcom_pull('extract', key='file') }} {{ params.table }}/{{ ds }}",
        )
    return dag


def test_a_task_runs_on_given_xcoms(run_task, dag):
    task = run_task(dag, "total", xcoms={"scale": [1, 2]}, connections={"db": "postgres://h"})

    assert (task.state, task.xcoms) == ("success", {"host": "h", "return_value": (3, 2)})
    assert "[INFO] adding" in task.log


def test_a_mapped_instance_runs(run_task, dag):
    task = run_task(dag, "scale", map_index=1, xcoms={"extract": [3, 4]}, variables={"factor": 5})

    assert task.returned == 20


def test_a_failure_is_final(run_task, dag):
    task = run_task(dag, "total", xcoms={"scale": [1]})

    assert (task.state, task.exception.type) == ("failed", "AirflowNotFoundException")


def test_there_is_no_database(run_task, dag_of):
    def query():
        from airflow.settings import Session

        Session()

    assert "not allowed" in run_task(dag_of(query), "query").exception.message


def test_fields_are_rendered(render_task, dag):
    xcoms = {"extract": returns(xcoms={"file": "a.csv"})}
    fields = render_task(dag, "copy", xcoms=xcoms, conf={"table": "t"}, logical_date="2024-03-01")

    assert fields["bash_command"] == "cp a.csv t/2024-03-01"


def test_a_template_that_cannot_be_rendered_is_an_error(render_task, dag):
    with pytest.raises(RunError, match=r"copy cannot be rendered: .*'ds' is undefined"):
        render_task(dag, "copy", logical_date=None)


@pytest.mark.parametrize(
    ("task_id", "options", "message"),
    [
        ("totl", {}, "Did you mean 'total'"),
        ("total", {"xcoms": {"scal": 1}}, "Did you mean 'scale'"),
        ("total", {"map_index": 0}, "is not mapped"),
        ("copy", {"conf": {"table": 1}}, "refuses this conf"),
        ("scale", {}, "Say which instance"),
        ("copy", {"conf": {"tabel": "t"}}, "Did you mean 'table'"),
    ],
)
def test_wrong_calls(run_task, dag, task_id, options, message):
    with pytest.raises(UsageError, match=message):
        run_task(dag, task_id, **options)
