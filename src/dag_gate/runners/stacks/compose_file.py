"""Turn a compose file, ours or a team's, into a private stack for one project."""

import re
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dag_gate.runners.stacks import settings

SHIPPED = Path(__file__).with_name("docker-compose.yml")
GUEST_NETWORK = "side-services"

Model = dict[str, Any]
"""A compose file, or one of its services, as `docker compose config` prints it."""

_COMPONENT = re.compile(
    r"(?:^|airflow |celery )(api-server|scheduler|dag-processor|triggerer|worker|flower)(?: |;|$)",
    re.MULTILINE,
)


def component(service: Model) -> str | None:
    """Return which of Airflow's long-running commands a service runs, if any."""
    match = _COMPONENT.search(" ".join(service.get("command") or ()))
    return match[1] if match and _is_airflow(service) else None


def _is_airflow(service: Model) -> bool:
    return any(name.startswith("AIRFLOW__") for name in service.get("environment") or ())


def api_port(service: Model) -> int:
    """Return the port on which an API server listens in its container."""
    words = shlex.split(" ".join(service["command"]).replace("--port=", "--port "))
    given = [words[index + 1] for index, word in enumerate(words) if word in ("--port", "-p")]
    return int(given[-1] if given else service["environment"].get("AIRFLOW__API__PORT") or 8080)


@dataclass(frozen=True)
class Adaptation:
    """What each Airflow service is given."""

    defaults: Mapping[str, str]
    """Environment variables that the file may override."""
    overrides: Mapping[str, str]
    folders: Iterable[Path]
    working_folder: Path
    user: str
    port: int = 0
    """The API server's port on the host; 0 for any."""


def adapt(model: Model, adaptation: Adaptation) -> None:
    """Change a model so that it serves the project, and collides with nothing on the machine."""
    # A volume or network that keeps its own name could be one that someone else uses.
    for kind in ("volumes", "networks"):
        for resource in model.get(kind, {}).values():
            if not resource.get("external"):
                resource.pop("name", None)
    # Joining an internal network does not move a side service's published ports.
    model.setdefault("networks", {})[GUEST_NETWORK] = {"internal": True}
    for service in model["services"].values():
        service.pop("container_name", None)
        service["restart"] = "no"  # a restart would hide a crash
        ports = {(port["target"], port["protocol"]): 0 for port in service.get("ports", ())}
        if _is_airflow(service):
            _adapt_airflow(service, adaptation)
        if component(service) == "api-server":
            ports[api_port(service), "tcp"] = adaptation.port
        service["ports"] = [
            f"127.0.0.1:{published or ''}:{target}/{protocol}"
            for (target, protocol), published in ports.items()
        ]


def missing_mounts(model: Model) -> set[Path]:
    """Return the host's folders that Docker would create for bind mounts, as root."""
    sources = {
        Path(volume["source"].replace("$$", "$"))
        for service in model["services"].values()
        for volume in service.get("volumes", ())
        if "bind" in volume and volume["bind"].get("create_host_path", True)
    }
    return {source for source in sources if not source.exists()}


def _adapt_airflow(service: Model, adaptation: Adaptation) -> None:
    own = {name: value for name, value in service["environment"].items() if value is not None}
    service["environment"] = settings.merged(
        _literal_values(adaptation.defaults), own, _literal_values(adaptation.overrides)
    )
    folders = [_literal(folder) for folder in _outermost(adaptation.folders)]
    service["volumes"] = [
        *(volume for volume in service.get("volumes", ()) if volume["target"] not in folders),
        *({"type": "bind", "source": folder, "target": folder} for folder in folders),
    ]
    service["working_dir"] = _literal(adaptation.working_folder)
    service["user"] = adaptation.user
    # Under SELinux, the other way to read the checkout is to relabel the user's files.
    service["security_opt"] = sorted({*service.get("security_opt", ()), "label=disable"})
    if "network_mode" not in service:
        service["networks"][GUEST_NETWORK] = None


def _outermost(folders: Iterable[Path]) -> list[Path]:
    mountable = {folder for folder in folders if folder.exists() and folder != folder.parent}
    return sorted(folder for folder in mountable if mountable.isdisjoint(folder.parents))


def _literal(value: object) -> str:
    """Keep Compose from reading `$` as the start of a variable."""
    return str(value).replace("$", "$$")


def _literal_values(environment: Mapping[str, str]) -> dict[str, str]:
    return {name: _literal(value) for name, value in environment.items()}
