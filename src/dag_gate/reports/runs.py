"""A run as a table of its tasks, and as JSON."""

import json
import textwrap
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from dag_gate.model.runs import RunResult, TaskResult
from dag_gate.reports.escapes import printable
from dag_gate.reports.terminal import Style, paint
from dag_gate.secrets import excerpt

_MOST_ROWS = 40
_LOG_LINES = 10
_MESSAGE_LINES = 20
_STYLES = {"success": Style.GREEN, "failed": Style.RED, "upstream_failed": Style.YELLOW}


def as_json(run: RunResult) -> str:
    """Return the run's state and each task instance's."""
    fields = ("task_id", "map_index", "state", "tries")
    tasks = [{name: getattr(task, name) for name in fields} for task in run.tasks]
    return json.dumps({"state": run.state, "tasks": tasks}, indent=2)


def as_text(run: RunResult, colour: bool = False) -> str:
    """Return the task table, the first failure and the verdict."""
    state = paint(run.state, _STYLES.get(run.state, Style.BOLD), colour)
    verdict = f"{run.dag_id}: {state} ({tally(run.tasks)})"
    return f"{describe_tasks(run.tasks, colour)}\n\n{verdict}"


def describe_tasks(tasks: Sequence[TaskResult], colour: bool = False) -> str:
    """Return the task table and the first failure."""
    failure = first_failure(tasks)
    table = _table(tasks, colour)
    return f"{table}\n\n{_explain(failure)}" if failure else table


def first_failure(tasks: Sequence[TaskResult]) -> TaskResult | None:
    """Return the failed task furthest upstream, preferring one that has an exception."""
    failed = [task for task in tasks if task.state == "failed"]
    return min(failed, key=lambda task: task.exception is None, default=None)


def tally(tasks: Sequence[TaskResult]) -> str:
    """Return "2 success, 1 failed"."""
    states = Counter(task.state for task in tasks)
    return ", ".join(f"{number:,} {state}" for state, number in states.items()) or "no tasks"


def _table(tasks: Sequence[TaskResult], colour: bool) -> str:
    telling = sorted(tasks, key=lambda task: (task.state != "failed", task.state == "success"))
    kept = {id(task) for task in telling[:_MOST_ROWS]}
    shown = [task for task in tasks if id(task) in kept]
    label_width = max(len(label) for label in ["Task", *(task.label for task in shown)])
    state_width = max(len(state) for state in ["State", *(task.state for task in shown)])
    lines = [paint(f"{'Task':{label_width}}  {'State':{state_width}}  Tries", Style.BOLD, colour)]
    for task in shown:
        state = paint(f"{task.state:{state_width}}", _STYLES.get(task.state, Style.DIM), colour)
        error = printable(textwrap.shorten(str(task.exception or ""), 70, placeholder=" ..."))
        lines.append(f"{task.label:{label_width}}  {state}  {task.tries:5}  {error}".rstrip())
    if rest := telling[_MOST_ROWS:]:
        lines.append(f"and {tally(rest)}")
    return "\n".join(lines)


def _explain(task: TaskResult) -> str:
    lines = [f"{task.label} failed"]
    if task.exception:
        if location := task.exception.location:
            path = Path(location.path)
            shown = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
            source = excerpt(location.path, location.line).strip()
            lines = [f"{shown}:{location.line}: {task.label} failed", f"    {source}"]
        lines += str(task.exception).splitlines()[:_MESSAGE_LINES]
    # An event's later lines are mostly a traceback through Airflow.
    events = [line for line in task.log.splitlines() if line.startswith("[")]
    if events:
        lines += ["", "The end of its log:", *(f"    {e[:300]}" for e in events[-_LOG_LINES:])]
    return printable("\n".join(lines), keep="\n")
