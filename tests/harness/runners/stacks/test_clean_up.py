"""Nothing is left, however a stack's owner ends, and nothing else is touched."""

import os
import signal
import subprocess
import sys
import time

import pytest

from dag_gate.runners.stacks.engine import containers, docker
from dag_gate.runners.stacks.lease import leases, new_lease

pytestmark = pytest.mark.stack


@pytest.fixture
def start_owner(stub, request):
    """Start a process that owns a stack, and return it with the stack's name."""
    started = []

    def start(runner, wait=True):
        if runner == "compose":
            request.getfixturevalue("engine")
        before = {lease.name for lease in leases()}
        owner = subprocess.Popen(
            [sys.executable, "owner.py", runner],
            cwd=stub,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            # A shell ignores SIGINT in its background jobs, and children inherit that.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        started.append(owner)
        (name,) = wait_for(lambda: {lease.name for lease in leases()} - before, owner)
        if wait:
            assert owner.stdout.readline().startswith("http://127.0.0.1:")
        return owner, name

    yield start
    for owner in started:
        with owner:
            owner.kill()


def wait_for(condition, owner):
    while not (answer := condition()):
        assert owner.poll() is None
        time.sleep(0.05)
    return answer


def test_a_failing_test_leaves_only_logs(start_owner, stub, remains):
    owner, name = start_owner("compose")
    assert len(remains(name)) >= 7

    owner.communicate("fail")

    assert owner.returncode == 1
    assert remains(name) == []
    (log,) = stub.glob(".dag-gate/logs/*/scheduler.log")
    assert log.read_text() == "scheduler signs with ***.\n"


def test_a_teams_build_is_removed_and_its_mounts_are_the_users(start_owner, stub):
    (stub / "Dockerfile").write_text('ARG BASE\nFROM ${BASE}\nCMD ["true"]\n')
    file = stub / "docker-compose.yml"
    built = "{build: {args: {BASE: '${DAG_GATE_PYTHON_IMAGE}'}}, volumes: [./out:/out]}"
    file.write_text(file.read_text().replace("services:", f"services:\n  built: {built}"))
    umask = os.umask(0o077)  # Docker would ignore it, which tells its folder from ours as root too
    try:
        owner, name = start_owner("compose")
    finally:
        os.umask(umask)
    assert docker("images", "--quiet", f"{name}-*")

    owner.communicate("")

    assert not docker("images", "--quiet", f"{name}-*")
    assert (stub / "out").stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_impatient_signal_leaves_nothing(start_owner, remains, number):
    owner, name = start_owner("compose")

    while owner.poll() is None:
        owner.send_signal(number)
        time.sleep(0.2)

    assert remains(name) == []


def test_a_signal_while_containers_are_created_leaves_nothing(start_owner, stub, remains):
    (stub / "api-server.hangs").touch()
    owner, name = start_owner("compose", wait=False)
    wait_for(lambda: containers(name), owner)

    owner.terminate()
    owner.wait()

    assert remains(name) == []


def test_the_next_run_removes_what_kill_9_left_and_nothing_else(start_owner, remains, tmp_path):
    neighbour, in_use = start_owner("compose")
    victim, abandoned = start_owner("compose")
    stranger = f"{abandoned[:-3]}xyz"
    docker("volume", "create", f"--label=com.docker.compose.project={stranger}", stranger)
    try:
        victim.kill()
        victim.wait()
        assert len(containers(abandoned)) == 3

        with new_lease():
            assert remains(abandoned) == []

        assert [found.exit_code for found in containers(in_use)] == [None] * 3
    finally:
        docker("volume", "rm", stranger)
    neighbour.communicate("")
    assert neighbour.returncode == 0
    assert remains(in_use) == []


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_local_processes_end_too(start_owner, remains, number):
    owner, name = start_owner("standalone", wait=False)
    wait_for(lambda: any("worker" in found for found in remains(name)), owner)

    owner.send_signal(number)
    owner.wait()

    if number == signal.SIGKILL:
        assert any("worker" in found for found in remains(name))
        with new_lease():
            pass
    assert remains(name) == []
