"""Stacks for people, which outlive the command that starts them."""

import socket
from dataclasses import replace

from dag_gate.config import Config
from dag_gate.errors import UsageError
from dag_gate.runners.compose import open_compose
from dag_gate.runners.stacks.lease import Kept, Lease, leases, reap
from dag_gate.runners.stacks.settings import USER
from dag_gate.runners.standalone import open_standalone

USUAL_PORT = 8080
# People edit DAG files while the stack runs.
_WATCHFUL = {"min_file_process_interval": 10, "refresh_interval": 10}


def port_is_free(port: int) -> bool:
    """Tell whether a server could listen on this port of 127.0.0.1."""
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except (OSError, OverflowError):
        return False
    return True


def kept_stacks(config: Config) -> list[tuple[Lease, Kept]]:
    """Return the stacks that were started for this project."""
    project = str(config.root)
    return [(lease, kept) for lease in leases() if (kept := lease.kept) and kept.project == project]


def start(config: Config, runner_name: str, port: int) -> str:
    """Start every service, and return how to reach them."""
    for _, kept in kept_stacks(config):
        if not port_is_free(kept.port):
            return f"{kept.description}\nIt was started earlier; stop it first to start afresh."
    stop(config)  # what a reboot or a killed `up` has left
    if port <= 0 or not port_is_free(port):
        raise UsageError(f"Port {port} of 127.0.0.1 is not free. Choose another with --port.")
    parsing = {**_WATCHFUL, **config.airflow.get("dag_processor", {})}
    config = replace(config, airflow={**config.airflow, "dag_processor": parsing})
    if runner_name == "standalone":
        opening = open_standalone(config, port)
    else:
        opening = open_compose(config, runner_name == "celery", port)
    with opening as runner:
        addresses = {"Airflow": runner.api.url, **runner.stack.start_the_rest()}
        lines = [f"{name + ':':<10}{address}" for name, address in addresses.items()]
        lines += [f"User:     {USER}", f"Password: {runner.stack.keys.login}"]
        lines += ["No DAG runs by itself here: trigger it. Stop everything with `dag-gate down`."]
        errors = runner.catalog.import_errors()
        runner.stack.check()
        runner.stack.lease.keep(Kept(str(config.root), port, "\n".join(lines)))
    lines += [f"{file} failed to import: {text.splitlines()[-1]}" for file, text in errors.items()]
    return "\n".join(lines)


def stop(config: Config) -> int:
    """Remove the project's kept stacks, and everyone's leftovers. Return how many were kept."""
    kept = kept_stacks(config)
    for lease, _ in kept:
        lease.remove()
    reap()
    return len(kept)
