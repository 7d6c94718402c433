"""`dag-gate run`: run one DAG, and show what each task did."""

import argparse
import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TextIO

from dag_gate.errors import UsageError
from dag_gate.model.runs import TaskResult
from dag_gate.reports import runs
from dag_gate.reports.terminal import wants_colour
from dag_gate.runners import IN_PROCESS, RUNNERS
from dag_gate.runners.arguments import Unset
from dag_gate.runners.contract import RunRequest
from dag_gate.runners.functions import open_harness


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    add = parser.add_argument
    add("dag_id", metavar="DAG_ID")
    add("--dags", type=Path, metavar="PATH", help="the DAG folder, if not the configured one")
    add("--conf", default="{}", metavar="JSON", help="the run's conf, as a JSON object")
    add("--allow-unknown-conf", action="store_true", help="accept conf keys that are not params")
    add(
        "--logical-date",
        default=Unset.UNSET,
        metavar="DATE",
        help="such as 2025-01-31T06:00, or 'none' (default: the last midnight in UTC)",
    )
    add("--on", choices=RUNNERS, default=IN_PROCESS, help="the runner (default: %(default)s)")
    add("--format", choices=("text", "json"), default="text")
    add(
        "--timeout",
        type=float,
        default=RunRequest.timeout,
        metavar="SECONDS",
        help="stop the run after this much real time (default: %(default)s)",
    )


def run(options: argparse.Namespace) -> int:
    """Run the DAG. Standard output gets the result, and standard error all else."""
    try:
        conf = json.loads(options.conf)
    except ValueError as error:
        raise UsageError(f"""--conf is not JSON ({error}). Write '{{"key": "value"}}'.""") from None
    with _take_stdout() as output:
        with open_harness(options.on, options.dags) as harness:
            harness.progress = _ProgressLines()
            result = harness.run_dag(
                options.dag_id,
                conf=conf,
                allow_unknown_conf=options.allow_unknown_conf,
                logical_date=None if options.logical_date == "none" else options.logical_date,
                timeout=options.timeout,
            )
        if options.format == "json":
            print(runs.as_json(result), file=output)
        else:
            print(f"\n{runs.as_text(result, wants_colour(output))}", file=output)
    if options.format == "json" and result.state != "success":
        print(f"\n{runs.as_text(result)}", file=sys.stderr)
    return 0 if result.state == "success" else 1


class _ProgressLines:
    """Prints a line when a task starts a try or ends, between whatever the tasks print."""

    def __init__(self) -> None:
        self._stream = sys.stderr
        self._shown: set[tuple[str, int, str, int]] = set()

    def __call__(self, tasks: Sequence[TaskResult]) -> None:
        for task in tasks:
            news = (task.task_id, task.map_index, task.state, task.tries)
            if news not in self._shown and task.state not in ("none", "scheduled", "queued"):
                self._shown.add(news)
                again = f" (try {task.tries})" if task.tries > 1 and task.state == "running" else ""
                print(f"{task.label}: {task.state}{again}", file=self._stream, flush=True)


def _take_stdout() -> TextIO:
    """Return standard output, and for good send to standard error what others write to it.

    Tasks start programs and threads, and register exit handlers, which may all outlive the run.
    """
    output = os.fdopen(os.dup(1), "w", errors="backslashreplace")
    os.dup2(2, 1)
    return output
