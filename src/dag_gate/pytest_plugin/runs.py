"""Fixtures that run DAGs and tasks."""

import sys
import tempfile
from collections.abc import Callable, Generator
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from dag_gate.errors import DagGateError
from dag_gate.pytest_plugin.isolation import ImportGuard
from dag_gate.pytest_plugin.projects import FALLBACK_REASON, config_for, runner_name
from dag_gate.runners import IN_PROCESS, RUNNERS, open_runner

if TYPE_CHECKING:
    from dag_gate.config import Config
    from dag_gate.model.runs import RunResult, TaskResult
    from dag_gate.runners.contract import Runner
    from dag_gate.runners.harness import Harness

RESULTS = pytest.StashKey["list[RunResult | TaskResult]"]()


def pytest_addoption(parser: pytest.Parser) -> None:
    """Add `--dag-gate-on`."""
    parser.getgroup("dag-gate").addoption(
        "--dag-gate-on", choices=RUNNERS, help="where run_dag runs DAGs (default: in-process)"
    )


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """Be ready before any of the project's code can import Airflow."""
    ImportGuard(early_config).install()


def pytest_configure(config: pytest.Config) -> None:
    """Register the markers."""
    config.addinivalue_line("markers", "stack: run_dag uses a real Airflow in this test")
    config.addinivalue_line("markers", "dag_gate(on, dags): the runner and DAG folder of this test")


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    """Say when tests that asked for a stack did not get Compose."""
    if reason := terminalreporter.config.stash.get(FALLBACK_REASON, None):
        terminalreporter.line(
            f"dag-gate: used standalone in place of Compose. {reason}", yellow=True
        )


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    """Under a failed test, show its runs."""
    report = yield
    if report.failed and "dag_gate.runners.harness" in sys.modules:
        from dag_gate.pytest_plugin.failures import explain

        explain(item, call, report, item.stash.get(RESULTS, ()))
    return report


@pytest.fixture(scope="session")
def _dag_gate_stacks() -> Generator[Callable[[str, "Config"], "Runner"]]:
    """Open each real stack once per session. One that failed to start is not tried again."""
    opened: dict[tuple[str, str], Runner | DagGateError] = {}

    def stack_for(name: str, config: "Config") -> "Runner":
        key = name, repr(config)
        if key not in opened:
            try:
                opened[key] = closing.enter_context(open_runner(name, config))
            except DagGateError as error:
                opened[key] = error
        if isinstance(stack := opened[key], DagGateError):
            raise stack
        return stack

    with ExitStack() as closing:
        yield stack_for


@pytest.fixture
def _dag_gate_harness(
    request: Any, dag_gate_config: "Config", _dag_gate_stacks: Callable[[str, "Config"], "Runner"]
) -> Generator["Harness"]:
    from dag_gate.runners.harness import Harness

    name = runner_name(request.node)

    @cache
    def runner() -> "Runner":
        if name == IN_PROCESS:
            return closing.enter_context(open_runner(name, dag_gate_config))
        return _dag_gate_stacks(name, dag_gate_config)

    with ExitStack() as closing:
        harness = Harness(dag_gate_config, name, runner)
        request.node.stash[RESULTS] = harness.results
        yield harness
        harness.results.clear()


@pytest.fixture
def dag_gate_config(request: Any) -> "Config":
    """The settings of the project that this test belongs to."""
    return config_for(request.node)


@pytest.fixture
def dag_runner(_dag_gate_harness: "Harness") -> "Runner":
    """The runner of this test, started."""
    return _dag_gate_harness.open_runner()


@pytest.fixture
def workspace(dag_runner: "Runner", tmp_path: Path) -> Path:
    """An empty folder that the test and its tasks both see, at the same path."""
    parent = tmp_path if dag_runner.name == IN_PROCESS else dag_runner.workspaces
    return Path(tempfile.mkdtemp(prefix=f"{tmp_path.name}-", dir=parent))


@pytest.fixture
def run_dag(_dag_gate_harness: "Harness") -> Callable[..., "RunResult"]:
    """Run a DAG to its end: `run_dag("sales_etl", conf={...})`."""
    return _dag_gate_harness.run_dag


@pytest.fixture
def run_task(_dag_gate_harness: "Harness") -> Callable[..., "TaskResult"]:
    """Run one task with no database: `run_task("sales_etl", "load", xcoms={"extract": ...})`."""
    return _dag_gate_harness.run_task


@pytest.fixture
def render_task(_dag_gate_harness: "Harness") -> Callable[..., dict[str, Any]]:
    """Return a task's templated fields, rendered: `render_task("sales_etl", "load")`."""
    return _dag_gate_harness.render_task
