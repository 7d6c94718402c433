"""Facts about what tasks' Python code does: callables, XComs and mapping."""

from dataclasses import dataclass

from dag_gate.model.findings import Location

RETURN_KEY = "return_value"


@dataclass(frozen=True)
class XComPull:
    """One read of an XCom, in Python or in Jinja."""

    location: Location
    task_ids: tuple[str, ...] | None
    """Empty if the call names no task; None if the ids are only known at run time."""
    key: str | None = RETURN_KEY
    """None if the key is only known at run time."""
    dag_id: str | None = None
    """The `dag_id` argument, if it is given as a constant."""
    other_run: bool = False
    """The call has `run_id`, `include_prior_dates`, `**kwargs` or a computed `dag_id`."""
    item: str | None = None
    """The constant key that the result is at once indexed with, as in `xcom_pull(...)["rows"]`."""
    fills: tuple[str, ...] = ()
    """Where a template is nothing but this call, its place: `("op_kwargs", "skus")`."""


@dataclass(frozen=True)
class Read:
    """A key that Python code takes from the task's context, or from its params."""

    key: str
    location: Location
    if_missing: str
    """What the code does without the key: "raises", "none" (it goes on with None) or "default"."""
    guarded: bool = False
    """The code tests for the key or its value, or catches the error."""


@dataclass(frozen=True)
class Choice:
    """A task id or group id that a branch can return."""

    value: str
    location: Location


@dataclass(frozen=True)
class Branching:
    """What a branch written in Python can return."""

    outcomes: tuple[tuple[Choice, ...], ...]
    """Each outcome holds the ids that are followed together; `None` is the empty outcome."""
    complete: bool
    """False if the branch can also return something that is only known at run time."""


@dataclass(frozen=True)
class TaskDataflow:
    """The facts of one task."""

    pulls: tuple[XComPull, ...] = ()
    context_reads: tuple[Read, ...] = ()
    param_reads: tuple[Read, ...] = ()
    branching: Branching | None = None


@dataclass(frozen=True)
class DagDataflow:
    """The facts of one DAG."""
