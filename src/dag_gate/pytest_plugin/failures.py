"""What a failed test shows of its runs."""

from collections.abc import Sequence
from typing import Any

import pytest

from dag_gate.errors import DagGateError
from dag_gate.model.runs import RunResult, TaskResult
from dag_gate.reports import runs

_MOST_RUNS = 3


def explain(
    item: pytest.Item,
    call: pytest.CallInfo[None],
    report: pytest.TestReport,
    results: Sequence[RunResult | TaskResult],
) -> None:
    """Add the task tables to a report, and send `--pdb` to the task that raised."""
    if call.excinfo and isinstance(call.excinfo.value, DagGateError):
        report.longrepr = _without_our_frames(item, call.excinfo)
    add_section: Any = getattr(report.longrepr, "addsection", None)
    for result in results[-_MOST_RUNS:] if add_section else ():
        if isinstance(result, RunResult):
            add_section(f"run of {result.dag_id}", runs.as_text(result))
        else:
            add_section(f"run of {result.label}", runs.describe_tasks([result]))
    if results and item.config.getoption("usepdb", False):
        last = results[-1]
        failure = runs.first_failure(last.tasks if isinstance(last, RunResult) else [last])
        if failure and failure.exception and failure.exception.raised:
            call.excinfo = pytest.ExceptionInfo.from_exception(failure.exception.raised)


def _without_our_frames(item: pytest.Item, excinfo: pytest.ExceptionInfo[BaseException]) -> Any:
    """Our errors say all in their message, so that the traceback can end at the call."""
    entries = excinfo.traceback
    ours = (entry.frame.f_globals.get("__name__", "").startswith("dag_gate.") for entry in entries)
    first = next((index for index, is_ours in enumerate(ours) if is_ours), len(entries))
    excinfo.traceback = entries[:first]
    return item.repr_failure(excinfo)
