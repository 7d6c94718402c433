"""`dag-gate up` and `down`."""

import re
import socket
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from dag_gate.cli import main
from dag_gate.runners.stacks.lease import leases, reap


def dag_gate(*arguments, **variables):
    command = ["env", *map("=".join, variables.items()), sys.executable, "-m", "dag_gate"]
    return subprocess.run([*command, *arguments], capture_output=True, text=True, check=True)


@pytest.mark.stack
def test_without_docker_it_stays_up_until_down(stub, monkeypatch, remains):
    monkeypatch.chdir(stub)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    up = dag_gate("up", "--port", str(port), PATH=str(Path(sys.executable).parent))
    reap()

    assert "using standalone in place of Compose" in up.stderr
    assert f"http://127.0.0.1:{port}" in up.stdout
    login = {"username": "admin", "password": re.search(r"Password: (\w+)", up.stdout)[1]}
    answer = httpx.post(
        f"http://127.0.0.1:{port}/auth/token", json=login, trust_env=False, timeout=60
    )
    assert answer.status_code == 201
    assert login["password"] in dag_gate("up").stdout
    (lease,) = leases()
    assert dag_gate("down").stdout == "Stopped.\n"
    assert remains(lease.name) == []


def test_a_busy_port_is_named(stub, monkeypatch, capsys):
    monkeypatch.chdir(stub)
    with socket.create_server(("127.0.0.1", 0)) as busy:
        assert main(["up", "--on", "standalone", "--port", str(busy.getsockname()[1])]) == 2

    assert "is not free. Choose another with --port" in capsys.readouterr().err


def test_down_with_nothing_running(stub, monkeypatch, capsys):
    monkeypatch.chdir(stub)

    assert main(["down"]) == 0
    assert "Nothing was running" in capsys.readouterr().out
