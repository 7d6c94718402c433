"""The sales DAG on real Airflow services, beside the same services with default settings."""

import os
import secrets
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import httpx

from benchmarks.timing import ROOT, Comparison, Sample
from dag_gate._airflow.environment import inherited_environment
from dag_gate.config import load_config
from dag_gate.runners import open_runner
from dag_gate.runners.contract import RunRequest
from dag_gate.runners.stacks.engine import docker
from dag_gate.runners.stacks.images import image_variables, variable
from dag_gate.runners.stacks.lease import new_lease
from dag_gate.runners.stacks.project_image import project_image
from dag_gate.runners.stacks.removal import MARKER

Load = Callable[[], Path]
"""Runs the DAG into a new database, and returns that."""


def comparisons(scratch: Path, quick: bool) -> Iterator[Comparison]:
    """Time sessions in turns. Images and caches are made beforehand."""
    images = image_variables()
    images[variable("airflow")] = project_image(load_config(ROOT), images[variable("airflow")])
    with ours("standalone"):
        pass
    peers = {
        "compose": ("Airflow's documented compose file", partial(documented_compose, images)),
        "standalone": ("default settings", default_processes),
    }
    rounds = 1 if quick else 2
    for name, (peer, theirs) in peers.items():
        sides = Timings(partial(ours, name)), Timings(theirs)
        for side in sides * rounds:
            side.measure(further_runs=rounds)
        sessions, runs = (side.sessions for side in sides), (side.runs for side in sides)
        yield Comparison(f"{name}: start, load, assert, stop", peer, *sessions, goal=2)
        yield Comparison(f"{name}: each further run", peer, *runs, goal=2)


@dataclass
class Timings:
    """One side's sessions, each counted with one run, and the further runs in them."""

    open_stack: Callable[[], AbstractContextManager[Load]]
    sessions: list[Sample] = field(default_factory=list)
    runs: list[Sample] = field(default_factory=list)

    def measure(self, further_runs: int) -> None:
        started = time.perf_counter()
        runs = []
        with self.open_stack() as load:
            for _ in range(1 + further_runs):
                before = time.perf_counter()
                with closing(sqlite3.connect(load())) as database:
                    loaded = database.execute("SELECT count(*), round(sum(amount), 2) FROM sales")
                    assert loaded.fetchone() == (3, 2499.83)
                runs.append(time.perf_counter() - before)
        self.sessions.append(Sample(time.perf_counter() - started - sum(runs[1:])))
        self.runs += map(Sample, runs[1:])


def new_database(workspace: Path) -> Path:
    return Path(tempfile.mkdtemp(dir=workspace), "sales.db")


@contextmanager
def ours(name: str) -> Iterator[Load]:
    with open_runner(name, load_config(ROOT)) as runner:

        def load() -> Path:
            database = new_database(runner.workspaces)
            runner.run(RunRequest("sales_etl", None, {"database": str(database)}))
            return database

        yield load


def needed_settings() -> dict[str, str]:
    """What any test must set: the DAGs, shared keys, a login, and no run by the clock."""
    return {
        "AIRFLOW__API_AUTH__JWT_SECRET": secrets.token_hex(32),
        "AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION": "False",
        "AIRFLOW__CORE__DAGS_FOLDER": str(ROOT / "dags"),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
        "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_ALL_ADMINS": "True",
        "AIRFLOW__SCHEDULER__USE_JOB_SCHEDULE": "False",
    }


@contextmanager
def documented_compose(images: dict[str, str]) -> Iterator[Load]:
    with new_lease() as lease:
        lease.use_docker()
        settings = lease.folder / "settings.env"
        settings.write_text("".join(f"{key}={value}\n" for key, value in needed_settings().items()))
        variables = images | {
            "AIRFLOW_UID": str(os.getuid()),
            "PASSWORD": secrets.token_hex(),
            "PROJECT": str(ROOT),
            "SETTINGS": str(settings),
            "WORKSPACE": str(lease.folder),
        }
        file = Path(__file__).with_name("documented-compose.yml")
        compose = ["compose", "--file", str(file), "--project-name", lease.name]
        up = ["docker", *compose, "--progress", "quiet", "up", "--wait"]
        subprocess.run(up, env=os.environ | variables | {MARKER: lease.name}, check=True)
        address = docker(*compose, "port", "api-server", "8080", variables=variables)
        yield plain_client(address, lease.folder)
        docker(*compose, "down", "--volumes", variables=variables)


@contextmanager
def default_processes() -> Iterator[Load]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with new_lease() as lease:  # kills the services, which is quicker than asking them to stop
        environment = inherited_environment() | needed_settings()
        environment |= {
            "AIRFLOW_HOME": str(lease.folder),
            "AIRFLOW__API__HOST": "127.0.0.1",
            "AIRFLOW__API__PORT": str(port),
            "AIRFLOW__CORE__EXECUTION_API_SERVER_URL": f"http://127.0.0.1:{port}/execution/",
            MARKER: lease.name,
            "SPT_NOENV": "1",
        }

        def start(*command: str) -> subprocess.Popen[bytes]:
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            airflow = [sys.executable, "-m", "airflow", *command]
            return subprocess.Popen(airflow, env=environment, start_new_session=True, **quiet)

        start("db", "migrate").wait()
        start("api-server")
        start("dag-processor")
        start("scheduler", "--skip-serve-logs")
        start("triggerer", "--skip-serve-logs")
        yield plain_client(f"127.0.0.1:{port}", lease.folder)


def plain_client(address: str, workspace: Path) -> Load:
    """Trigger and poll as a team's own test would. Unlike ours, it reads no logs and no XComs."""
    client = httpx.Client(base_url=f"http://{address}", timeout=60, trust_env=False)
    dag = "/api/v2/dags/sales_etl"

    def get(path: str, is_final: Callable[[dict], bool] = bool) -> dict:
        deadline = time.monotonic() + 300
        while time.monotonic() < deadline:
            with suppress(httpx.HTTPError):
                if is_final(answer := client.get(path).raise_for_status().json()):
                    return answer
            time.sleep(0.1)
        raise TimeoutError(path)

    def load() -> Path:
        database = new_database(workspace)
        body = {"logical_date": None, "conf": {"database": str(database)}}
        run_id = client.post(f"{dag}/dagRuns", json=body).raise_for_status().json()["dag_run_id"]
        get(f"{dag}/dagRuns/{run_id}", lambda run: run["state"] in ("success", "failed"))
        return database

    client.headers["Authorization"] = f"Bearer {get('/auth/token')['access_token']}"
    get(dag)
    return load
