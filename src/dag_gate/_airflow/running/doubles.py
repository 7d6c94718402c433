"""Test doubles: they replace a task's code, and leave the rest of its life to Airflow."""

import copy
from collections.abc import Collection, Iterable
from typing import Any, cast

from dag_gate._airflow.running.file_state import containers_of
from dag_gate.errors import UsageError
from dag_gate.model.requests import Double, Fails, Returns, Staging
from dag_gate.model.runs import RunResult
from dag_gate.spelling import did_you_mean

_HOOKS = ("execute", "success", "failure", "retry", "skipped")


class Cast:
    """Which tasks of a DAG play themselves, which are doubled, and which are left out."""

    def __init__(self, dag: Any, staging: Staging) -> None:
        self.dag = dag
        self.file_state = containers_of(dag) if staging.dag is None else []
        """What each try has its own of. A test shares its variables with a DAG that it defines."""
        self._doubles: dict[tuple[str, int | None], Double] = {}
        for key, double in staging.doubles.items():
            task_id, map_index = (key, None) if isinstance(key, str) else key
            require_task(dag, task_id, dag.task_dict)
            if not isinstance(cast("object", double), Double):
                raise UsageError(
                    f"doubles[{key!r}] is {double!r}. Write returns(VALUE) or fails(ERROR)."
                )
            if map_index is not None and not dag.task_dict[task_id].get_needs_expansion():
                raise UsageError(f"doubles[{key!r}]: {task_id!r} is not mapped. Give its id alone.")
            self._doubles[task_id, map_index] = double
        self.chosen = None if staging.only is None else _members(dag, staging.only)
        """The tasks that `only` names."""
        self.replaced = {task_id for task_id, _ in self._doubles}
        """The tasks that must reach a worker, even if the scheduler could settle them itself."""

    def is_stand_in(self, task_id: str) -> bool:
        """Tell whether a task is outside `only`, so that none of its own code may run."""
        return self.chosen is not None and task_id not in self.chosen

    def operator(self, task_id: str) -> Any:
        """Return the operator to start. A stand-in has no templates, hooks or callbacks."""
        operator = self.dag.task_dict[task_id]
        if not self.is_stand_in(task_id):
            return operator
        silenced: dict[str, Any] = {f"on_{hook}_callback": [] for hook in _HOOKS}
        operator = copy.copy(operator)
        if operator.is_mapped:
            vars(operator)["partial_kwargs"] = operator.partial_kwargs | silenced
        else:
            hooks = {"_pre_execute_hook": None, "_post_execute_hook": None}
            cast("Any", vars(operator)).update(silenced, template_fields=(), **hooks)
        return operator

    def require_map_indexes(self, run: RunResult) -> None:
        """Refuse a double for a mapped instance that turned out not to exist."""
        for task_id, map_index in self._doubles:
            indexes = [task.map_index for task in run.instances(task_id)]
            if map_index is not None and map_index not in indexes:
                raise UsageError(
                    f"A double was never used: {task_id!r} has no map index {map_index}. "
                    f"It had {sum(index >= 0 for index in indexes)} instances."
                )

    def double_for(self, ti: Any) -> Double | None:
        """Return what replaces this try's code, if anything does."""
        double = self._doubles.get((ti.task_id, ti.map_index)) or self._doubles.get(
            (ti.task_id, None)
        )
        if isinstance(double, Fails) and double.times and ti.try_number > double.times:
            double = double.then
        return double or (Returns(None, {}) if self.is_stand_in(ti.task_id) else None)


def install(double: Double, operator: Any) -> None:
    """Replace the code of an operator that Airflow has copied and rendered for one try."""

    def play(context: Any) -> Any:
        if isinstance(double, Fails):
            error = double.error
            raise error if isinstance(error, type) else error.with_traceback(None)
        for key, value in double.xcoms.items():
            context["ti"].xcom_push(key, value)
        # What a branch or a short circuit returns is a decision, which it must still act on.
        if hasattr(operator, "do_branch"):
            return operator.do_branch(context, double.value)
        if hasattr(operator, "ignore_downstream_trigger_rules"):
            vars(operator)["execute_callable"] = lambda value=double.value: value
            return cast("Any", type(operator)).execute(operator, context)
        return double.value

    vars(operator)["execute"] = play


def require_task(dag: Any, name: str, known: Collection[str]) -> None:
    """Refuse a name that is not among the known ones of this DAG."""
    if name not in known:
        hint = did_you_mean(name, known, f"Its tasks are {', '.join(sorted(known)[:20])}.")
        raise UsageError(f"{dag.dag_id} has no task {name!r}. {hint}")


def _members(dag: Any, names: Iterable[str]) -> set[str]:
    groups = dag.task_group.get_task_group_dict()
    members: set[str] = set()
    for name in names:
        require_task(dag, name, {*dag.task_dict, *filter(None, groups)})
        members |= {task.task_id for task in groups[name]} if name in groups else {name}
    if not members:
        raise UsageError("only=[] names no task, so nothing would run.")
    return members
