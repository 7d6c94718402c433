"""Which project a test belongs to, and which runner it asks for."""

import os
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from dag_gate.errors import UsageError

if TYPE_CHECKING:
    from dag_gate.config import Config

FALLBACK_REASON = pytest.StashKey[str | None]()
"""Why Compose cannot be used, once a test has asked for a stack."""


def config_for(node: pytest.Item | pytest.Collector) -> "Config":
    """Return the settings of the nearest project above a test, with its marker's DAG folder."""
    config = config_at(node.path if node.path.is_dir() else node.path.parent, node.config.rootpath)
    if dags := _marker_arguments(node).get("dags"):
        folder = (node.path.parent / dags).resolve()
        if not folder.exists():
            raise UsageError(f"@pytest.mark.dag_gate(dags={dags!r}): there is no folder {folder}.")
        return config_at(folder, folder.parent).for_paths([folder])
    return config


@cache
def config_at(folder: Path, otherwise: Path) -> "Config":
    """Return the project around a folder or, if no pyproject.toml is above it, another folder's."""
    from dag_gate.config import load_config

    config = load_config(folder)
    return config if (config.root / "pyproject.toml").is_file() else load_config(otherwise)


def runner_name(item: pytest.Item) -> str:
    """Return the runner that a test's markers and the command line choose."""
    if pinned := _marker_arguments(item).get("on"):
        return pinned
    chosen: str | None = item.config.getoption("dag_gate_on")
    if not item.get_closest_marker("stack") or chosen not in (None, "in-process"):
        return chosen or "in-process"
    if os.environ.get("CI"):
        return "compose"
    if FALLBACK_REASON not in item.config.stash:
        from dag_gate.runners.compose import engine_problem

        item.config.stash[FALLBACK_REASON] = engine_problem()
    return "standalone" if item.config.stash[FALLBACK_REASON] else "compose"


def _marker_arguments(node: pytest.Item | pytest.Collector) -> dict[str, Any]:
    arguments: dict[str, Any] = {}
    for marker in node.iter_markers("dag_gate"):
        if marker.args or marker.kwargs.keys() - {"on", "dags"}:
            raise UsageError("@pytest.mark.dag_gate takes only the keywords on= and dags=.")
        arguments = {**marker.kwargs, **arguments}
    return arguments
