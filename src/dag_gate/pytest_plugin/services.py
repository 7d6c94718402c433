"""Fixtures for the services that DAGs talk to."""

import os
from collections.abc import Callable, Generator
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from dag_gate.errors import DagGateError, UsageError

if TYPE_CHECKING:
    from dag_gate.config import Config
    from dag_gate.runners.contract import Runner
    from dag_gate.runners.stacks.side_services import Service, SideServices

_Opener = Callable[["Config", tuple[str, ...], list[str] | str], "SideServices"]


@pytest.fixture(scope="session")
def _dag_gate_side_services() -> Generator[_Opener]:
    """Start each compose file once per session. One that failed to start is not tried again."""
    from dag_gate.runners.stacks.engine import INSTALL_THE_EXTRA, compose_problem, daemon_problem

    if not find_spec("pytest_docker"):
        raise UsageError(f"Side services need pytest-docker. {INSTALL_THE_EXTRA}")
    if problem := daemon_problem() or compose_problem():
        # As with Compose itself: a laptop may lack Docker, and CI may not.
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up(f"Side services need Docker. {problem}")
    from dag_gate.runners.stacks.side_services import open_side_services

    opened: dict[tuple[str, ...], SideServices | DagGateError] = {}

    def services_of(
        config: "Config", files: tuple[str, ...], setup: list[str] | str
    ) -> "SideServices":
        if files not in opened:
            try:
                opened[files] = closing.enter_context(open_side_services(config, files, setup))
            except DagGateError as error:
                opened[files] = error
        if isinstance(services := opened[files], DagGateError):
            raise services
        return services

    with ExitStack() as closing:
        yield services_of


@pytest.fixture
def side_service(
    _dag_gate_side_services: _Opener,
    request: pytest.FixtureRequest,
    dag_gate_config: "Config",
    dag_runner: "Runner",
) -> Callable[[str, int], "Service"]:
    """Find a service of pytest-docker's compose file: `side_service("warehouse", 5432)`."""
    given: str | Path | list[str | Path] = request.getfixturevalue("docker_compose_file")
    files = tuple(map(str, [given] if isinstance(given, str | Path) else given))
    setup = request.getfixturevalue("docker_setup")
    services = _dag_gate_side_services(dag_gate_config, files, setup)
    return lambda name, port: services.locate(name, port, dag_runner)
