"""Running DAGs in a test, beside `dag.test()` and pytest-airflow-in-a-box.

Every figure is a whole pytest process. dag-gate keeps no cache for runs, so that its very first run
differs only in Python's bytecode. In a fresh checkout, `dag.test()` needs `airflow db migrate`
first. pytest-airflow-in-a-box makes a new database in every session.
"""

import shutil
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from benchmarks.timing import OUR_BIN, Command, Comparison, Sample, peer_environment, side_by_side

DAGS = """
import os

from airflow.sdk import DAG, task

SIZE = int(os.environ["SIZE"])


@task
def numbers():
    return list(range(SIZE))


@task
def add_one(number):
    return number + 1


with DAG(os.environ["SHAPE"], schedule=None) as dag:
    if dag.dag_id == "mapped":
        add_one.expand(number=numbers())
    else:
        value = 0
        for _ in range(SIZE):
            value = add_one(value)
"""
HEADER = """
import os
import subprocess
import sys

import pytest

DAG_ID = os.environ["SHAPE"]
each = pytest.mark.parametrize("number", range(int(os.environ["TESTS"])))
"""
TESTS = {
    "ours": """
@each
def test_run(number, run_dag):
    assert run_dag(DAG_ID).state == "success"
""",
    "stock": """
@pytest.fixture(scope="session")
def dag():
    if not os.path.exists(os.environ["AIRFLOW_HOME"] + "/airflow.db"):
        subprocess.run([sys.executable, "-m", "airflow", "db", "migrate"], check=True)
    from airflow.dag_processing.dagbag import DagBag

    return DagBag().dags[DAG_ID]


@each
def test_run(number, dag):
    assert dag.test().state == "success"
""",
    "box": """
@each
def test_run(number, dag_bag, run_dag):
    assert run_dag(dag_bag.dags[DAG_ID]).success
""",
}
FRESH, MIGRATED = "`dag.test()`, fresh checkout", "`dag.test()`, database already migrated"
BOX = "pytest-airflow-in-a-box"


def prepare(scratch: Path) -> Callable[[str, int, int], dict[str, Command]]:
    """Write the project. The result gives the commands for a shape, size and number of tests."""
    (scratch / "dags").mkdir()
    (scratch / "dags" / "shapes.py").write_text(DAGS)
    for name, test in TESTS.items():
        (scratch / f"test_{name}.py").write_text(HEADER + test)
    peers = peer_environment("box", BOX, "apache-airflow")
    # Each contender loads its own plugin and no other.
    alone = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    home = scratch / "home"
    stock = alone | {
        "AIRFLOW_HOME": str(home),
        "AIRFLOW__CORE__DAGS_FOLDER": str(scratch / "dags"),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
    }

    def contenders(shape: str, size: int, tests: int) -> dict[str, Command]:
        work = {"SHAPE": shape, "SIZE": str(size), "TESTS": str(tests)}
        box = [peers / "pytest", "-p", "pytest_airflow_in_a_box.plugin", "--dag-folder=dags"]
        dag_test = [peers / "pytest", "test_stock.py"]
        return {
            "ours": Command(
                [OUR_BIN / "pytest", "-p", "dag_gate", "test_ours.py"], scratch, alone | work
            ),
            FRESH: Command(
                dag_test, scratch, stock | work, lambda: shutil.rmtree(home, ignore_errors=True)
            ),
            MIGRATED: Command(dag_test, scratch, stock | work),
            BOX: Command([*box, "test_box.py"], scratch, alone | work),
        }

    return contenders


def comparisons(scratch: Path, quick: bool) -> Iterator[Comparison]:
    contenders = prepare(scratch)
    for work, tests, goal in (("one four-task test", 1, 3), ("twenty four-task tests", 20, 5)):
        samples = side_by_side(contenders("chain", 4, tests), rounds=1 if quick else 3)
        for peer in (FRESH, BOX, MIGRATED):
            wanted = None if peer == MIGRATED else goal
            yield Comparison(work, peer, samples["ours"], samples[peer], wanted)

    first: dict[str, list[Sample]] = {}
    for name, command in contenders("chain", 4, 1).items():
        if name in ("ours", FRESH):
            no_bytecode = {"PYTHONPYCACHEPREFIX": str(scratch / f"bytecode-{len(first)}")}
            first[name] = [replace(command, env={**command.env, **no_bytecode})()]
    work = "one four-task test, very first run: no cache, no bytecode"
    yield Comparison(work, FRESH, first["ours"], first[FRESH])
