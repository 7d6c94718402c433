"""The fixtures in a project of their own: isolation, failure display and the choice of runner."""

import sqlite3
import sys
from contextlib import closing, contextmanager
from types import SimpleNamespace

import pytest

from dag_gate.runners import compose

DAG = """\
from airflow.sdk import DAG, Variable, conf, task

with DAG("orders"):

    @task
    def look():
        return [Variable.get("leak", None), conf.get("core", "default_timezone")]

    look()

with DAG("broken"):

    @task
    def parse(text):
        return int(text)

    parse("many") >> look()
"""
ISOLATED = """
def test_isolated(run_dag):
    assert run_dag("orders")["look"].returned == [None, "utc"]
"""


@pytest.fixture
def project(pytester, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("PYTEST_ADDOPTS", "-p dag_gate")
    pytester.mkdir("dags").joinpath("orders.py").write_text(DAG)
    return pytester


@pytest.fixture
def own_airflow(tmp_path, monkeypatch):
    """The user's own Airflow, as their shell exports it. Gives a check that it is untouched."""
    (tmp_path / "airflow.cfg").write_text("[core]\ndefault_timezone = Asia/Tokyo\n")
    with closing(sqlite3.connect(tmp_path / "own.db")) as database:
        database.execute("CREATE TABLE precious (x)")
    monkeypatch.setenv("AIRFLOW_HOME", str(tmp_path))
    monkeypatch.setenv("AIRFLOW_CONFIG", str(tmp_path / "airflow.cfg"))
    monkeypatch.setenv("AIRFLOW__DATABASE__SQL_ALCHEMY_CONN", f"sqlite:///{tmp_path}/own.db")
    monkeypatch.setenv("AIRFLOW_VAR_LEAK", "inherited")

    def files():
        return {file.name: file.read_bytes() for file in tmp_path.iterdir() if file.is_file()}

    before = files()
    return lambda: files() == before


def test_a_conftest_that_imports_airflow_first_is_isolated_on_each_worker(project, own_airflow):
    project.makeconftest("""
        import os
        os.environ["AIRFLOW_VAR_MINE"] = "kept"
        from airflow import settings
        assert "own.db" not in settings.SQL_ALCHEMY_CONN
        assert "AIRFLOW_VAR_LEAK" not in os.environ and "AIRFLOW_VAR_MINE" in os.environ
    """)
    project.makepyfile(test_a=ISOLATED, test_b=ISOLATED)

    project.runpytest_subprocess("-p", "xdist", "-n", "2").assert_outcomes(passed=2)
    assert own_airflow()


def test_a_script_that_imported_the_users_airflow_is_isolated_too(project, own_airflow):
    script = project.makepyfile(
        script="""
        from airflow import settings
        from airflow.sdk import DAG, conf, task
        assert conf.get("core", "default_timezone") == "Asia/Tokyo"

        from dag_gate import run_dag
        assert run_dag("orders")["look"].returned == [None, "utc"]
        assert "own.db" in str(settings.engine.url)

        engine = settings.engine
        with DAG("sneaky") as dag:
            task(task_id="t")(lambda: engine.connect().close())()
        assert "not allowed" in run_dag(dag)["t"].exception.message
        """
    )

    assert project.runpython(script).ret == 0
    assert own_airflow()


def test_a_project_that_runs_no_dag_keeps_its_airflow(project, own_airflow):
    project.makepyfile("""
        import sys

        def test_nothing_heavy_is_loaded():
            assert not {"airflow", "msgspec", "sqlalchemy", "httpx"} & sys.modules.keys()

        def test_own_airflow():
            from airflow import settings
            assert "own.db" in settings.SQL_ALCHEMY_CONN
    """)

    project.runpytest_subprocess().assert_outcomes(passed=2)


def test_failures_show_the_table_and_the_users_line(project):
    project.makepyfile("""
        import dag_gate

        def test_fixture(run_dag):
            assert run_dag("broken").state == "success"

        def test_function():
            run = dag_gate.run_dag("broken")
            assert run.state == "success"

        def test_misspelt(run_dag):
            run_dag("ordes")
    """)

    result = project.runpytest_subprocess("-W", "error")

    shown = [
        "*- run of broken -*",
        "parse  failed               1  ValueError: invalid literal*",
        "look   upstream_failed      0",
        "dags/orders.py:15: parse failed",
        "    return int(text)",
    ]
    result.stdout.fnmatch_lines([*shown, *shown, "E *UsageError: *Did you mean 'orders'?"])
    result.stdout.no_fnmatch_line("*task_runner.py*")
    result.stdout.no_fnmatch_line("*harness.py*")


def test_pdb_opens_in_the_task_and_coverage_sees_it(project):
    project.makepyfile('def test_it(run_dag): assert run_dag("broken").state == "success"')
    options = ["--pdb", "-p", "pytest_cov", "--cov=dags", "--cov-report=term-missing"]

    result = project.run(sys.executable, "-m", "pytest", *options, stdin=b"p text * 2\nc\n")

    result.stdout.fnmatch_lines(["*'manymany'*", "dags/orders.py *% * 7"])


@pytest.mark.parametrize(
    ("marker", "option", "engine_problem", "ci", "expected"),
    [
        ("stack", None, None, "", "compose"),
        ("stack", None, "No engine.", "", "standalone"),
        ("stack", None, "No engine.", "true", "compose"),
        ("stack", "celery", "No engine.", "", "celery"),
        ("stack", "in-process", None, "", "compose"),
        ("dag_gate()", "standalone", None, "", "standalone"),
        ("dag_gate(on='compose')", "standalone", None, "", "compose"),
    ],
)
def test_one_runner_is_chosen_opened_once_and_closed(
    project, monkeypatch, marker, option, engine_problem, ci, expected
):
    events = []

    @contextmanager
    def open_runner(name, config):
        events.append(name)
        yield SimpleNamespace(name=name, workspaces=project.path)
        events.append("closed")

    monkeypatch.setattr("dag_gate.pytest_plugin.runs.open_runner", open_runner)
    monkeypatch.setattr(compose, "engine_problem", lambda: engine_problem)
    monkeypatch.setenv("CI", ci)
    project.makepyfile(f"""
        import pytest

        @pytest.mark.{marker}
        @pytest.mark.parametrize("passes", [True, False])
        def test_it(workspace, passes):
            (workspace / "file").touch(exist_ok=False)
            assert passes
    """)

    result = project.runpytest_inprocess(*([f"--dag-gate-on={option}"] if option else []))

    result.assert_outcomes(passed=1, failed=1)
    assert events == [expected, "closed"]
    said_so = "used standalone in place of Compose. No engine." in result.stdout.str()
    assert said_so == (marker == "stack" and expected == "standalone")
