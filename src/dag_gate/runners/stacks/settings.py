"""The environment of a stack's services, the same in containers and in local processes."""

import base64
import json
import os
import secrets
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from dag_gate._airflow import companion
from dag_gate._airflow.companion import mailbox
from dag_gate._airflow.environment import import_roots, plugins_folder
from dag_gate.config import Config
from dag_gate.errors import UsageError
from dag_gate.runners.stacks.hints import modules_to_preload

COMPANION = "dag_gate_companion"
USER = "admin"

TUNING = {
    "AIRFLOW__CORE__PARALLELISM": "8",
    "AIRFLOW__DAG_PROCESSOR__MIN_FILE_PROCESS_INTERVAL": "86400",
    "AIRFLOW__DAG_PROCESSOR__PRINT_STATS_INTERVAL": "0",
    "AIRFLOW__LOGGING__COLORED_CONSOLE_LOG": "False",
    "AIRFLOW__SCHEDULER__SCHEDULER_IDLE_SLEEP_TIME": "0.1",
    # A finished task can hold its slot for one heartbeat.
    "AIRFLOW__WORKERS__MIN_HEARTBEAT_INTERVAL": "1",
    "PYTHONUNBUFFERED": "1",
}
"""Shorter waits. A project's configuration or compose file may say otherwise."""


def _token() -> str:
    return secrets.token_hex(32)


@dataclass(frozen=True)
class Keys:
    """The secrets of one stack."""

    login: str = field(default_factory=lambda: secrets.token_hex(12))
    database: str = field(default_factory=_token)
    jwt: str = field(default_factory=_token)
    api: str = field(default_factory=_token)
    fernet: str = field(default_factory=lambda: base64.urlsafe_b64encode(os.urandom(32)).decode())


def prepare(config: Config, folder: Path, keys: Keys) -> dict[str, str]:
    """Fill the stack's folder, and return the settings that the driver depends on."""
    for dags in config.dags:
        if not dags.exists():
            raise UsageError(
                f"There is no DAG folder {dags}. Set `dags` in [tool.dag-gate] of pyproject.toml."
            )
    for name in ("logs", "mailbox", "workspaces"):
        (folder / name).mkdir()
    (folder / "passwords.json").write_text(json.dumps({USER: keys.login}))
    mailbox.Mailbox(folder / "mailbox").put(mailbox.PRELOAD, modules_to_preload(config.dags))
    _install_companion(folder / "python")
    return {
        "AIRFLOW__API__SECRET_KEY": keys.api,
        "AIRFLOW__API_AUTH__JWT_SECRET": keys.jwt,
        "AIRFLOW__CORE__AUTH_MANAGER": (
            "airflow.api_fastapi.auth.managers.simple.simple_auth_manager.SimpleAuthManager"
        ),
        "AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION": "False",
        "AIRFLOW__CORE__DAGS_FOLDER": str(config.dags[0]),
        "AIRFLOW__CORE__FERNET_KEY": keys.fernet,
        "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
        "AIRFLOW__CORE__MIN_SERIALIZED_DAG_UPDATE_INTERVAL": "0",
        "AIRFLOW__CORE__PLUGINS_FOLDER": str(plugins_folder(config)),
        "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE": str(folder / "passwords.json"),
        "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_USERS": f"{USER}:admin",
        "AIRFLOW__DAG_PROCESSOR__DAG_BUNDLE_CONFIG_LIST": _bundles(config),
        "AIRFLOW__LOGGING__BASE_LOG_FOLDER": str(folder / "logs"),
        "AIRFLOW__LOGGING__DAG_PROCESSOR_CHILD_PROCESS_LOG_DIRECTORY": str(folder / "logs/parsing"),
        # The companion switches this on once it has taken the clock out of it.
        "AIRFLOW__SCHEDULER__USE_JOB_SCHEDULE": "False",
        "AIRFLOW__WORKERS__SECRETS_BACKEND": f"{COMPANION}.values.RunValues",
        "PYTHONPATH": os.pathsep.join(map(str, [folder / "python", *import_roots(config)])),
        mailbox.VARIABLE: str(folder / "mailbox"),
    }


def merged(*layers: dict[str, str]) -> dict[str, str]:
    """Lay environments over each other. Import paths add up; otherwise the last one wins."""
    paths = [layer["PYTHONPATH"] for layer in reversed(layers) if layer.get("PYTHONPATH")]
    environment = {name: value for layer in layers for name, value in layer.items()}
    return environment | {"PYTHONPATH": os.pathsep.join(paths)}


def _bundles(config: Config) -> str:
    local = "airflow.dag_processing.bundles.local.LocalDagBundle"
    return json.dumps(
        [
            {"name": bundle_name(index), "classpath": local, "kwargs": {"path": str(folder)}}
            for index, folder in enumerate(config.dags)
        ]
    )


def bundle_name(index: int) -> str:
    """Return the name of the bundle for a DAG folder. The first has Airflow's usual name."""
    return f"dags-folder-{index + 1}" if index else "dags-folder"


def _install_companion(site: Path) -> None:
    """Install it as a package, which leaves the plugins folder to the project."""
    shutil.copytree(Path(companion.__file__).parent, site / COMPANION)
    metadata = site / f"{COMPANION}-1.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {COMPANION}\nVersion: 1\n")
    entry_point = f"[airflow.plugins]\ndag_gate = {COMPANION}.plugin:Companion\n"
    (metadata / "entry_points.txt").write_text(entry_point)
