"""One try of one task, through the SDK's task runner."""

import bdb
import signal
from collections.abc import Callable, Generator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, cast
from unittest import mock

import greenlet
import structlog
from airflow.sdk import TaskInstanceState
from airflow.sdk.execution_time import task_runner
from airflow.sdk.execution_time.comms import SetRenderedFields

from dag_gate._airflow.running import doubles, exits, file_effects
from dag_gate._airflow.running.logs import Log, redact
from dag_gate._airflow.running.tracebacks import describe
from dag_gate._airflow.running.watchdog import OutOfTime
from dag_gate.model.requests import Double
from dag_gate.model.runs import TaskError

_double = ContextVar[Double | None]("double", default=None)


@dataclass
class Record:
    """What one task instance left behind that the database does not hold."""

    log: Log = field(default_factory=Log)
    rendered: dict[str, Any] = field(default_factory=dict[str, Any])
    exception: TaskError | None = None

    def observe(self, request: Any) -> None:
        """Note the fields that the task runner reports."""
        if isinstance(request, SetRenderedFields):
            self.rendered = request.rendered_fields

    def fail(self, error: BaseException, operator: Any) -> None:
        """Note an exception."""
        self.exception = describe(error, redact(str(error)), operator)


def runtime_instance(identity: Any, operator: Any, context: Any, start_date: Any) -> Any:
    """Build the `ti` that a task sees, as the task runner does once it has parsed the file."""
    return task_runner.RuntimeTaskInstance.model_construct(
        **identity.model_dump(exclude_unset=True),
        task=operator,
        _ti_context_from_server=context,
        max_tries=context.max_tries,
        start_date=start_date,
        state=TaskInstanceState.RUNNING,
    )


def execute(ti: Any, record: Record, double: Double | None = None) -> str | None:
    """Run a try and its callbacks. Return its state, or None where a worker would have crashed."""
    log = structlog.get_logger(logger_name="task")
    record.exception = None
    _double.set(double)
    file_effects.replay(ti.task.dag.fileloc)
    try:
        context = ti.get_template_context()
        state, _, error = task_runner.run(ti, context, log)
        if error and _ends_the_run(error):
            ti.task.on_kill()
            raise error
        if error:
            record.fail(error, ti.task)
        context["exception"] = error
        cast("Any", task_runner).finalize(ti, state, context, log, error)
    except Exception as crash:
        if _ends_the_run(crash):
            raise
        log.exception("Top level error")
        record.fail(crash, ti.task)
        return None
    return state.value


def _ends_the_run(error: BaseException) -> bool:
    """Airflow takes anything that is raised for the task's failure. These are not."""
    quit_pytest = (type(error).__module__, type(error).__name__) == ("_pytest.outcomes", "Exit")
    stops = KeyboardInterrupt | bdb.BdbQuit | OutOfTime | greenlet.GreenletExit
    return quit_pytest or isinstance(error, stops)


@contextmanager
def doubles_enabled() -> Generator[None]:
    """Install a try's double at the last moment, when a mapped operator has become a real one."""
    execute_task: Callable[..., Any] = cast("Any", task_runner)._execute_task

    def execute_double(context: Any, ti: Any, log: Any) -> Any:
        # The task runner has just made SIGTERM end nothing but the task's own subprocesses.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        if double := _double.get():
            doubles.install(double, ti.task)
        try:
            return execute_task(context=context, ti=ti, log=log)
        finally:
            exits.insist()

    with mock.patch.object(task_runner, "_execute_task", execute_double):
        yield
