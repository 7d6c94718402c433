"""Stacks that are private to a test, and a view of what is left of them."""

import shutil
from pathlib import Path

import psutil
import pytest

from dag_gate.runners.compose import engine_problem
from dag_gate.runners.stacks.engine import docker
from dag_gate.runners.stacks.lease import leases, user_cache


@pytest.fixture(scope="session")
def engine():
    if problem := engine_problem():
        pytest.skip(problem)


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    """Hide this test's stacks from other sessions, which would reap them, and theirs from it."""
    databases = user_cache() / "databases"
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    if databases.exists():
        shutil.copytree(databases, user_cache() / "databases")
    yield
    for lease in leases():
        lease.remove()


@pytest.fixture
def stub(tmp_path, own_cache):
    """A project whose compose file starts in a moment."""
    return Path(shutil.copytree(Path(__file__).with_name("stub"), tmp_path / "a $tub")).resolve()


@pytest.fixture(scope="session")
def remains():
    """List the folder, processes, containers, networks and volumes of a stack's name."""

    def of(name):
        found = [str(path) for path in (user_cache() / "stacks").glob(f"{name}*")]
        for process in psutil.process_iter(["environ", "cmdline"]):
            if name in (process.info["environ"] or {}).get("AIRFLOW_HOME", ""):
                found.append(" ".join(process.info["cmdline"] or ()))
        if not engine_problem():
            for listing in (["ps", "--all"], ["network", "ls"], ["volume", "ls"]):
                found += docker(*listing, "--quiet", f"--filter=name={name}").split()
        return found

    return of
