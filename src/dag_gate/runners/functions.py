"""The harness as plain functions, for use outside pytest."""

from collections.abc import Generator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Unpack

from dag_gate.config import load_config, load_config_for
from dag_gate.model.runs import RunResult, TaskResult
from dag_gate.runners import IN_PROCESS, open_runner
from dag_gate.runners.harness import Harness, RunOptions, TaskOptions


@contextmanager
def open_harness(on: str, dags: Path | str | None) -> Generator[Harness]:
    """Give a harness for a DAG folder or, by default, for the project around the current folder."""
    paths = [] if dags is None else [Path(dags)]
    config = load_config_for(paths).for_paths(paths) if paths else load_config()
    with ExitStack() as stack:
        yield Harness(config, on, lambda: stack.enter_context(open_runner(on, config)))


def run_dag(
    dag: Any, *, on: str = IN_PROCESS, dags: Path | str | None = None, **options: Unpack[RunOptions]
) -> RunResult:
    """Run a DAG, given by its id or as an object, to its end. Each call starts afresh."""
    with open_harness(on, dags) as harness:
        return harness.run_dag(dag, **options)


def run_task(
    dag: Any, task_id: str, *, dags: Path | str | None = None, **options: Unpack[TaskOptions]
) -> TaskResult:
    """Run one try of one task in this process, with no database."""
    with open_harness(IN_PROCESS, dags) as harness:
        return harness.run_task(dag, task_id, **options)


def render_task(
    dag: Any, task_id: str, *, dags: Path | str | None = None, **options: Unpack[TaskOptions]
) -> dict[str, Any]:
    """Return a task's templated fields, rendered, without running it."""
    with open_harness(IN_PROCESS, dags) as harness:
        return harness.render_task(dag, task_id, **options)
