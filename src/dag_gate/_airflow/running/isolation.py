"""Keep the user's own Airflow out of this process. Nothing here imports Airflow."""

import atexit
import gc
import logging
import os
import shutil
import sys
import tempfile
import warnings
from collections.abc import Generator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path

from dag_gate._airflow.environment import import_roots, isolated_environment
from dag_gate.config import Config

Environ = dict[bytes, bytes]


@cache
def private_home() -> Path:
    """Return this process's own AIRFLOW_HOME. Airflow reads it once, so it lasts until exit."""
    home = Path(tempfile.mkdtemp(prefix="dag-gate-")).resolve()
    owner = os.getpid()
    atexit.register(lambda: os.getpid() == owner and shutil.rmtree(home, ignore_errors=True))
    return home


def copy_environ() -> Environ:
    """Note the environment. `os.environ.copy()` would decode it all, several times for a task."""
    return vars(os.environ)["_data"].copy()


def restore_environ(wanted: Environ) -> None:
    """Make the environment equal to `wanted`, touching only what differs."""
    current = copy_environ()
    for name in current.keys() - wanted.keys():
        del os.environb[name]
    os.environb.update(wanted.items() - current.items())


def in_project_scope() -> bool:
    """Tell whether the environment already points Airflow at the private home."""
    return os.environ.get("AIRFLOW_HOME") == str(private_home())


@contextmanager
def project_scope(config: Config) -> Generator[None]:
    """Give the process a project's environment and import path, and then its own back."""
    environ, path = copy_environ(), list(sys.path)
    # A run stores Variables and Connections in its database, where a test's can replace them.
    wanted = isolated_environment(replace(config, variables={}, connections={}), private_home())
    wanted.setdefault("AIRFLOW__METRICS__LEGACY_NAMES_ON", "False")  # they are slow to load
    folders = [str(folder) for folder in (*config.dags, *import_roots(config))]
    _Projects.switch_to(tuple(folder for folder in folders if folder not in path))
    try:
        restore_environ({os.fsencode(name): os.fsencode(text) for name, text in wanted.items()})
        sys.path += _Projects.folders
        yield
    finally:
        restore_environ(environ)
        sys.path[:] = path


@contextmanager
def importing_airflow() -> Generator[None]:
    """Import quickly, and undo what Airflow's import does to the process's logging."""
    root = logging.getLogger()
    handlers, level, collecting = list(root.handlers), root.level, gc.isenabled()
    gc.disable()
    # pytest's finder would look at each of two thousand modules, for asserts to rewrite.
    finders = list(sys.meta_path)
    sys.meta_path[:] = [f for f in finders if not type(f).__module__.startswith("_pytest.")]
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        sys.meta_path[:] = finders + [added for added in sys.meta_path if added not in finders]
        root.handlers = handlers
        root.setLevel(level)
        gc.freeze()  # these objects stay for good, so that the collector need not visit them
        if collecting:
            gc.enable()


class _Projects:
    """Two projects in one process may each have a helper module of the same name."""

    folders: tuple[str, ...] = ()

    @classmethod
    def switch_to(cls, folders: tuple[str, ...]) -> None:
        left = [folder for folder in cls.folders if folder not in folders + tuple(sys.path)]
        cls.folders = folders
        for name, module in list(sys.modules.items()) if left else ():
            file = getattr(module, "__dict__", {}).get("__file__") or ""
            homes = (f"{folder}/{name.partition('.')[0]}" for folder in left)
            if any(file.startswith((f"{home}/", f"{home}.py")) for home in homes):
                del sys.modules[name]
