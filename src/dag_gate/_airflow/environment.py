"""The surroundings of an Airflow that belongs to a project. Imports no Airflow."""

import json
import os
from pathlib import Path
from typing import Any

from dag_gate.config import Config
from dag_gate.errors import UsageError

OLDEST_SUPPORTED = (3, 3)
_CUSTOMARY_ROOTS = ("config", "plugins", "include", "src", ".")


def project_environment(config: Config) -> dict[str, str]:
    """Return the configured environment, Airflow settings, Variables and Connections."""
    settings = {
        f"AIRFLOW__{section.replace('.', '_')}__{key}".upper(): str(value)
        for section, values in config.airflow.items()
        for key, value in values.items()
    }
    secrets = {
        f"AIRFLOW_{kind}_{name}".upper(): _as_text(value)
        for kind, values in (("VAR", config.variables), ("CONN", config.connections))
        for name, value in values.items()
    }
    return {**config.env, **settings, **secrets}


def inherited_environment() -> dict[str, str]:
    """Return this process's environment without anything that configures the user's Airflow."""
    return {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("AIRFLOW_", "_AIRFLOW"))
    }


def isolated_environment(config: Config, home: Path) -> dict[str, str]:
    """Return a whole environment in which Airflow knows the project and nothing but `home`.

    The home and the database come last, so that no setting can point at the user's own.
    """
    database = home / "airflow.db"
    return {
        **inherited_environment(),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
        **project_environment(config),
        "AIRFLOW__CORE__DAGS_FOLDER": str(config.dags[0]),
        "AIRFLOW__CORE__PLUGINS_FOLDER": str(plugins_folder(config)),
        "AIRFLOW_HOME": str(home),
        "AIRFLOW_CONFIG": str(home / "airflow.cfg"),
        "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN": f"sqlite:///{database}",
        "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN_ASYNC": f"sqlite+aiosqlite:///{database}",
    }


def surroundings(config: Config, folder: Path) -> Path | None:
    """Return the folder that holds a DAG folder's plugins/ and include/, if that can be told."""
    if folder.name == "dags" or config.root in folder.parents:
        return folder.parent
    return folder if folder == config.root else None


def plugins_folder(config: Config) -> Path:
    """Return the configured plugins folder, or else the one beside the DAG folder."""
    configured = config.airflow.get("core", {}).get("plugins_folder")
    project = surroundings(config, config.dags[0]) or config.state_folder
    return config.root / str(configured) if configured else project / "plugins"


def import_roots(config: Config) -> list[Path]:
    """Return the folders that DAG files import from, apart from the DAG folders themselves."""
    projects = filter(None, (surroundings(config, folder) for folder in config.dags))
    customary = (project / name for project in projects for name in _CUSTOMARY_ROOTS)
    roots = dict.fromkeys([*config.import_roots, *customary, plugins_folder(config)])
    return [root for root in roots if root.is_dir() and root not in config.dags]


def require_supported_airflow() -> None:
    """Refuse an Airflow whose internals dag-gate does not know."""
    from importlib.metadata import PackageNotFoundError, version  # slow to import

    wanted = "apache-airflow>={}.{},<4".format(*OLDEST_SUPPORTED)
    try:
        installed = version("apache-airflow")
    except PackageNotFoundError:
        raise UsageError(f"Airflow is not installed here. Install '{wanted}'.") from None
    major, minor = (int(part) for part in installed.split(".")[:2])
    if major != OLDEST_SUPPORTED[0] or minor < OLDEST_SUPPORTED[1]:
        raise UsageError(f"dag-gate does not support Airflow {installed}. Install '{wanted}'.")


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, default=str)
