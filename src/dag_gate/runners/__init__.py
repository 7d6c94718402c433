"""Run a DAG: in this process, on local Airflow services, or on Compose."""

from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

from dag_gate.errors import UsageError

if TYPE_CHECKING:
    from dag_gate.config import Config
    from dag_gate.runners.contract import Runner

IN_PROCESS = "in-process"
RUNNERS = (IN_PROCESS, "standalone", "compose", "celery")


def open_runner(name: str, config: "Config") -> "AbstractContextManager[Runner]":
    """Return a runner by its name. Only the chosen one is imported."""
    match name:
        case "in-process":
            from dag_gate.runners.in_process import open_in_process

            return open_in_process(config)
        case "standalone":
            from dag_gate.runners.standalone import open_standalone

            return open_standalone(config)
        case "compose" | "celery":
            from dag_gate.runners.compose import open_compose

            return open_compose(config, celery=name == "celery")
        case _:
            raise UsageError(f"There is no runner {name!r}. The runners are {', '.join(RUNNERS)}.")
