"""`dag-gate run`."""

import json
import subprocess
import sys

import pytest

from dag_gate.cli import main

DAG = """\
import os
from airflow.sdk import DAG, task

print("parsing")
with DAG("noisy", params={"divisor": 1}):

    @task(retries=1)
    def divide(number, params):
        print("printed")
        os.system("echo from a child")
        return number / params["divisor"]

    divide.expand(number=[1, 2])
"""
UNTIDY = """\
import atexit, threading
from airflow.sdk import DAG, task

with DAG("untidy"):

    @task
    def leave_things():
        atexit.register(print, "leaving")
        threading.Thread(target=threading.Event().wait).start()

    leave_things()
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (tmp_path / "dags").mkdir()
    (tmp_path / "dags" / "noisy.py").write_text(DAG)
    monkeypatch.chdir(tmp_path)


def test_json_is_alone_on_standard_output():
    command = [sys.executable, "-m", "dag_gate", "run", "noisy", "--format", "json"]
    process = subprocess.run(command, capture_output=True, text=True, check=True)

    tasks = [{"task_id": "divide", "map_index": i, "state": "success", "tries": 1} for i in (0, 1)]
    assert json.loads(process.stdout) == {"state": "success", "tasks": tasks}
    assert "divide[0]: running\n" in process.stderr
    assert "from a child" in process.stderr


def test_a_failed_run_shows_progress_then_the_table(capfd):
    assert main(["run", "noisy", "--dags", "dags", "--conf", '{"divisor": 0}']) == 1

    shown = capfd.readouterr()
    assert "divide[1]: running (try 2)" in shown.err
    assert "divide[0]  failed      2  ZeroDivisionError" in shown.out
    assert "dags/noisy.py:11: divide[0] failed" in shown.out
    assert shown.out.endswith("noisy: failed (2 failed)\n")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nosy"], "Did you mean 'noisy'?"),
        (["noisy", "--conf", "{divisor: 1}"], "--conf is not JSON"),
        (["noisy", "--conf", "[]"], "conf must map names to values"),
        (["noisy", "--conf", '{"divisr": 1}'], "Did you mean 'divisor'?"),
        (["noisy", "--dags", "absent"], "absent"),
    ],
)
def test_a_wrong_call_exits_2(capfd, arguments, message):
    assert main(["run", *arguments]) == 2
    assert message in capfd.readouterr().err


def test_what_a_task_leaves_behind_neither_prints_into_the_result_nor_holds_the_command(tmp_path):
    (tmp_path / "dags" / "untidy.py").write_text(UNTIDY)
    command = [sys.executable, "-m", "dag_gate", "run", "untidy", "--format", "json"]
    process = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120)

    assert json.loads(process.stdout)["state"] == "success"
    assert "leaving" in process.stderr
