"""Watching Airflow's objects being made, to learn where and with which arguments."""

import copy
import functools
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar, cast

from airflow.sdk import DAG, BaseOperator, TaskGroup
from airflow.sdk.bases.decorator import _TaskDecorator
from airflow.sdk.bases.operator import OPERATOR_DEFAULTS
from airflow.sdk.definitions._internal import decorators
from airflow.sdk.definitions._internal.abstractoperator import AbstractOperator
from airflow.sdk.definitions._internal.contextmanager import DagContext
from airflow.sdk.definitions._internal.node import DAGNode
from airflow.sdk.definitions.decorators.task_group import _TaskGroupFactory
from airflow.sdk.definitions.mappedoperator import OperatorPartial

from dag_gate.model.loading import Definition

Where = TypeVar("Where")
_TASK_CALL = vars(_TaskDecorator)["__call__"].__code__


@dataclass
class Construction(Generic[Where]):
    """How one object was made."""

    subject: Any
    stack: Where
    arguments: dict[str, Any] = field(default_factory=dict[str, Any])
    earlier: tuple[Where, ...] = ()
    """Where `.partial()` or `.override()` gave it settings beforehand."""
    function: Any = None
    """The decorated function of a `@task` or `@dag`."""
    unresolved: dict[str, Any] = field(default_factory=dict[str, Any])

    @property
    def is_dag(self) -> bool:
        """Whether the object is a DAG."""
        return isinstance(self.subject, DAG)


class Constructions(Generic[Where]):
    """Everything that was made since `watch`. `here` returns the current call stack."""

    def __init__(self, here: Callable[[], Where]) -> None:
        self._here = here
        self._made: dict[int, Construction[Where]] = {}
        self._links: list[tuple[Any, Any, bool, Where]] = []
        self.decorated: list[tuple[Definition, Any, Any]] = []
        """Each decorated function, with the DAG that was open at its definition."""

    def clear(self) -> None:
        """Forget what has been seen."""
        self._made.clear()
        self._links.clear()
        self.decorated.clear()

    def of(self, subject: Any) -> Construction[Where]:
        """Return how an object was made."""
        return self._made.get(id(subject)) or self._note(subject)

    def dags(self) -> list[Any]:
        """Return every DAG, registered or not, in the order of their making."""
        dags = (made.subject for made in self._made.values() if made.is_dag and made.arguments)
        return [dag for dag in dags if hasattr(dag, "auto_register")]  # unless making it raised

    def latest(self) -> Any:
        """Return the DAG or operator whose making began last."""
        subjects = (made.subject for made in reversed(self._made.values()))
        return next((each for each in subjects if isinstance(each, DAG | BaseOperator)), None)

    def called_functions(self) -> set[int]:
        """Return the ids of the decorated functions that have made something."""
        return {id(made.function) for made in self._made.values()}

    def loose_ends(self) -> Iterator[tuple[Definition, str | None, Any]]:
        """Yield each operator that is in no DAG or was never expanded, after its id."""
        for made in list(self._made.values()):
            if isinstance(made.subject, OperatorPartial) and not made.subject._expand_called:
                yield Definition.PARTIAL, made.subject.kwargs.get("task_id"), made.subject
            elif _is_operator_without_dag(made.subject):
                yield Definition.OPERATOR, made.arguments.get("task_id"), made.subject

    def owners(self, subject: Any) -> list[Any]:
        """Return the groups, innermost first, and the DAG whose default_args reach a task."""
        if not isinstance(subject, AbstractOperator) or not subject.has_dag():
            return []
        groups: list[Any] = []
        group = subject.task_group
        while group and group.group_id:
            groups.append(group)
            group = group.parent_group
        return [*groups, subject.dag]

    def edges(self, dag: Any) -> Iterator[tuple[str, str, Where]]:
        """Yield a DAG's dependencies in the order in which they were set, and where."""
        for node, others, upstream, where in self._links:
            if node.dag is not dag:
                continue
            is_many = isinstance(others, list | tuple)
            for other in cast("list[Any]", others) if is_many else [others]:
                for task in other.leaves if upstream else other.roots:
                    ends = (task.node_id, node.node_id)
                    yield *(ends if upstream else ends[::-1]), where

    def keep_unresolved(self, dag: Any) -> None:
        """Remember templated fields before Airflow puts files' contents in place of their names."""
        for task in dag.tasks:
            if task.template_ext and isinstance(task, BaseOperator):
                values = ((name, getattr(task, name, None)) for name in task.template_fields)
                self.of(task).unresolved = {
                    name: copy.copy(cast("Any", value)) if isinstance(value, list) else value
                    for name, value in values
                }

    def watch(self) -> None:
        """Start watching, for the rest of this process's life."""
        for kind in (DAG, BaseOperator, TaskGroup):
            self._watch_new(kind)
        _after(_TaskDecorator, "__attrs_post_init__", self._task_decorated)
        _after(_TaskGroupFactory, "_create_task_group", self._group_called)
        _after(_TaskDecorator, "_expand", self._task_expanded)
        _after(_TaskGroupFactory, "__attrs_post_init__", self._group_decorated)
        _after(OperatorPartial, "__attrs_post_init__", self._partial_made)
        _after(OperatorPartial, "_expand", self._partial_expanded)
        _after(DAGNode, "_set_relatives", self._linked)
        # Only `@dag` looks this helper up when it runs, which makes it the place to see that.
        _after(decorators, "fixup_decorator_warning_stack", self._dag_decorated)

    def _note(self, subject: Any, **details: Any) -> Construction[Where]:
        made = self._made[id(subject)] = Construction(subject, self._here(), **details)
        return made

    def _watch_new(self, kind: type) -> None:
        # `__new__` sees the arguments as written, and adds no frame under `__init__`, where
        # Airflow counts them. `wraps` keeps the signature that Airflow reads from the class.
        @functools.wraps(kind.__init__)
        def new(cls: type, /, *positional: Any, **keywords: Any) -> Any:
            made = self._note(object.__new__(cls), arguments=keywords)
            caller = sys._getframe(1)
            if kind is DAG and positional:
                keywords["dag_id"] = positional[0]
            if kind is DAG and caller.f_globals["__name__"] == DAG.__module__:
                made.function = caller.f_locals.get("f")
            elif caller.f_code is _TASK_CALL:
                self._task_called(made, caller.f_locals["self"])
            return made.subject

        kind.__new__ = staticmethod(new)

    def _dag_decorated(self, _: None, factory: Any) -> None:
        if function := getattr(factory, "__wrapped__", None):
            self.decorated.append((Definition.DAG_FUNCTION, function, None))

    def _group_decorated(self, _: None, factory: Any) -> None:
        self.decorated.append((Definition.GROUP_FUNCTION, factory.function, _open_dag()))

    def _task_decorated(self, _: None, decorator: Any) -> None:
        self._note(decorator)
        self.decorated.append((Definition.TASK_FUNCTION, decorator.function, _open_dag()))

    def _group_called(self, _: Any, factory: Any, /, *__: Any, **___: Any) -> None:
        self._note(factory, function=factory.function)

    def _task_called(self, made: Construction[Where], decorator: Any) -> None:
        made.function = decorator.function
        made.earlier = (self.of(decorator).stack,)

    def _task_expanded(self, result: Any, decorator: Any, expansion: Any, **_: Any) -> None:
        given = {"python_callable": decorator.function, **decorator.kwargs}
        made = self._note(result.operator, arguments=given | _expanded(expansion))
        self._task_called(made, decorator)

    def _partial_made(self, _: None, partial: Any) -> None:
        self._note(partial)

    def _partial_expanded(self, operator: Any, partial: Any, expansion: Any, **_: Any) -> None:
        # Airflow has merged the defaults in by now, so what was given is what differs from them.
        inherited = {**OPERATOR_DEFAULTS, "dag": operator.dag, "task_group": operator.task_group}
        for owner in reversed(self.owners(operator)):
            inherited |= owner.default_args
        given = {
            name: value
            for name, value in partial.kwargs.items()
            if value is not None and value is not inherited.get(name)
        }
        earlier = (self.of(partial).stack,)
        self._note(operator, arguments=given | _expanded(expansion), earlier=earlier)

    def _linked(
        self, _: None, node: Any, others: Any, upstream: bool = False, *__: Any, **___: Any
    ) -> None:
        self._links.append((node, others, upstream, self._here()))


def _is_operator_without_dag(subject: Any) -> bool:
    is_finished = getattr(subject, "_BaseOperator__instantiated", False) is True
    return is_finished and not subject.has_dag()


def _open_dag() -> Any:
    return DagContext.get_current()


def _expanded(expansion: Any) -> dict[str, Any]:
    is_by_name = isinstance(expansion.value, Mapping)
    return dict(expansion.value) if is_by_name else {}


def _after(owner: Any, name: str, observe: Callable[..., object]) -> None:
    """Have `observe` called with a function's result and arguments whenever it returns."""
    original = getattr(owner, name)

    @functools.wraps(original)
    def observed(*positional: Any, **keywords: Any) -> Any:
        result = original(*positional, **keywords)
        observe(result, *positional, **keywords)
        return result

    setattr(owner, name, observed)
