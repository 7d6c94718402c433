"""A stack of local processes on SQLite."""

import hashlib
import shutil
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from importlib.metadata import distributions
from pathlib import Path

import psutil

from dag_gate._airflow.environment import isolated_environment
from dag_gate.config import Config
from dag_gate.runners.stacks import settings
from dag_gate.runners.stacks.lease import Lease, user_cache
from dag_gate.runners.stacks.logs import last_lines
from dag_gate.runners.stacks.removal import MARKER
from dag_gate.runners.stacks.stack import Stack

# Without the flag, these two would serve logs on fixed ports of every interface.
_SCHEDULER, _TRIGGERER = "scheduler --skip-serve-logs", "triggerer --skip-serve-logs"


class ProcessStack(Stack):
    """Airflow's services, forked from one launcher."""

    def __init__(self, config: Config, lease: Lease, port: int = 0) -> None:
        super().__init__(config, lease)
        self._port = port
        self._services = lease.folder / "services"
        self._launcher: subprocess.Popen[bytes] | None = None
        self._commands: set[str] = set()

    def start(self) -> str:
        port = self._port or _free_port()
        url = f"http://127.0.0.1:{port}"
        folder = self.lease.folder
        database = folder / "airflow.db"
        local = {
            "AIRFLOW__API__BASE_URL": url,
            "AIRFLOW__API__HOST": "127.0.0.1",
            "AIRFLOW__API__PORT": str(port),
            "AIRFLOW__CORE__EXECUTION_API_SERVER_URL": f"{url}/execution/",
            "AIRFLOW__CORE__EXECUTOR": "LocalExecutor",
            "AIRFLOW__CORE__HOSTNAME_CALLABLE": f"{settings.COMPANION}.hostname.loopback",
            "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN": f"sqlite:///{database}",
            MARKER: self.lease.name,
            # Otherwise a process title overwrites the environment, and the marker with it.
            "SPT_NOENV": "1",
        }
        own = isolated_environment(self.config, folder)
        direct = ",".join(filter(None, [own.get("no_proxy") or own.get("NO_PROXY"), "127.0.0.1"]))
        required = settings.prepare(self.config, folder, self.keys)
        environment = settings.merged(settings.TUNING, own, required, local, {"no_proxy": direct})
        self._services.mkdir()
        self._create_database(database, environment)
        launcher = ["-m", f"{settings.COMPANION}.launcher", str(self._services)]
        self._launcher = self._python("launcher", launcher, environment)
        for command in ("api-server", "dag-processor", _SCHEDULER):
            self._launch(command)
        return url

    def start_triggerer(self) -> bool:
        self._launch(_TRIGGERER)
        return True

    def casualties(self) -> dict[str, str]:
        if self._launcher and (code := self._launcher.poll()) is not None:
            return {"launcher": f"exited with code {code}"}
        return {name: "has ended" for name, pid in self.pids().items() if _has_ended(pid)}

    def service_logs(self) -> dict[str, str]:
        return {log.stem: log.read_text(errors="replace") for log in self._services.glob("*.log")}

    def pids(self) -> dict[str, int]:
        """Return the process id of each service that was started."""
        written = {file.stem: file.read_text() for file in self._services.glob("*.pid")}
        return {name: int(pid) for name, pid in written.items() if pid}

    def close(self) -> None:
        """Let go of the launcher, which the lease has killed or keeps."""
        if self._launcher and self._launcher.stdin:
            self._launcher.stdin.close()
            self._launcher.poll()

    def _launch(self, command: str) -> None:
        if self._launcher and self._launcher.stdin and command not in self._commands:
            self._commands.add(command)
            with suppress(BrokenPipeError):  # the next wait reports the launcher's end
                self._launcher.stdin.write(f"{command}\n".encode())

    def _python(
        self, name: str, arguments: list[str], environment: dict[str, str]
    ) -> subprocess.Popen[bytes]:
        with (self._services / f"{name}.log").open("ab") as log:
            return subprocess.Popen(
                [sys.executable, "-P", *arguments],
                bufsize=0,
                cwd=self.config.root,
                env=environment,
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def _create_database(self, database: Path, environment: dict[str, str]) -> None:
        """Copy a migrated database, which is made once for each set of Airflow's packages."""
        template = user_cache() / "databases" / f"{_airflow_fingerprint()}.db"
        if template.exists():
            shutil.copy(template, database)
            return
        # None of the project's settings may go into a file that other projects will use.
        plain = isolated_environment(
            Config(database.parent, dags=(database.parent,)), database.parent
        )
        plain |= {
            name: environment[name] for name in (MARKER, "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN")
        }
        migration = self._python("migrate", ["-m", "airflow", "db", "migrate"], plain)
        migration.communicate()
        if migration.returncode:
            log = last_lines(self.service_logs()["migrate"])
            raise self.failure(f"`airflow db migrate` failed. Its last lines:\n{log}")
        template.parent.mkdir(exist_ok=True)
        draft = database.with_name("template.db")
        with closing(sqlite3.connect(database)) as source, closing(sqlite3.connect(draft)) as copy:
            source.backup(copy)
        draft.replace(template)


def _airflow_fingerprint() -> str:
    packages = (package for package in distributions() if package.name.startswith("apache-airflow"))
    versions = sorted(f"{package.name}=={package.version}" for package in packages)
    return hashlib.sha256(" ".join(versions).encode()).hexdigest()[:16]


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def _has_ended(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
