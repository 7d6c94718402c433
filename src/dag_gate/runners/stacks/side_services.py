"""The services that DAGs talk to, such as a warehouse, started by pytest-docker."""

import shlex
from collections.abc import Generator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pytest_docker.plugin import Services, get_docker_services

from dag_gate.config import Config
from dag_gate.errors import RunError, UsageError
from dag_gate.runners.contract import Runner
from dag_gate.runners.stacks.containers import ComposeStack
from dag_gate.runners.stacks.engine import container_logs, containers
from dag_gate.runners.stacks.images import image_variables
from dag_gate.runners.stacks.interrupts import uninterrupted
from dag_gate.runners.stacks.lease import new_lease
from dag_gate.runners.stacks.logs import LogKeeper, last_lines
from dag_gate.runners.stacks.removal import MARKER
from dag_gate.spelling import did_you_mean


@dataclass(frozen=True)
class Service:
    """Where a side service is: `host` and `port` for the test, the other two for tasks."""

    host: str
    port: int
    task_host: str
    task_port: int

    @property
    def url(self) -> str:
        """The service's HTTP address for the test."""
        return f"http://{self.host}:{self.port}"

    def connection(self, conn_type: str, **fields: Any) -> dict[str, Any]:
        """Return a Connection to the service, for `run_dag(connections=...)`."""
        if conn_type == "aws":  # its hooks ignore a Connection's host and port
            endpoint = {"endpoint_url": f"http://{self.task_host}:{self.task_port}"}
            return {"conn_type": conn_type, **fields, "extra": endpoint | fields.get("extra", {})}
        return {"conn_type": conn_type, "host": self.task_host, "port": self.task_port, **fields}


class SideServices:
    """The running services of one compose file."""

    def __init__(self, project: str, services: Services, log_keeper: LogKeeper) -> None:
        self._project = project
        self._services = services
        self._log_keeper = log_keeper

    def locate(self, name: str, port: int, runner: Runner) -> Service:
        """Return the addresses of a service's port, and let the runner's tasks reach it."""
        known = {container.service: container for container in containers(self._project)}
        if name not in known:
            hint = did_you_mean(name, known, f"The services are {', '.join(sorted(known))}.")
            raise UsageError(f"There is no side service {name!r}. {hint}")
        if known[name].exit_code is not None:
            raise _failure(f"The side service {name} has ended.", self._project, self._log_keeper)
        try:
            published = self._services.port_for(name, port)
        except Exception:  # pytest-docker raises nothing more specific
            published = 0
        if not published:
            raise UsageError(f'{name} does not publish {port}. Add "127.0.0.1::{port}" to `ports`.')
        if isinstance(stack := getattr(runner, "stack", None), ComposeStack):
            return Service("127.0.0.1", published, stack.admit(known[name].id), port)
        return Service("127.0.0.1", published, "127.0.0.1", published)


@contextmanager
def open_side_services(
    config: Config, files: Sequence[str], setup: list[str] | str
) -> Generator[SideServices]:
    """Start the services under a lease, which cleans up also where pytest-docker would not."""
    for file in files:
        if not Path(file).is_file():
            raise UsageError(
                f"There is no {file}. Describe the side services there, "
                "or override pytest-docker's `docker_compose_file` fixture."
            )
    with new_lease() as lease, ExitStack() as started:
        lease.use_docker()
        log_keeper = LogKeeper(config, lease.name, ())
        variables = image_variables() | {MARKER: lease.name}
        command = shlex.join(["env", *map("=".join, variables.items()), "docker", "compose"])
        starting = get_docker_services(command, list(files), lease.name, setup, docker_cleanup=[])
        try:
            try:
                services = started.enter_context(starting)
            except Exception as error:
                said = last_lines(str(error).partition('"""')[2].removesuffix('""".'))
                message = f"The side services in {files[0]} did not start:\n{said}"
                raise _failure(message, lease.name, log_keeper) from None
            yield SideServices(lease.name, services, log_keeper)
        finally:
            with uninterrupted():
                log_keeper.save(container_logs(lease.name), lease.folder)


def _failure(message: str, project: str, log_keeper: LogKeeper) -> RunError:
    logs = container_logs(project)
    ended = [found.service for found in containers(project) if found.exit_code is not None]
    ends = [f"The last lines of {name}:\n{last_lines(logs[name])}" for name in ended or logs]
    return RunError(log_keeper.redact("\n".join([message, *ends])))
