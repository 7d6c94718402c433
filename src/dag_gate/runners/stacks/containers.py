"""A stack of containers, started by testcontainers' `DockerCompose`."""

import json
import logging
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from testcontainers.compose import DockerCompose

from dag_gate._airflow.environment import import_roots, project_environment
from dag_gate.config import Config
from dag_gate.errors import UsageError
from dag_gate.runners.stacks import compose_file, settings
from dag_gate.runners.stacks.compose_file import Adaptation, Model, component
from dag_gate.runners.stacks.engine import EngineError, container_logs, containers, docker
from dag_gate.runners.stacks.images import image_variables, variable
from dag_gate.runners.stacks.lease import Lease
from dag_gate.runners.stacks.logs import last_lines
from dag_gate.runners.stacks.project_image import project_image
from dag_gate.runners.stacks.removal import MARKER
from dag_gate.runners.stacks.stack import Stack

_REQUIRED = ("api-server", "scheduler", "dag-processor")
_ON_DEMAND = ("triggerer", "flower")
_DEFAULTS = settings.TUNING | {
    # A test is not meant to borrow the cloud role of the machine that it runs on.
    "AWS_EC2_METADATA_DISABLED": os.environ.get("AWS_EC2_METADATA_DISABLED", "true"),
    # Temporary files stay in their container, although /tmp is the host's.
    "TMPDIR": "/var/tmp",
}
# Airflow would take five minutes to miss a task whose worker has died.
_CELERY_TUNING = {
    "AIRFLOW__SCHEDULER__TASK_INSTANCE_HEARTBEAT_TIMEOUT": "30",
    "AIRFLOW__SCHEDULER__TASK_INSTANCE_HEARTBEAT_TIMEOUT_DETECTION_INTERVAL": "1",
}

# It would log a failed command before we have taken the secrets out of its output.
logging.getLogger("testcontainers.compose.compose").disabled = True


class ComposeStack(Stack):
    """The services of the project's compose file, or of ours."""

    def __init__(self, config: Config, lease: Lease, celery: bool, port: int = 0) -> None:
        super().__init__(config, lease)
        self._source = config.compose_file or compose_file.SHIPPED
        self._celery = celery
        self._port = port
        self._components: dict[str, str | None] = {}
        self._started: set[str] = set()
        self._guests: set[str] = set()
        self._shared = [config.root, *config.dags, *import_roots(config), lease.folder]
        if sys.platform == "linux":  # elsewhere the engine's machine may not see it
            self._shared.append(Path(tempfile.gettempdir()).resolve())

    def start(self) -> str:
        self.lease.use_docker()
        model = self._read_source()
        self._components = {name: component(service) for name, service in model["services"].items()}
        for wanted in (*_REQUIRED, *(["worker"] if self._celery else [])):
            if not self._services_of(wanted):
                raise UsageError(
                    f"{self._source} has no service whose command is Airflow's {wanted}, "
                    "and whose environment holds AIRFLOW__ settings."
                )
        for folder in compose_file.missing_mounts(model):
            if folder.is_relative_to(self.config.root):
                folder.mkdir(parents=True, exist_ok=True)
        compose_file.adapt(model, self._adaptation())
        for service in model["services"].values():
            self.log_keeper.learn(service.get("environment") or {})
        (self.lease.folder / "compose.json").write_text(json.dumps(model))
        self._up([name for name, kind in self._components.items() if kind not in _ON_DEMAND])
        server = self._services_of("api-server")[0]
        return self._address(server, compose_file.api_port(model["services"][server]))

    def start_triggerer(self) -> bool:
        triggerers = self._services_of("triggerer")
        self._up(triggerers, "--no-deps")
        return bool(triggerers)

    def start_the_rest(self) -> dict[str, str]:
        self._up([name for kind in _ON_DEMAND for name in self._services_of(kind)], "--no-deps")
        flowers = self._services_of("flower")
        return {"Flower": self._address(flowers[0], 5555)} if flowers else {}

    def sees(self, path: Path) -> bool:
        return any(map(path.is_relative_to, self._shared))

    def kill(self, service: str) -> None:
        """End a service as a power cut would."""
        docker("kill", *self._ids(service))

    def admit(self, container: str) -> str:
        """Let tasks reach a container of another project, and return its host name for them."""
        alias = f"side-{container[:12]}"
        if container not in self._guests:
            network = f"{self.lease.name}_{compose_file.GUEST_NETWORK}"
            docker("network", "connect", "--alias", alias, network, container)
            self._guests.add(container)
        return alias

    def casualties(self) -> dict[str, str]:
        everyone = containers(self.lease.name)
        workers = [found for found in everyone if self._components.get(found.service) == "worker"]
        # Celery is meant to outlive a worker.
        dispensable = workers if any(worker.exit_code is None for worker in workers) else []
        return {
            found.service: f"exited with code {found.exit_code}"
            + (" (killed, perhaps for lack of memory)" if found.exit_code == 137 else "")
            for found in everyone
            if found.exit_code is not None
            and (found.exit_code or self._components.get(found.service))
            and found not in dispensable
        }

    def service_logs(self) -> dict[str, str]:
        return container_logs(self.lease.name)

    def _services_of(self, kind: str) -> list[str]:
        """Return the services that run one of Airflow's commands."""
        return [name for name, found in self._components.items() if found == kind]

    def _ids(self, service: str) -> list[str]:
        return [found.id for found in containers(self.lease.name) if found.service == service]

    def _read_source(self) -> Model:
        if not self._source.is_file():
            raise UsageError(f"There is no compose file {self._source}. Mend `compose-file`.")
        variables = image_variables() | {
            "AIRFLOW_UID": self._user_id(),
            "DAG_GATE_EXECUTOR": "CeleryExecutor" if self._celery else "LocalExecutor",
            "DAG_GATE_LOGIN": self.keys.login,
            "DAG_GATE_PASSWORD": self.keys.database,
        }
        if (airflow := variable("airflow")).encode() in self._source.read_bytes():
            variables[airflow] = project_image(self.config, variables[airflow])
        command = ["compose", "--file", str(self._source), "--project-name", self.lease.name]
        command += ["--profile", "celery"] if self._celery else []
        try:
            model = json.loads(docker(*command, "config", "--format", "json", variables=variables))
        except EngineError as error:
            raise UsageError(f"{self._source}: {self.log_keeper.redact(str(error))}") from None
        for service in model["services"].values():
            service.pop("profiles", None)
        return model

    def _adaptation(self) -> Adaptation:
        config = self.config
        own = project_environment(config)
        # The file knows which executor its services make up, and where its database is.
        for name in ("AIRFLOW__CORE__EXECUTOR", "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN"):
            own.pop(name, None)
        return Adaptation(
            defaults=_DEFAULTS | (_CELERY_TUNING if self._services_of("worker") else {}),
            overrides=settings.merged(own, settings.prepare(config, self.lease.folder, self.keys)),
            folders=self._shared,
            working_folder=config.root,
            user=f"{self._user_id()}:0",
            port=self._port,
        )

    def _user_id(self) -> str:
        """Return the user in a container who is this user on the host."""
        rootless = os.getuid() and "rootless" in docker("info", "--format", "{{.SecurityOptions}}")
        return "0" if rootless else str(os.getuid())

    def _compose(self, services: list[str]) -> DockerCompose:
        compose = DockerCompose(self.lease.folder, "compose.json", wait=False, services=services)
        # The marker lets clean-up end an `up` that is still creating containers.
        marked = ["env", f"{MARKER}={self.lease.name}", *compose.docker_compose_command()]
        compose.compose_command_property = [*marked, "--project-name", self.lease.name]
        return compose

    def _up(self, services: list[str], *options: str) -> None:
        if self._started.issuperset(services):
            return
        self._started.update(services)
        # `up` would wait for ever on a service whose dependency has died, so watch meanwhile.
        background = ThreadPoolExecutor(1)
        starting = background.submit(self._compose([*options, *services]).start)
        background.shutdown(wait=False)
        self.wait(starting.done, lambda: "`docker compose up`")
        try:
            starting.result()
        except subprocess.CalledProcessError as error:
            self.check()
            lines = last_lines(error.stderr.decode(errors="replace"))
            raise self.failure(f"`docker compose up` failed for {self._source}:\n{lines}") from None

    def _address(self, service: str, port: int) -> str:
        def published() -> str | None:
            with suppress(EngineError):  # it has ended, and the wait will say how
                return docker("port", self._ids(service)[0], str(port))

        return "http://" + self.wait(published, lambda: f"port {port} of {service}")
