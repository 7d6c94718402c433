"""`dag-gate check` with every rule on, beside three tools that only import the files."""

import shutil
import sys
from collections.abc import Iterator
from functools import partial
from importlib.metadata import distribution
from pathlib import Path

from benchmarks.dag_folders import write_dags
from benchmarks.gate import forget
from benchmarks.timing import OUR_BIN, Command, Comparison, peer_environment, side_by_side

BOX = "pytest-airflow-in-a-box"
DAGBAG = "pytest with DagBag"
AIRCHECK = "aircheck"
FLOOR, FLOOR_SCRIPT = "a fork per file, no rules", Path(__file__).with_name("check_floor.py")
DAGBAG_TEST = """\
from airflow.dag_processing.dagbag import DagBag


def test_every_file_imports():
    bag = DagBag("dags")

    assert bag.dags
    assert not bag.import_errors
"""
EXAMPLES = "airflow/providers/standard/example_dags"


def comparisons(scratch: Path, quick: bool) -> Iterator[Comparison]:
    for files, rounds in {1: 1, 20: 1}.items() if quick else {1: 5, 100: 5, 1000: 2}.items():
        project = scratch / str(files)
        write_dags(project / "dags", files)
        work = "1 file" if files == 1 else f"{files:,} files"
        yield from compare(work, project, rounds, level=0.5 if files == 1000 else 1)
    files, rounds = (20, 1) if quick else (1000, 2)
    write_dags(scratch / "helped/dags", files, with_helper=True)
    yield from compare(f"{files:,} files with a helper", scratch / "helped", rounds, level=0.5)
    if not quick:
        examples = distribution("apache-airflow-providers-standard").locate_file(EXAMPLES)
        without_bytecode = shutil.ignore_patterns("__pycache__")
        shutil.copytree(str(examples), scratch / "examples/dags", ignore=without_bytecode)
        yield from compare("Airflow's example DAGs", scratch / "examples", rounds=5, level=1)


def compare(work: str, project: Path, rounds: int, level: float) -> Iterator[Comparison]:
    """`level` is the least speed, as a share of the DagBag test's, that a cold check may have."""
    (project / "pyproject.toml").write_text("[tool.dag-gate]\n[tool.pytest.ini_options]\n")
    (project / "test_dagbag.py").write_text(DAGBAG_TEST)
    files = sorted((project / "dags").glob("*.py"))
    box = peer_environment("box", BOX, "apache-airflow") / "pytest"
    aircheck = peer_environment(AIRCHECK, AIRCHECK, "apache-airflow") / AIRCHECK
    # We find faults in the examples. A peer must pass, or it may have stopped early.
    command = partial(Command, cwd=project, exit_codes=(0, 1))
    paths = {"AIRFLOW_HOME": str(project / "home"), "PYTHONPATH": str(project / "dags")}
    peer_command = partial(Command, cwd=project, env=paths)
    check = [OUR_BIN / "dag-gate", "check", "--select=ALL", "--format=json"]
    contenders = {
        "cold": command(check, before=partial(forget, project)),
        "unchanged": command(check),
        "one file edited": command(check, before=partial(edit, files[-1])),
        BOX: peer_command(
            [box, "-q", "--airflow-smoke", "--dag-folder=dags", "--ignore=test_dagbag.py"]
        ),
        DAGBAG: Command(
            [OUR_BIN / "pytest", "-q", "test_dagbag.py"],
            project,
            paths | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        ),
        AIRCHECK: peer_command([aircheck, "--dag-path=dags", *files]),
        FLOOR: peer_command([sys.executable, FLOOR_SCRIPT, *files]),
    }
    samples = side_by_side(contenders, rounds)
    for state, peer, goal in (
        ("cold", BOX, 2),
        ("cold", DAGBAG, level),
        ("cold", AIRCHECK, None),
        ("unchanged", DAGBAG, 10),
        ("one file edited", DAGBAG, None),
    ):
        yield Comparison(f"check, {work}, {state}", peer, samples[state], samples[peer], goal)
    yield Comparison(f"{FLOOR}, {work}", BOX, samples[FLOOR], samples[BOX])


def edit(file: Path) -> None:
    file.write_text(f"{file.read_text()}# edited\n")
