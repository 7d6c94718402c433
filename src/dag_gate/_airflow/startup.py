"""Importing as much of Airflow as parsing needs."""

import os
import sys
from functools import partial
from importlib import import_module
from typing import Any

from dag_gate._airflow.deferred_imports import defer, defer_libcst, standing_in

_XCOM_BACKEND = "AIRFLOW__CORE__XCOM_BACKEND"


def import_airflow() -> None:
    """Import what nearly every DAG file and its parse would."""
    # No parse needs the XCom backend, and one of the project's own cannot be imported yet.
    backend = os.environ.pop(_XCOM_BACKEND, None)
    _import_airflow()
    if backend is not None:
        import_module("airflow.sdk.execution_time.xcom")
        os.environ[_XCOM_BACKEND] = backend


def _import_airflow() -> None:
    defer("tabulate", "tabulate")
    path = sys.path[:]  # the project's folders and local settings come later, under observation
    # Airflow would rebuild its database engines after every fork, and no child may use them.
    register, os.register_at_fork = os.register_at_fork, partial(_at_fork, os.register_at_fork)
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
    cron.CronMixin._describe_with_dom_dow_fix = _undescribed
    for module in ("airflow.configuration", "airflow.sdk.configuration"):
        _remember_settings(import_module(module).conf)


def _undescribed(_: object, expression: str) -> str:
    return expression


def _remember_settings(conf: Any) -> None:
    """Answer from memory what Airflow looks up anew for each DAG and each templated field."""
    look_up = conf.get
    answers: dict[object, Any] = {}

    def get(section: str, key: str, *positional: Any, **keywords: Any) -> Any:
        if section not in ("core", "scheduler", "dag_processor"):  # providers add to the others
            return look_up(section, key, *positional, **keywords)
        # A DAG file can change a setting in these two places.
        overrides = (
            os.environ.get(f"AIRFLOW__{section}__{key}".upper()),
            conf._sections.get(section, {}).get(key.lower()),
        )
        question = (section, key, overrides, repr((positional, keywords)))
        if question not in answers:
            answers[question] = look_up(section, key, *positional, **keywords)
        return answers[question]

    conf.get = get


def _at_fork(register: Any, **hooks: Any) -> None:
    if not any(getattr(hook, "__module__", "") == "airflow.settings" for hook in hooks.values()):
        register(**hooks)
