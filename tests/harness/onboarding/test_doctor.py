"""`dag-gate doctor`."""

import socket
from types import SimpleNamespace

import psutil
import pytest

from dag_gate.cli import main
from dag_gate.runners.stacks import engine, kept

HEALTHY_DOCKER = """#!/bin/sh
case "$1 $2" in
    "info "*) echo 28.0.1 8000000000 ;;
    "compose version") echo 2.39.0 ;;
    "image inspect") echo sha256:1 ;;
esac
"""


@pytest.fixture
def doctor(write_project, tmp_path, monkeypatch, capsys):
    """Run the command in a project, with a script in place of `docker`."""

    def run(docker=HEALTHY_DOCKER, settings=""):
        monkeypatch.chdir(
            write_project({"a.py": "", "pyproject.toml": f"[tool.dag-gate]\n{settings}"})
        )
        monkeypatch.setenv("PATH", str(tmp_path))
        if docker:
            (tmp_path / "docker").write_text(docker)
            (tmp_path / "docker").chmod(0o755)
        return main(["doctor"]), " ".join(capsys.readouterr().out.split())

    return run


def test_a_healthy_machine_passes_every_check(doctor):
    code, report = doctor()

    assert code == 0
    for subject in ("Python", "Airflow", "dags", "Docker", "Compose", "Image", "Memory"):
        assert f"ok {subject}:" in report


@pytest.mark.parametrize(
    ("old", "new", "code", "expected"),
    [
        ("case", "echo denied >&2; exit 1; case", 1, "FAILED Docker: No Docker engine answers"),
        ("echo 2.39.0", "exit 1", 1, "Fix: Install the Compose plugin"),
        ("8000000000", "2147483648", 1, "Docker has 2.0 GB Fix: Give Docker at least 4 GB."),
        ("echo sha256:1", "exit 1", 0, "Fix: `docker pull postgres:16`"),
    ],
)
def test_faults_of_docker_come_with_their_fix(doctor, old, new, code, expected):
    exit_code, report = doctor(HEALTHY_DOCKER.replace(old, new))

    assert exit_code == code
    assert expected in report


def test_without_docker_the_machines_memory_counts(doctor, monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=2**30))

    _, report = doctor(docker=None)

    assert "There is no `docker` command" in report
    assert "FAILED Memory: this machine has 1.0 GB" in report


def test_a_missing_extra_is_named(doctor, monkeypatch):
    monkeypatch.setattr(engine, "find_spec", lambda _: None)

    assert "dag-gate[docker] holds: `pip install testcontainers pytest-docker`" in doctor()[1]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ('dags = ["flows"]', "flows Fix: Create it, or set `dags`"),
        ('compose-file = "gone.yml"', "gone.yml Fix: Create it, or set `compose-file`"),
        ("dgas = 1", "Did you mean 'dags'?"),
    ],
)
def test_faults_of_the_project_do_not_stop_the_other_checks(doctor, settings, expected):
    code, report = doctor(settings=settings)

    assert code == 1
    assert expected in report
    assert "ok Docker:" in report


def test_a_busy_port_is_only_a_warning(doctor, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        monkeypatch.setattr(kept, "USUAL_PORT", busy.getsockname()[1])
        code, report = doctor()

    assert code == 0
    assert "is in use Fix: Stop what listens there" in report
