"""The caller's side of a check. It never imports Airflow or the user's code."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Self

import msgspec

from dag_gate._airflow.environment import import_roots, inherited_environment, project_environment
from dag_gate.checking.records import Record, read_record, record_key, write_record
from dag_gate.checking.scope import narrow
from dag_gate.collect.inputs import Freshness
from dag_gate.config import Config
from dag_gate.model.checks import CheckResult

if TYPE_CHECKING:
    from dag_gate.checking.client import Server

Progress = Callable[[int, int], None]
"""Called with how many files have been imported, and how many are to be."""


class Checker:
    """Runs checks, and keeps Airflow imported in a helper process between them."""

    def __init__(self) -> None:
        self._servers: dict[str, Server] = {}
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def check(
        self,
        config: Config,
        paths: Sequence[Path] = (),
        *,
        use_cache: bool = True,
        progress: Progress | None = None,
    ) -> CheckResult:
        """Check the DAG folders that hold these paths, and report on the paths."""
        config = config.for_paths(paths)
        environment = inherited_environment() | project_environment(config)
        key = record_key(config, import_roots(config), environment) if use_cache else ""
        record = read_record(config, key) if use_cache else None
        if not (record and record.is_fresh(Freshness(environment))):
            encoded = self._server(config).check(config, key, progress)
            record = msgspec.json.decode(encoded, type=Record)
            if use_cache:
                write_record(config, key, encoded)
        return narrow(record, config, paths)

    def _server(self, config: Config) -> "Server":
        from dag_gate.checking.client import Server  # an unchanged check does without

        settings = repr((config.airflow, config.env))  # Airflow reads some as it is imported
        if settings not in self._servers or not self._servers[settings].is_running:
            self._servers[settings] = server = Server(config)
            self._cleanup.callback(server.close)
        return self._servers[settings]


def check(
    config: Config,
    paths: Sequence[Path] = (),
    *,
    use_cache: bool = True,
    progress: Progress | None = None,
) -> CheckResult:
    """Run one check. Without paths, it covers the configured DAG folders."""
    with Checker() as checker:
        return checker.check(config, paths, use_cache=use_cache, progress=progress)
