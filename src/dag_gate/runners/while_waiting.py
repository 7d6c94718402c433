"""Let a test act in the middle of a run, at the moment when a task starts to wait."""

from collections.abc import Callable, Mapping, Sequence

from dag_gate.errors import RunError, UsageError
from dag_gate.model.requests import Progress
from dag_gate.model.runs import RunResult, TaskResult
from dag_gate.spelling import did_you_mean

_WAITING = ("deferred", "up_for_reschedule", "up_for_retry")


class WhileWaiting:
    """A `Progress` that calls each task's function once, and passes the states on."""

    def __init__(self, actions: Mapping[str, Callable[[], object]], then: Progress | None) -> None:
        if wrong := [task_id for task_id, action in actions.items() if not callable(action)]:
            raise UsageError(f"while_waiting[{wrong[0]!r}] must be a function. Pass it uncalled.")
        self._pending = dict(actions)
        self._then = then

    def __call__(self, tasks: Sequence[TaskResult]) -> None:
        if self._then:
            self._then(tasks)
        for task in tasks:
            if task.state in _WAITING and task.task_id in self._pending:
                self._pending.pop(task.task_id)()

    def require_all_called(self, run: RunResult) -> None:
        """Refuse a run that did not go as the test supposes."""
        known = {task.task_id for task in run.tasks}
        for task_id in self._pending:
            if task_id not in known:
                hint = did_you_mean(task_id, known)
                raise UsageError(f"while_waiting: {run.dag_id} has no task {task_id!r}. {hint}")
            raise RunError(f"{task_id} never waited, so its while_waiting function was not called.")
