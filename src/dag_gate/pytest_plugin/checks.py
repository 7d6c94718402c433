"""The checks as pytest items, and the fixture that gives a test a DAG's graph."""

from __future__ import annotations

from collections.abc import Callable, Generator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import pytest

if TYPE_CHECKING:
    from dag_gate.config import Config
    from dag_gate.model.checks import CheckResult
    from dag_gate.model.dags import Dag

WARNING_PROPERTY = "dag-gate-warning"


class CheckRequest(NamedTuple):
    """What `dag_checks` asks pytest to collect."""

    paths: tuple[str | Path, ...]
    strict: bool
    snapshots: bool | None


def dag_checks(
    *paths: str | Path, strict: bool = False, snapshots: bool | None = None
) -> CheckRequest:
    """Add a test per DAG file to a test module: `test_dag_file = dag_checks()`.

    Paths start at the project's root, and default to its DAG folders. `strict` fails on warnings.
    Snapshots are compared if the project has a folder of them, unless `snapshots` says otherwise.
    """
    return CheckRequest(paths, strict, snapshots)


@pytest.fixture
def dag_graph(request: pytest.FixtureRequest, dag_gate_config: Config) -> Callable[[str], Dag]:
    """Give a function from a DAG's id to its `tasks`, `edges`, `schedule` and `catchup`."""
    from dag_gate.checking import check
    from dag_gate.gate.lookup import find_dag

    results = request.config.stash.setdefault(_RESULTS, {})
    if (key := repr(dag_gate_config)) not in results:
        results[key] = check(dag_gate_config)
    return lambda dag_id: find_dag(results[key], dag_id)


_RESULTS: pytest.StashKey[dict[str, CheckResult]] = pytest.StashKey()


def pytest_addoption(parser: pytest.Parser) -> None:
    """Add `--dag-gate`."""
    parser.getgroup("dag-gate").addoption(
        "--dag-gate", action="store_true", help="add a test per DAG file, as `dag-gate check`"
    )


def pytest_pycollect_makeitem(
    collector: pytest.Collector, name: str, obj: object
) -> list[pytest.Item] | None:
    """Turn a module's `dag_checks()` into items."""
    if type(obj) is not CheckRequest:  # `isinstance` would wake a module's lazy proxies
        return None
    from dag_gate.pytest_plugin.check_items import collect_items

    return collect_items(collector, name, obj)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(
    collector: pytest.Collector,
) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
    """Under `--dag-gate`, add the items to whatever else the session collects."""
    report = yield
    if collector is collector.session and collector.config.getoption("dag_gate"):
        from dag_gate.pytest_plugin.check_items import ProjectChecks

        report.result.insert(0, ProjectChecks.for_session(collector.session))
    return report


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    """Show the warnings of the DAG files that passed."""
    warnings = [
        str(value)
        for report in terminalreporter.stats.get("passed", ())
        for name, value in report.user_properties
        if name == WARNING_PROPERTY
    ]
    if warnings:
        terminalreporter.section("dag-gate warnings", yellow=True)
        terminalreporter.line("\n\n".join(warnings))
