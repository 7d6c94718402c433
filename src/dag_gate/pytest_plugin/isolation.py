"""Get between a conftest or test module and its first `import airflow`.

Airflow binds its home and its database on import, long before any fixture runs.
"""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import pytest

from dag_gate.pytest_plugin.projects import config_at

_USES_RUNS = re.compile(rb"\b(run_dag|run_task|render_task|dag_runner)\b|\bdag_gate\b")
_KEPT = "DAG_GATE_SET_BY_CONFTEST"
_NOT_TESTS = {"site-packages", "node_modules", "__pycache__"}


class ImportGuard:
    """A finder that finds nothing. It only acts before Airflow is imported."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._inherited = dict(os.environ)
        self._changes = pytest.MonkeyPatch()

    def install(self) -> None:
        """Watch imports until pytest ends."""
        sys.meta_path.insert(0, self)
        self._config.add_cleanup(self._uninstall)

    def find_spec(self, name: str, *_: object, **__: object) -> None:
        """Isolate Airflow, unless it is a run that imports it or no test here runs a DAG."""
        if name != "airflow" or "airflow" in sys.modules:
            return
        from dag_gate._airflow.environment import import_roots, isolated_environment
        from dag_gate._airflow.running.isolation import in_project_scope, private_home

        if in_project_scope() or not any(map(_USES_RUNS.search, self._test_sources())):
            return
        project = config_at(self._config.rootpath, self._config.rootpath)
        wanted = isolated_environment(project, private_home())
        # What a conftest has set is the project's own choice, for its other tests. The workers of
        # xdist inherit it, and must be told that it did not come from the shell.
        kept = {name for name, _ in os.environ.items() - self._inherited.items()}
        kept.update(os.environ.get(_KEPT, "").split())
        for variable in {*os.environ, *wanted} - kept:
            if variable not in wanted:
                self._changes.delenv(variable)
            elif wanted[variable] != os.environ.get(variable):
                self._changes.setenv(variable, wanted[variable])
        self._changes.setenv(_KEPT, " ".join(kept))
        # Airflow looks for airflow_local_settings as it is imported.
        sys.path += [str(root) for root in import_roots(project) if root.name == "config"]

    def _test_sources(self) -> Iterator[bytes]:
        options = self._config.known_args_namespace
        start = self._config.invocation_params.dir
        given = [start / argument.partition("::")[0] for argument in options.file_or_dir]
        for path in [*given, self._config.rootpath]:
            if path.is_file():
                yield path.read_bytes()
            for folder, subfolders, files in os.walk(path):
                subfolders[:] = [n for n in subfolders if n[0] != "." and n not in _NOT_TESTS]
                tests = (Path(folder, n) for n in files if "test" in n and n.endswith(".py"))
                yield from (test.read_bytes() for test in tests if test.is_file())

    def _uninstall(self) -> None:
        if self in sys.meta_path:
            sys.meta_path.remove(self)
        self._changes.undo()
