"""The runner for machines without Docker: Airflow's services as local processes."""

from collections.abc import Generator
from contextlib import ExitStack, contextmanager

from dag_gate._airflow.environment import require_supported_airflow
from dag_gate.config import Config
from dag_gate.runners.stacks.driver import StackRunner, drive
from dag_gate.runners.stacks.lease import new_lease
from dag_gate.runners.stacks.processes import ProcessStack


@contextmanager
def open_standalone(config: Config, port: int = 0) -> Generator[StackRunner]:
    """Start the services, on a free port unless one is given, and stop them on leaving."""
    require_supported_airflow()
    with ExitStack() as afterwards, new_lease() as lease:
        stack = ProcessStack(config, lease, port)
        afterwards.callback(stack.close)
        with drive("standalone", stack) as runner:
            yield runner
