"""What a stack of containers and a stack of processes have in common."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import astuple
from pathlib import Path
from typing import TypeVar

from dag_gate.config import Config
from dag_gate.errors import RunError
from dag_gate.runners.stacks.lease import Lease
from dag_gate.runners.stacks.logs import LogKeeper, last_lines
from dag_gate.runners.stacks.settings import Keys

T = TypeVar("T")

PATIENCE = 600
"""Seconds for any step but the run itself. Failures show by evidence long before."""
_PAUSE = 0.1
_INSPECTION_INTERVAL = 1


class Stack(ABC):
    """Airflow's services, watched for as long as anyone waits on them."""

    def __init__(self, config: Config, lease: Lease) -> None:
        self.config = config
        self.lease = lease
        self.keys = Keys()
        self.log_keeper = LogKeeper(config, lease.name, astuple(self.keys))
        self._next_inspection = 0.0

    @abstractmethod
    def start(self) -> str:
        """Start the services that every run needs, and return the API server's address."""

    @abstractmethod
    def start_triggerer(self) -> bool:
        """Start the triggerer, unless it runs. Tell whether the stack has one."""

    def start_the_rest(self) -> dict[str, str]:
        """Start what tests do without or start late, and return the further web addresses."""
        self.start_triggerer()
        return {}

    def sees(self, path: Path) -> bool:
        """Tell whether a path of this machine means the same to tasks."""
        return True

    @abstractmethod
    def casualties(self) -> dict[str, str]:
        """Return what became of each service that has ended and is missed."""

    @abstractmethod
    def service_logs(self) -> dict[str, str]:
        """Return all that each service has written."""

    def check(self) -> None:
        """Fail if a service is dead."""
        if casualties := self.casualties():
            logs = self.service_logs()
            reports = [
                f"The service {name} {fate}. Its last lines:\n{last_lines(logs.get(name, ''))}"
                for name, fate in casualties.items()
            ]
            raise self.failure("\n".join(reports))

    def failure(self, message: str) -> RunError:
        """Return an error that hides secrets and points to the logs."""
        where = f"All logs are saved in {self.log_keeper.folder} when the stack stops."
        return RunError(f"{self.log_keeper.redact(message)}\n{where}")

    def wait(
        self, probe: Callable[[], T | None], awaited: Callable[[], str], timeout: float = PATIENCE
    ) -> T:
        """Return the probe's first answer. A dead service ends the wait at once."""
        deadline = time.monotonic() + timeout
        while not (answer := probe()):
            if time.monotonic() >= min(self._next_inspection, deadline):
                self.check()
                self._next_inspection = time.monotonic() + _INSPECTION_INTERVAL
            if time.monotonic() >= deadline:
                raise self.failure(f"Gave up after {timeout:g} s of waiting for {awaited()}.")
            time.sleep(_PAUSE)
        return answer

    def save_logs(self) -> None:
        """Copy the services' and the tasks' logs into the project."""
        self.log_keeper.save(self.service_logs(), self.lease.folder / "logs")
