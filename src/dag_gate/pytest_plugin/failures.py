"""What a failed test shows of its runs."""

from collections.abc import Sequence
from types import TracebackType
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
    if call.excinfo is None:
        return
    results = _with_those_in_view(results, call.excinfo)
    if isinstance(call.excinfo.value, DagGateError):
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
            call.excinfo = pytest.ExceptionInfo[BaseException].from_exception(
                failure.exception.raised
            )


def _with_those_in_view(
    results: Sequence[RunResult | TaskResult], excinfo: pytest.ExceptionInfo[BaseException]
) -> list[RunResult | TaskResult]:
    """Add runs that the test has from the plain function, or from a fixture of a wider scope."""
    values = (value for entry in excinfo.traceback for value in entry.frame.f_locals.values())
    in_view = [value for value in values if type(value) is RunResult]
    return list({id(result): result for result in (*results, *in_view)}.values())


def _without_our_frames(item: pytest.Item, excinfo: pytest.ExceptionInfo[BaseException]) -> Any:
    """Our errors say all in their message, so that the traceback can end at the call."""
    entry = excinfo.tb
    while entry.tb_next and not _is_a_runners(entry.tb_next):
        entry = entry.tb_next
    entry.tb_next = None
    excinfo.value.__suppress_context__ = True
    return item.repr_failure(pytest.ExceptionInfo[BaseException].from_exception(excinfo.value))


def _is_a_runners(entry: TracebackType) -> bool:
    return entry.tb_frame.f_globals.get("__name__", "").startswith("dag_gate.runners")
