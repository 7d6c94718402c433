"""Finding a DAG in a project."""

import subprocess
import sys
import zipfile

import pytest

from dag_gate import RunError, UsageError, run_dag, run_task

DAG = """
from airflow.sdk import DAG, Variable, task
{preamble}
with DAG({dag_id}):
    task(task_id="t")(lambda: {value})()
"""


def dag_file(dag_id="'d'", value="1", preamble=""):
    return DAG.format(dag_id=dag_id, value=value, preamble=preamble)


@pytest.fixture
def project(tmp_path_factory):
    def write(files):
        root = tmp_path_factory.mktemp("project")
        for name, text in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text)
        return root / "dags"

    return write


def test_only_the_file_that_names_the_dag_is_imported(project):
    other = "import airflow  # dag\nopen(__file__ + '.imported', 'w').close()"
    dags = project({"dags/a.py": other, "dags/b.py": dag_file("'orders'")})

    assert run_dag("orders", dags=dags).state == "success"
    assert not (dags / "a.py.imported").exists()


def test_a_computed_id_is_found_with_variables_at_parse_time(project):
    settings = "[tool.dag-gate.variables]\nteam = 'red'\nregion = 'eu'"
    source = dag_file("Variable.get('team') + '_' + Variable.get('region')")
    dags = project({"dags/a.py": source, "pyproject.toml": settings})

    assert run_dag("red_us", dags=dags, variables={"region": "us"}).state == "success"


def test_a_zipped_dag_runs(project):
    dags = project({"dags/.keep": ""})
    with zipfile.ZipFile(dags / "packed.zip", "w") as archive:
        archive.writestr("packed_dag.py", dag_file())

    assert run_dag("d", dags=dags).state == "success"


def test_projects_keep_their_own_helpers_and_plugins(project):
    plugin = """
from airflow.plugins_manager import AirflowPlugin
def mark(): return {0}
class Plugin(AirflowPlugin):
    name = "p{0}"
    macros = [mark]
"""
    for number in (1, 2):
        source = dag_file(
            value=f"[N, get_current_context()['macros'].p{number}.mark()]",
            preamble="from airflow.sdk import get_current_context\nfrom include.numbers_ import N",
        )
        files = {"include/numbers_.py": f"N = {number}", "plugins/p.py": plugin.format(number)}
        dags = project({"dags/a.py": source, **files})

        assert run_dag("d", dags=dags)["t"].returned == [number, number]


def test_an_unknown_id_gets_a_suggestion_and_ignored_files_stay_ignored(project):
    files = {"dags/a.py": dag_file("'orders'"), "dags/old.py": dag_file("'order'")}
    dags = project({**files, "dags/.airflowignore": "old.py"})

    with pytest.raises(UsageError, match=r"no DAG 'order' in .* Did you mean 'orders'"):
        run_dag("order", dags=dags)


def test_an_import_error_is_shown(project):
    dags = project({"dags/a.py": dag_file("'orders'", preamble="import absent_module")})

    with pytest.raises(
        RunError, match=r"(?s)a.py failed to import.*No module named 'absent_module'"
    ):
        run_dag("orders", dags=dags)


def test_a_reference_finds_the_asset_that_another_file_declares(project):
    header = "from airflow.sdk import DAG, Asset, task\n"
    body = "with DAG('{}'): task(task_id='t', outlets=[{}])(lambda: 1)()"
    dags = project(
        {
            "dags/a.py": header + body.format("user", "Asset.ref(name='orders')"),
            "dags/b.py": header + body.format("owner", "Asset('orders', uri='x://shop/orders')"),
        }
    )

    assert [event.uri for event in run_dag("user", dags=dags).asset_events] == ["x://shop/orders"]


def test_tasks_see_what_their_own_file_did_to_the_process_at_import(project):
    preamble = "import os, sys; os.environ['REGION'] = 'eu'; sys.path.append(__file__ + '.lib')"
    value = "[os.environ.get('REGION'), __import__('late_helper').VALUE]"
    dags = project(
        {
            "dags/a.py": dag_file("'a'", value, preamble),
            "dags/a.py.lib/late_helper.py": "VALUE = 7",
            "dags/b.py": dag_file("'b' * 2", "os.environ.get('REGION', 'unset')", "import os"),
        }
    )

    assert run_task("a", "t", dags=dags).returned == ["eu", 7]
    assert run_dag("a", dags=dags)["t"].returned == ["eu", 7]
    assert run_dag("bb", dags=dags)["t"].returned == "unset"


def test_a_secret_that_the_file_reads_at_import_is_masked_in_its_tasks(project):
    preamble = "KEY = Variable.get('api_key')"
    dags = project({"dags/a.py": dag_file(value="print('key', KEY)", preamble=preamble)})

    assert "key ***" in run_dag("d", dags=dags, variables={"api_key": "swordfish"})["t"].log


BACKEND = """
from airflow.sdk.bases.xcom import BaseXCom

class Boxed(BaseXCom):
    @staticmethod
    def serialize_value(value, **_):
        return {"boxed": value}

    @staticmethod
    def deserialize_value(result):
        return result.value["boxed"] + 1
"""


def test_the_projects_own_xcom_backend_is_used(project):
    settings = '[tool.dag-gate.airflow.core]\nxcom_backend = "boxes.Boxed"'
    files = {"dags/a.py": dag_file(), "plugins/boxes.py": BACKEND, "pyproject.toml": settings}
    # Airflow chooses its backend once, as it is imported.
    script = "import dag_gate; print(dag_gate.run_dag('d')['t'].returned)"

    shown = subprocess.check_output([sys.executable, "-c", script], cwd=project(files).parent)

    assert shown == b"2\n"
