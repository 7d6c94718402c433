"""Remove the processes and Docker objects of one stack, knowing nothing but its name."""

import os
import time
from contextlib import suppress

import psutil

from dag_gate.runners.stacks.engine import EngineError, docker, label

MARKER = "DAG_GATE_STACK"
"""Set to the stack's name in the environment of every process that is started for it."""

_ATTEMPTS = 5


def kill_processes(name: str) -> None:
    """Kill the stack's processes, and any that they fork meanwhile."""
    while victims := _processes_of(name):
        for victim in victims:
            with suppress(psutil.NoSuchProcess):
                victim.kill()
        time.sleep(0.02)


def _processes_of(name: str) -> set[psutil.Process]:
    everyone = list(psutil.process_iter())
    marked = {process.pid: process for process in everyone if _is_marked(process, name)}
    found = set(marked.values())
    # Airflow hides some processes' environments, but not their parents or their session.
    for process in marked.values():
        with suppress(psutil.NoSuchProcess):
            found.update(process.children(recursive=True))
    for process in everyone:
        with suppress(OSError):
            if os.getsid(process.pid) in marked:
                found.add(process)
    return set(filter(_is_ours_to_kill, found))


def _is_marked(process: psutil.Process, name: str) -> bool:
    try:
        return process.environ().get(MARKER) == name
    except (psutil.Error, OSError):
        return False


def _is_ours_to_kill(process: psutil.Process) -> bool:
    try:
        process.send_signal(0)
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def remove_docker_objects(name: str) -> None:
    """Remove the stack's containers, networks, volumes and built images."""
    # The engine may still be carrying out a request of the `up` that was just killed.
    for _ in range(_ATTEMPTS - 1):
        with suppress(EngineError):
            return _remove_docker_objects(name)
        time.sleep(0.5)
    return _remove_docker_objects(name)


def _remove_docker_objects(name: str) -> None:
    while containers := docker("ps", "--all", "--quiet", label(name)).split():
        docker("rm", "--force", "--volumes", *containers)
    for network in docker("network", "ls", "--quiet", label(name)).split():
        for guest in docker("ps", "--quiet", f"--filter=network={network}").split():
            docker("network", "disconnect", "--force", network, guest)
        docker("network", "rm", network)
    if volumes := docker("volume", "ls", "--quiet", label(name)).split():
        docker("volume", "rm", *volumes)
    # Compose names what it builds after the project, so no later stack could use it.
    if images := docker("images", "--format", "{{.Repository}}:{{.Tag}}", f"{name}-*").split():
        docker("rmi", *images)
