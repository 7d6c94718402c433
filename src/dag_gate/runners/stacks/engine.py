"""The `docker` command."""

import os
import re
import shutil
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from importlib.util import find_spec
from typing import NamedTuple

from dag_gate.errors import UsageError

INSTALL_THE_EXTRA = (
    "Add what the extra dag-gate[docker] holds: `pip install testcontainers pytest-docker`."
)
_PATIENCE = 120


class EngineError(UsageError):
    """Docker refused a command."""


def docker(
    *arguments: str, variables: Mapping[str, str] | None = None, with_errors: bool = False
) -> str:
    """Run a short `docker` command and return its output, `with_errors` mixed in if wanted."""
    try:
        done = subprocess.run(
            ["docker", *arguments],
            env={**os.environ, **(variables or {})},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT if with_errors else subprocess.PIPE,
            text=True,
            errors="replace",
            timeout=_PATIENCE,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise EngineError(f"`docker {arguments[0]}` failed: {error}") from error
    if done.returncode:
        raise EngineError(f"`docker {arguments[0]}` failed: {(done.stderr or done.stdout).strip()}")
    return done.stdout.strip()


def image_id(name: str) -> str | None:
    """Return the id of an image, if the engine holds it."""
    try:
        return docker("image", "inspect", "--format", "{{.Id}}", name)
    except EngineError:
        return None


class Container(NamedTuple):
    """A container of a Compose project. `exit_code` is None until it has ended."""

    service: str
    id: str
    exit_code: int | None


def label(project: str) -> str:
    """Return the filter for what Compose created under this project name."""
    return f"--filter=label=com.docker.compose.project={project}"


def containers(project: str) -> list[Container]:
    """Return a Compose project's containers, running or not."""
    columns = '{{.Label "com.docker.compose.service"}} {{.ID}} {{.Status}}'
    listing = docker("ps", "--all", label(project), "--format", columns)
    rows = re.findall(r"^(\S+) (\S+) (?:Exited \((\d+)\))?", listing, re.MULTILINE)
    return [Container(service, id_, int(code) if code else None) for service, id_, code in rows]


def container_logs(project: str) -> dict[str, str]:
    """Return what each service has written, as far as the engine can still tell."""
    logs: dict[str, str] = {}
    with suppress(EngineError):
        for container in containers(project):
            written = docker("logs", container.id, with_errors=True)
            logs[container.service] = logs.get(container.service, "") + written + "\n"
    return logs


def daemon_problem() -> str | None:
    """Say why no Docker engine answers, if none does."""
    if not shutil.which("docker"):
        return "There is no `docker` command. Install Docker."
    try:
        docker("version", "--format", "{{.Server.Version}}")
    except EngineError as error:
        return f"No Docker engine answers. Start Docker, and let this user reach it. {error}"
    return None


def compose_problem() -> str | None:
    """Say why Compose cannot be driven from here, if it cannot."""
    try:
        docker("compose", "version")
    except EngineError:
        return "There is no `docker compose`. Install the Compose plugin, version 2.20 or later."
    if not find_spec("testcontainers"):
        return f"Compose needs testcontainers. {INSTALL_THE_EXTRA}"
    return None
