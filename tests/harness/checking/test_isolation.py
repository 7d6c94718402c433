"""Whatever one file does, the others are checked as if it were not there."""

import socket
import sqlite3
import zipfile

import psutil
import pytest

from dag_gate.checking import check
from dag_gate.config import load_config
from dag_gate.errors import InternalError, UsageError


def dag(name, before=""):
    return f"{before}\nfrom airflow.sdk import DAG\nwith DAG({name!r}): ...\n"


def dag_ids(result):
    return [dag_id for file in result.files for dag_id in file.dag_ids]


def test_each_way_to_die_is_one_finding_at_its_line(check_project):
    deaf = "import signal, time; signal.alarm(0)"
    endings = {
        "crash.py": ("import ctypes\nctypes.string_at(0)", 2, "crashes Python"),
        "deaf.py": (f"{deaf}\ntime.sleep(600)", 2, "time is up"),
        "exit.py": ("import os\nos._exit(3)", 1, "exit code 3"),
        "greedy.py": ("import time\nkept = b'x' * 600 * 2**20; time.sleep(600)", 2, "500 MB"),
        "hang.py": ("import time\ntime.sleep(600)", 2, "time is up"),
    }
    files = {name: dag(name, source) for name, (source, _, _) in endings.items()}
    limits = """
        def get_dagbag_import_timeout(path):
            return 1 if path.endswith(("deaf.py", "hang.py")) else 60
    """
    files["../config/airflow_local_settings.py"] = limits
    files["pyproject.toml"] = "[tool.dag-gate]\nparse-memory-mb = 500"

    result = check_project(files | {"well.py": dag("well")})

    assert dag_ids(result) == ["well"]
    assert len(result.findings) == len(endings)
    for finding, (name, (_, line, words)) in zip(result.findings, endings.items(), strict=True):
        assert (finding.rule, finding.path, finding.line) == ("import-error", f"dags/{name}", line)
        assert words in finding.message


def test_side_effects_stay_in_their_file(check_project):
    meddle = (
        "import os, sys, builtins, shared, airflow.sdk, wsgiref.validate\n"
        "assert not shared.SEEN and 'MARK' not in os.environ and not hasattr(builtins, 'MARK')\n"
        "assert not hasattr(airflow.sdk.DAG, 'MARK') and os.getcwd() != '/'\n"
        "shared.SEEN.append(1); os.chdir('/')\n"
        "os.environ['MARK'] = builtins.MARK = airflow.sdk.DAG.MARK = '1'"
    )
    files = {f"dag{index}.py": dag(f"dag{index}", meddle) for index in range(8)}
    leaning = dag("leaning", "import wsgiref\nwsgiref.validate")

    result = check_project(files | {"shared.py": "SEEN = []", "z.py": leaning})

    assert len(dag_ids(result)) == 8
    assert [finding.path for finding in result.findings] == ["dags/z.py"]


def test_threads_forks_and_programs_are_not_waited_for_or_left(check_project, tmp_path):
    source = (
        "import os, subprocess, threading, time\n"
        "threading.Thread(target=time.sleep, args=[600]).start()\n"
        f"open({str(tmp_path / 'pid')!r}, 'w').write(str(subprocess.Popen(['sleep', '600']).pid))\n"
        "os.fork()"
    )

    assert dag_ids(check_project(dag("busy", source))) == ["busy"]
    pid = int((tmp_path / "pid").read_text())
    try:
        while psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
            psutil.wait_procs([psutil.Process(pid)], timeout=0.05)
    except psutil.NoSuchProcess:
        pass


def test_a_connection_is_never_made(check_files):
    with socket.create_server(("127.0.0.1", 0)) as server:
        source = f"import socket\nsocket.create_connection({server.getsockname()})"

        [finding] = check_files(dag("a", source))

        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert finding.rule == "parse-time-io-failed"


def test_the_users_own_airflow_is_never_touched(write_project, tmp_path, monkeypatch):
    home = tmp_path / "their-home"
    home.mkdir()
    sqlite3.connect(home / "their.db").close()
    monkeypatch.setenv("AIRFLOW_HOME", str(home))
    monkeypatch.setenv("AIRFLOW__DATABASE__SQL_ALCHEMY_CONN", f"sqlite:///{home}/their.db")
    monkeypatch.setenv("AIRFLOW_VAR_BUCKET", "theirs")
    writes = (
        "from airflow.utils.session import create_session\nimport sqlalchemy\n"
        "with create_session() as s: s.execute(sqlalchemy.text('create table t(a)'))"
    )
    reads = "from airflow.sdk import Variable\nassert Variable.get('bucket', default=1) == 1"
    root = write_project({"reads.py": dag("reads", reads), "writes.py": dag("writes", writes)})

    result = check(load_config(root), use_cache=False)

    assert dag_ids(result) == ["reads"]
    assert "metadata database" in result.findings[-1].message
    assert [(file.name, file.stat().st_size) for file in home.iterdir()] == [("their.db", 0)]
    assert sorted(path.name for path in root.rglob("*.*")) == [
        "pyproject.toml",
        "reads.py",
        "writes.py",
    ]


def test_a_plugin_that_crashes_python_does_not_stop_the_report(check_files):
    [finding] = check_files({"a.py": dag("a"), "../plugins/bad.py": "import os\nos.abort()"})

    assert (finding.path, finding.line) == ("plugins/bad.py", 2)


def test_broken_local_settings_are_named(check_files):
    with pytest.raises(UsageError, match=r"airflow_local_settings\.py:1: .*ZeroDivisionError"):
        check_files({"a.py": dag("a"), "../config/airflow_local_settings.py": "1/0"})


def test_a_crashed_rule_fails_the_check(check_files):
    rules = """
        from dag_gate import Dag, Severity, rule
        @rule("fragile", Severity.WARNING)
        def fragile(dag: Dag):
            yield 1 / 0
    """
    settings = '[tool.dag-gate]\ncustom-rules = ["rules.py"]'

    with pytest.raises(InternalError, match=r"fragile crashed on .*a\.py"):
        check_files({"a.py": dag("a"), "../rules.py": rules, "pyproject.toml": settings})


def test_files_are_found_as_airflow_finds_them(checker, write_project):
    root = write_project(
        {
            "nested/deep.py": dag("deep", "from include.names import A\nimport in_src, sibling"),
            "sibling.py": "",
            "../include/names.py": "A = 1",
            "../src/in_src.py": "",
            "old/ignored.py": dag("ignored", "1/0"),
            ".airflowignore": "old/",
            "windows.py": b"\xef\xbb\xbf" + dag("windows").replace("\n", "\r\n").encode(),
            "latin.py": dag("latin", "# coding: latin-1\n# é").encode("latin-1"),
            "home.py": dag(
                "home", "import os\nopen(os.environ['AIRFLOW_HOME'] + '/src/in_src.py')"
            ),
        }
    )
    with zipfile.ZipFile(root / "dags" / "packed.zip", "w") as archive:
        archive.writestr("zipped.py", dag("zipped", "import inner"))
        archive.writestr("inner.py", "")

    result = checker.check(load_config(root), use_cache=False)

    assert sorted(dag_ids(result)) == ["deep", "home", "latin", "windows", "zipped"]
    assert result.findings == ()


def test_plugins_and_policies_apply(check_project):
    timetable = """
        from airflow.plugins_manager import AirflowPlugin
        from airflow.timetables.simple import NullTimetable
        class Workdays(NullTimetable): ...
        class Plugin(AirflowPlugin):
            name = "workdays"
            timetables = [Workdays]
    """
    policy = """
        from airflow.exceptions import AirflowClusterPolicySkipDag
        def dag_policy(dag):
            if dag.dag_id == "skipped":
                raise AirflowClusterPolicySkipDag("not here")
    """
    custom = (
        "from airflow.sdk import DAG\nimport workdays\nd = DAG('a', schedule=workdays.Workdays())"
    )

    result = check_project(
        {
            "a.py": custom,
            "b.py": dag("skipped"),
            "../plugins/workdays.py": timetable,
            "../config/airflow_local_settings.py": policy,
        }
    )

    assert (dag_ids(result), result.findings) == (["a"], ())
