"""Code in helper modules, and settings of the whole DAG or project."""

IMPORTS = """
from airflow.providers.standard.operators.python import PythonOperator
from airflow.sdk import DAG, task
"""


def places(findings):
    return [(finding.path, finding.line) for finding in findings]


def test_a_finding_points_into_the_helper_module(check_files):
    helper = 'def read(ti):\n    return ti.xcom_pull(task_ids="exprot")\n'
    dag = """
from common import steps
with DAG("d"):
    PythonOperator(task_id="export", python_callable=steps.read)
"""
    files = {"d.py": IMPORTS + dag, "common/steps.py": helper}

    [finding] = check_files(files, rule="xcom-unknown-task")

    assert (finding.path, finding.line, finding.task_id) == ("dags/common/steps.py", 2, "export")
    assert finding.fix == "Did you mean 'export'?"


def test_a_module_that_only_the_task_imports_is_read_but_not_run(check_files, tmp_path):
    mark = tmp_path / "ran"
    helper = f"""\
from airflow.utils.session import create_session
open({str(mark)!r}, "w").close()
def count():
    with create_session() as session:
        return session.query(1)
"""
    dag = """
with DAG("d"):
    @task
    def report():
        from include.history import count
        return count()
    report()
"""
    files = {"d.py": IMPORTS + dag, "../include/history.py": helper}

    findings = check_files(files, rule="task-uses-metadata-db")

    assert places(findings) == [("include/history.py", 4)]
    assert not mark.exists()


def test_native_rendering_keeps_a_pulled_list_a_list(check_files):
    dags = """
for native in (True, False):
    with DAG(f"native_{native}", render_template_as_native_obj=native):
        rows = PythonOperator(task_id="rows", python_callable=lambda: [1])
        rows >> task(lambda rows: sum(rows), task_id="total")("{{ ti.xcom_pull('rows') }}")
"""
    findings = check_files(IMPORTS + dags, rule="xcom-stringified")

    assert [finding.dag_id for finding in findings] == ["native_False"]


def test_shared_code_may_allow_for_a_task_that_only_some_dags_have(check_files):
    dags = """
def report(ti):
    print(ti.xcom_pull(task_ids="clean") or "not cleaned")
    print(ti.xcom_pull(task_ids="clean")["rows"])
for cleans in (True, False):
    with DAG(f"cleans_{cleans}"):
        last = PythonOperator(task_id="report", python_callable=report)
        if cleans:
            PythonOperator(task_id="clean", python_callable=lambda: {"rows": 1}) >> last
"""
    findings = check_files(IMPORTS + dags, rule="xcom-unknown-task")

    assert [(finding.dag_id, finding.line) for finding in findings] == [("cleans_False", 7)]


def test_a_wrong_id_is_reported_where_it_is_written(check_files):
    helper = "def read(source, ti):\n    return ti.xcom_pull(task_ids=source)\n"
    dag = """\
        from airflow.providers.standard.operators.python import PythonOperator
        from airflow.sdk import DAG
        from helper import read

        with DAG("d", schedule=None):
            PythonOperator(task_id="read", python_callable=read, op_args=["exprot"])
        """

    findings = check_files({"dag.py": dag, "helper.py": helper})

    assert [(it.rule, it.path, it.line) for it in findings] == [
        ("xcom-unknown-task", "dags/dag.py", 6)
    ]


def test_an_id_that_a_template_builds_from_a_param(check_files):
    dag = """\
        from airflow.providers.standard.operators.bash import BashOperator
        from airflow.sdk import DAG

        with DAG("d", schedule="@daily", params={"r": "eu"}):
            BashOperator(task_id="load_eu", bash_command="date") >> [
                BashOperator(task_id="a", bash_command="{{ ti.xcom_pull('load_' ~ params.r) }}"),
                BashOperator(task_id="b", bash_command="{{ ti.xcom_pull('lod_' ~ params.r) }}"),
                BashOperator(task_id="c", bash_command="{{ ti.xcom_pull('load_' ~ ds) }}"),
            ]
        """

    assert [(it.rule, it.task_id) for it in check_files(dag)] == [("xcom-unknown-task", "b")]


def test_a_custom_xcom_backend_may_store_anything(check_files):
    dag = """\
        from pathlib import Path
        from airflow.sdk import DAG, task

        with DAG("d", schedule=None):
            task(lambda: Path("a"), task_id="a")()
        """
    files = {
        "dag.py": dag,
        "../plugins/store.py": "from airflow.sdk.bases.xcom import BaseXCom\n"
        "class Store(BaseXCom): ...\n",
    }
    settings = '[tool.dag-gate.airflow.core]\nxcom_backend = "store.Store"\n'

    assert [it.rule for it in check_files(files)] == ["xcom-unserializable"]
    assert check_files({**files, "pyproject.toml": settings}) == []


def test_a_function_that_a_helper_module_does_not_have(check_files):
    helper = "def clean():\n    global LATE\n    LATE = 1\n"
    dag = """\
        import helper
        from airflow.sdk import DAG, task

        @task
        def run():
            print(helper.clean(), helper.LATE)
            helper.clean_rows()

        with DAG("d", schedule=None):
            run()
        """

    findings = check_files({"dag.py": dag, "helper.py": helper})

    assert [(it.rule, it.line) for it in findings] == [("missing-runtime-attribute", 7)]
