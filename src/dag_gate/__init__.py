"""A test harness and quality gate for Apache Airflow 3 DAGs."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dag_gate.config import Config as Config
    from dag_gate.errors import DagGateError as DagGateError
    from dag_gate.errors import RunError as RunError
    from dag_gate.errors import UsageError as UsageError
    from dag_gate.model.dags import Dag as Dag
    from dag_gate.model.dags import DagFile as DagFile
    from dag_gate.model.dags import Project as Project
    from dag_gate.model.dags import Task as Task
    from dag_gate.model.findings import Location as Location
    from dag_gate.model.findings import Problem as Problem
    from dag_gate.model.findings import Severity as Severity
    from dag_gate.model.requests import fails as fails
    from dag_gate.model.requests import returns as returns
    from dag_gate.model.runs import AssetEvent as AssetEvent
    from dag_gate.model.runs import RunResult as RunResult
    from dag_gate.model.runs import TaskResult as TaskResult
    from dag_gate.pytest_plugin.checks import dag_checks as dag_checks
    from dag_gate.rules.registry import rule as rule
    from dag_gate.runners.functions import render_task as render_task
    from dag_gate.runners.functions import run_dag as run_dag
    from dag_gate.runners.functions import run_task as run_task

# Imported on first use, because pytest loads this package in every project that has it installed.
_PUBLIC = {
    "config": ("Config",),
    "errors": ("DagGateError", "RunError", "UsageError"),
    "model.dags": ("Dag", "DagFile", "Project", "Task"),
    "model.findings": ("Location", "Problem", "Severity"),
    "model.requests": ("fails", "returns"),
    "model.runs": ("AssetEvent", "RunResult", "TaskResult"),
    "pytest_plugin.checks": ("dag_checks",),
    "rules.registry": ("rule",),
    "runners.functions": ("render_task", "run_dag", "run_task"),
}


def __getattr__(name: str) -> Any:
    for module, names in _PUBLIC.items():
        if name in names:
            return getattr(importlib.import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(name for names in _PUBLIC.values() for name in names)
