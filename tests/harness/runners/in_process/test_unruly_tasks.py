"""Tasks that do to their process what only a worker's own process could bear."""

import contextlib
import io
import logging
import multiprocessing
import os
import subprocess
import sys
import time

import pytest

from dag_gate.errors import RunError


def exits():
    sys.exit(0)


def exits_at_once():
    os._exit(0)


def exits_inside_a_bare_except():
    with contextlib.suppress(BaseException):
        os._exit(0)


def becomes_another_program():
    os.execvp("true", ["true"])


@pytest.mark.parametrize(
    "function", [exits, exits_at_once, exits_inside_a_bare_except, becomes_another_program]
)
def test_a_task_that_ends_its_process_fails(run_dag, dag_of, function):
    run = run_dag(dag_of(function))

    assert run.state == "failed"
    assert run[function.__name__].exception.type == "SystemExit"


@pytest.mark.parametrize("leave", ["exit", "_exit"])
@pytest.mark.parametrize("owner", ["dag", "task"])
def test_a_callback_that_ends_its_process_is_an_error(run_dag, idle_dag, owner, leave):
    callback = {"on_success_callback": lambda _: getattr(sys if leave == "exit" else os, leave)(0)}
    dag = idle_dag(**(callback if owner == "dag" else {"default_args": callback}))

    with pytest.raises(RunError, match="ended its process"):
        run_dag(dag)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_ends_itself_and_is_heard(run_dag, dag_of):
    def forks():
        child = multiprocessing.get_context("fork").Process(target=print, args=("in the child",))
        child.start()
        child.join()
        return child.exitcode

    task = run_dag(dag_of(forks))["forks"]

    assert task.returned == 0
    assert task.log.count("in the child") == 1


def swallows_every_interruption():
    while True:
        with contextlib.suppress(BaseException):
            time.sleep(600)


def swallows_one_and_returns():
    with contextlib.suppress(BaseException):
        time.sleep(600)


@pytest.mark.parametrize("function", [swallows_every_interruption, swallows_one_and_returns])
def test_a_bare_except_does_not_defeat_the_timeout(run_dag, dag_of, idle_dag, function):
    run_dag(idle_dag())  # the first run in a process is the slowest

    with pytest.raises(RunError, match="within its timeout"):
        run_dag(dag_of(function), timeout=1)
    assert run_dag(idle_dag()).state == "success"


def test_the_output_of_programs_is_in_the_log_in_order(run_dag, dag_of):
    def talks():
        print("one")
        subprocess.run("echo two; echo three >/dev/stderr", shell=True, check=True)
        print("four")
        os.write(1, b"five")

    log = run_dag(dag_of(talks))["talks"].log

    assert "[INFO] one\n[INFO] two\n[INFO] four\n" in log
    assert "[ERROR] three\n" in log
    assert "[INFO] five\n" in log


def test_secrets_reach_nothing_that_pytest_shows(run_dag, dag_of, sdk, capfd, caplog):
    def leaks():
        key = sdk.Variable.get("api_key")
        logging.getLogger("mine").warning("logged %s", key)
        subprocess.run(["echo", "echoed", key], check=True)
        try:
            raise ValueError(key)
        except ValueError:
            logging.getLogger("mine").exception("caught")

    log = run_dag(dag_of(leaks), variables={"api_key": "-".join("abcdef")})["leaks"].log

    shown = log + capfd.readouterr().out + caplog.text
    assert "a-b-c" not in shown
    assert shown.count("logged ***") == shown.count("echoed ***") == 2


def test_a_password_is_masked_inside_its_uri(run_dag, dag_of, sdk):
    def leaks():
        print(sdk.Connection.get("db").get_uri())

    db = {"conn_type": "http", "host": "h", "login": "me", "password": "p@ss/word"}

    assert "http://me:***@h" in run_dag(dag_of(leaks), connections={"db": db})["leaks"].log


def test_the_next_task_has_its_own_streams_logging_and_import_path(run_dag, dag_of):
    def first():
        sys.path.append("/added")
        sys.stdout = io.StringIO()
        logging.getLogger().handlers.clear()
        logging.disable()

    def second():
        print("printed")
        logging.getLogger("mine").info("logged")
        return "/added" in sys.path

    task = run_dag(dag_of(first, second))["second"]

    assert task.returned is False
    assert "[INFO] printed\n[INFO] logged\n" in task.log
