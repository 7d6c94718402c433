# pyright: basic
"""Importing as much of Airflow as parsing needs."""

import os
import sys
from importlib import import_module
from typing import Any

from dag_gate._airflow.deferred_imports import defer, defer_libcst, standing_in


def import_airflow() -> None:
    """Import what nearly every DAG file and its parse would."""
    defer("tabulate", "tabulate")
    path = sys.path[:]  # the project's folders and local settings come later, under observation
    # Airflow would rebuild its database engines after every fork, and no child may use them.
    register, os.register_at_fork = os.register_at_fork, lambda **hooks: _at_fork(register, hooks)
    try:
        with standing_in("airflow_local_settings", None):
            import_module("airflow")
    finally:
        sys.path[:] = path
        os.register_at_fork = register
    defer_libcst()
    for module in ("airflow.sdk.definitions.dag", "dag_gate._airflow.parsing"):
        import_module(module)
    # The schedule in English is for the web page, and takes as long as building a small DAG.
    cron: Any = import_module("airflow.timetables._cron")
    cron.CronMixin._describe_with_dom_dow_fix = lambda _, expression: expression


def _at_fork(register: Any, hooks: dict[str, Any]) -> None:
    if not any(getattr(hook, "__module__", "") == "airflow.settings" for hook in hooks.values()):
        register(**hooks)
