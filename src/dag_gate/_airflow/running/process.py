"""Lend this process to Airflow for the length of a run."""

import importlib
import warnings
from collections.abc import Generator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, cast
from unittest import mock

from airflow import configuration, settings
from airflow.sdk import configuration as sdk_configuration
from airflow.sdk._shared.secrets_masker import _secrets_masker
from airflow.sdk.execution_time.cache import SecretCache

from dag_gate._airflow.running.activities import virtual_sleep
from dag_gate._airflow.running.clock import Clock, virtual_clock
from dag_gate._airflow.running.exits import process_kept
from dag_gate._airflow.running.logs import captured_logs
from dag_gate._airflow.running.sides import server_side, supervisor_hidden_from_server
from dag_gate._airflow.running.watchdog import watchdog
from dag_gate._airflow.running.worker import doubles_enabled


@contextmanager
def lent_to_airflow(home: Path, plugins: Path, timeout: float) -> Generator[Clock]:
    """Set up logging, time and signals. The body runs on the server's side."""
    with ExitStack() as stack:
        if Path(configuration.AIRFLOW_HOME) != home:
            _hide_own_configuration(stack)
        _use_plugins(plugins)
        masker = cast("Any", _secrets_masker())
        stack.enter_context(
            mock.patch.multiple(masker, patterns=set(masker.patterns), replacer=masker.replacer)
        )
        stack.callback(SecretCache.reset)
        # A project's `-W error` is meant for its own code.
        stack.enter_context(warnings.catch_warnings())
        warnings.filterwarnings("ignore", module=r"(airflow|fastapi|pathspec|sqlalchemy)\b")
        clock = stack.enter_context(virtual_clock())
        stack.enter_context(virtual_sleep(clock))
        stack.enter_context(captured_logs())
        stack.enter_context(process_kept())
        stack.enter_context(doubles_enabled())
        stack.enter_context(supervisor_hidden_from_server())
        stack.enter_context(server_side())
        stack.enter_context(watchdog(timeout))
        yield clock


def _hide_own_configuration(stack: ExitStack) -> None:
    """Airflow was imported before we could isolate it, and has read the user's airflow.cfg."""
    for parser in (configuration.conf, sdk_configuration.conf):
        sections = vars(parser)["_sections"]
        stack.enter_context(mock.patch.dict(sections, {name: {} for name in sections}))
    backends = configuration.initialize_secrets_backends()
    stack.enter_context(mock.patch.object(configuration, "secrets_backend_list", backends))
    if cached_backends := getattr(sdk_configuration, "_secrets_backend_cache", None):
        stack.enter_context(mock.patch.dict(cached_backends, clear=True))


def _use_plugins(folder: Path) -> None:
    if str(folder) == settings.PLUGINS_FOLDER:
        return
    settings.PLUGINS_FOLDER = str(folder)
    for name in ("airflow.plugins_manager", "airflow.sdk.plugins_manager"):
        for cached in vars(importlib.import_module(name)).values():
            if hasattr(cached, "cache_clear") and cached.__module__ == name:
                cached.cache_clear()
