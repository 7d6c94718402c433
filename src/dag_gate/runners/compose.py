"""The runner for a real Airflow in containers."""

from collections.abc import Generator
from contextlib import contextmanager

from dag_gate.config import Config
from dag_gate.errors import UsageError
from dag_gate.runners.stacks.driver import StackRunner, drive
from dag_gate.runners.stacks.engine import compose_problem, daemon_problem
from dag_gate.runners.stacks.lease import new_lease


def engine_problem() -> str | None:
    """Say why Compose cannot be used on this machine, if it cannot."""
    return daemon_problem() or compose_problem()


@contextmanager
def open_compose(config: Config, celery: bool = False, port: int = 0) -> Generator[StackRunner]:
    """Start the containers, on a free port unless one is given, and remove them on leaving."""
    if problem := engine_problem():
        raise UsageError(f"{problem}\nThe standalone runner needs no Docker.")
    from dag_gate.runners.stacks.containers import ComposeStack  # needs the docker extra

    with new_lease() as lease:
        stack = ComposeStack(config, lease, celery, port)
        with drive("celery" if celery else "compose", stack) as runner:
            yield runner
