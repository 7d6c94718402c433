"""Facts about what tasks' Python code does: callables, XComs and mapping."""

from dataclasses import dataclass
from enum import StrEnum

from dag_gate.model.findings import Location

RETURN_KEY = "return_value"
RUN_DATES = ("logical_date", "data_interval_start", "data_interval_end")
"""The dates that both the context and `dag_run` hold, unless the run has none."""
KIND_OF_RUN = ("run_type", "run_id", "triggering_asset_events")
"""What code looks at to learn how its run was started."""


class Usage(StrEnum):
    """What code does with a value that it receives."""

    KEY = "key"
    INDEX = "index"
    ATTRIBUTE = "attribute"
    ITERATION = "iteration"
    LENGTH = "length"
    ARITHMETIC = "arithmetic"
    MULTIPLE = "multiple"
    JSON = "json"
    TEST = "test"
    OTHER = "other"


@dataclass(frozen=True)
class Use:
    """One use of a received value. `name` is the key or the attribute, if it is either."""

    usage: Usage
    location: Location
    name: str = ""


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
    uses: tuple[Use, ...] = ()
    conditional: bool = False
    """Whether the call is made depends on something that is only known at run time."""
    in_callback: bool = False
    id_pattern: str | None = None
    """A glob for the task id, if only a part of it is computed."""


@dataclass(frozen=True)
class Reference:
    """Another task's output given as an argument, which Airflow calls an XComArg."""

    task_id: str
    key: str
    place: tuple[str, ...]
    uses: tuple[Use, ...]


@dataclass(frozen=True)
class TextArgument:
    """A template that reaches a callable as text."""

    place: tuple[str, ...]
    uses: tuple[Use, ...]
    param_type: str | None = None
    """If the template is nothing but a param, the type of that param's default."""
    is_data: bool = False
    """The template is nothing but JSON, a JSON Variable or a part of an XCom."""


@dataclass(frozen=True)
class Shape:
    """What is known of a value before the run. Types go by their bare names."""

    type: str
    is_mappable: bool = False
    is_mapping: bool = False
    keys: tuple[str, ...] | None = None
    """All the keys that a dictionary can have, if they are known."""
    element_type: str | None = None
    """The type that all the elements of a list have, if they have one."""
    unstorable: str | None = None
    """The type, here or further in, that Airflow cannot store as an XCom."""
    element_keys: tuple[str, ...] = ()
    """Keys that the dictionaries in a list are known to have."""


@dataclass(frozen=True)
class Output:
    """A value that a task returns or pushes. It has one of the shapes; none means unknown."""

    location: Location
    shapes: tuple[Shape, ...]
    key: str = RETURN_KEY
    """A glob pattern, since a key may be partly computed."""


@dataclass(frozen=True)
class Outputs:
    """What a task hands on."""

    returns: tuple[Output, ...] | None = None
    """Each `return` statement, or None if the result comes from code that was not read."""
    reachable: tuple[Output, ...] = ()
    """Those that this task's arguments and constants do not rule out."""
    may_fall_through: bool = False
    """The function can also end without a `return`."""
    pushes: tuple[Output, ...] = ()
    all_pushes_known: bool = False
    stores_result: bool = True
    multiple_outputs: bool = False
    repeats: bool = False
    """The task is in a loop, so that tasks outside it get a list of results."""

    @property
    def shapes(self) -> tuple[Shape, ...]:
        """Every shape that a `return` statement can give, or none unless all are known."""
        returns = self.returns or ()
        known = all(output.shapes for output in returns)
        return tuple(shape for output in returns for shape in output.shapes) if known else ()

    @property
    def returns_nothing(self) -> bool:
        """Tell whether the result is always None."""
        if not self.returns:
            return self.returns is not None and self.may_fall_through
        return {shape.type for shape in self.shapes} == {"None"}


@dataclass(frozen=True)
class Read:
    """A key that Python code takes from the task's context, its params or the run's conf."""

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
    """What a branch can return."""

    outcomes: tuple[tuple[Choice, ...], ...]
    """Each outcome holds the ids that are followed together; `None` is the empty outcome."""
    complete: bool
    """False if the branch can also return something that is only known at run time."""
    patterns: tuple[Choice, ...] = ()
    """Globs for the ids that it can return with this task's arguments, computed ones included."""
    may_choose_all: bool = False
    """It can return a list whose length is only known at run time."""


class Sight(StrEnum):
    """Something that a task's code does. The comments give a sighting's subject and detail."""

    MISSING_PARAMETER = "missing-parameter"  # parameter, function
    UNKNOWN_CONTEXT_KEY = "unknown-context-key"  # key, a key like it
    RESERVED_PARAMETER = "reserved-parameter"  # parameter, function
    UNUSED_ARGUMENT = "unused-argument"  # key of op_kwargs, function
    DEFAULT_USED = "default-used"  # parameter, function
    UNFIT_ENTRY = "unfit-entry"  # function, why Airflow's call of it fails
    NOT_CALLABLE = "not-callable"  # type of `python_callable`
    STRAY_KEY = "stray-key"  # key that is given to expand_kwargs
    DEFINITION_PASSED = "definition-passed"  # name, "function", "group" or "operator"
    UNFIT_ARGUMENT = "unfit-argument"  # argument, what is wrong with it
    NO_METHOD = "no-method"  # method that Airflow calls, class
    UNFIT_CALL = "unfit-call"  # function, why the task's call of it fails
    UNFIT_CALLBACK = "unfit-callback"  # argument, why Airflow's call of it fails
    CALLED_CALLBACK = "called-callback"  # argument, function
    MISSING_ATTRIBUTE = "missing-attribute"  # attribute, owner
    INDEXED_TEXT = "indexed-text"  # key
    LOOP_VARIABLE = "loop-variable"  # name, the argument that it is given as, if any
    OUTER_NAME = "outer-name"  # name, in a function that runs in another interpreter
    WITHHELD_KEY = "withheld-key"  # context key that such a function does not get
    NO_VERDICT = "no-verdict"  # function that gives None, or else only false values
    GLOBAL_WRITE = "global-write"  # name
    GLOBAL_READ = "global-read"  # name
    DATABASE = "database"  # what opens it
    NESTED_TASK = "nested-task"  # name
    CAPTURED_OUTPUT = "captured-output"  # task id
    TESTED_OUTPUT = "tested-output"  # task id


@dataclass(frozen=True)
class Sighting:
    """One place where a task's code does something that a rule may care about."""

    sight: Sight
    location: Location
    subject: str
    detail: str = ""


@dataclass(frozen=True)
class TaskDataflow:
    """The facts of one task."""

    function: Location | None = None
    """Where the callable, or a custom operator's method, is defined."""
    outputs: Outputs = Outputs()
    pulls: tuple[XComPull, ...] = ()
    references: tuple[Reference, ...] = ()
    text_arguments: tuple[TextArgument, ...] = ()
    context_reads: tuple[Read, ...] = ()
    param_reads: tuple[Read, ...] = ()
    conf_reads: tuple[Read, ...] = ()
    plain_interval: Location | None = None
    """Where the code takes the data interval's start, if it works with both ends as they are."""
    branching: Branching | None = None
    sightings: tuple[Sighting, ...] = ()

    def sighted(self, sight: Sight) -> list[Sighting]:
        """Return the sightings of one kind."""
        return [sighting for sighting in self.sightings if sighting.sight is sight]


@dataclass(frozen=True)
class Expansion:
    """A task or group that is mapped over a task's result."""

    mapped_id: str
    task_id: str
    as_kwargs: bool
    """The result goes straight into `expand_kwargs`."""
    accepted_keys: tuple[str, ...] | None = None
    """The keys that its dictionaries may then have, if there is a limit."""


@dataclass(frozen=True)
class DagDataflow:
    """The facts of one DAG."""

    expansions: tuple[Expansion, ...] = ()
    outside_tasks: TaskDataflow = TaskDataflow()
    """What the DAG's own callbacks do, and the code that builds it."""
    optional_tasks: tuple[str, ...] = ()
    """The ids of tasks that the file makes only under some condition."""
