"""Facts about how a file loaded: what stopped it, what it touched, what it left unused."""

from dataclasses import dataclass
from enum import StrEnum

from dag_gate.model.findings import Location


class Cause(StrEnum):
    """What kept Airflow from registering a file's DAGs."""

    EXCEPTION = "exception"
    TIMEOUT = "timeout"
    MEMORY = "memory"
    EXIT = "exit"
    CRASH = "crash"
    CYCLE = "cycle"
    SCHEDULE = "schedule"
    POLICY = "policy"
    SERIALIZATION = "serialization"
    CALLED_CALLABLE = "called-callable"
    UNANSWERED = "unanswered"
    """It needed a Variable, a Connection or the network, which the check does not have."""


@dataclass(frozen=True)
class Failure:
    """An import error, as Airflow would show it."""

    cause: Cause
    location: Location
    message: str
    type: str = ""
    """The exception's class."""
    dag_id: str | None = None
    task_id: str | None = None
    subject: str = ""
    """The missing module, unknown keyword or called function that it is about."""
    alternatives: tuple[str, ...] = ()
    """The names that would have been accepted in the subject's place."""
    library: str = ""
    """The installed module whose own import raised."""


class Resource(StrEnum):
    """Something outside the file that a parse can reach for."""

    NETWORK = "network"
    VARIABLE = "Variable"
    CONNECTION = "Connection"
    DATABASE = "metadata database"
    SQLITE = "SQLite database"
    PROGRAM = "program"


@dataclass(frozen=True)
class Access:
    """A lookup or connection that was seen during the import."""

    resource: Resource
    target: str
    location: Location


class Drift(StrEnum):
    """Why two parses differ."""

    CLOCK = "clock"
    CHANCE = "chance"
    SET_ORDER = "set-order"
    ADDRESS = "address"


SHARED_VALUE = "shared_value"
"""Stands as the field of a difference in a variable that several tasks' functions read."""


@dataclass(frozen=True)
class Difference:
    """A stored field that changed between two parses. `location` is where the change comes from."""

    drift: Drift
    location: Location
    dag_id: str | None
    task_id: str | None
    field: str
    expression: str = ""


class Definition(StrEnum):
    """Something that takes one more step to reach Airflow."""

    DAG_FUNCTION = "dag-function"
    DAG_OBJECT = "dag-object"
    DAG_IN_SCRIPT = "dag-in-script"
    TASK_FUNCTION = "task-function"
    GROUP_FUNCTION = "group-function"
    OPERATOR = "operator"
    PARTIAL = "partial"


@dataclass(frozen=True)
class Unused:
    """A definition that never reached a registered DAG."""

    definition: Definition
    name: str
    location: Location
    dag_id: str | None = None


@dataclass(frozen=True)
class Declaration:
    """A DAG id, and where it is given."""

    dag_id: str
    location: Location


@dataclass(frozen=True)
class BrokenImport:
    """An import inside a function, of a dotted name that does not exist."""

    name: str
    location: Location


class Flaw(StrEnum):
    """What a lint is about."""

    UNDEFINED_NAME = "undefined-name"
    BAD_FORMAT = "bad-format"
    REMOVED = "removed"


@dataclass(frozen=True)
class Lint:
    """A diagnostic of ruff's about code that can run. `subject` is the name that it is about."""

    flaw: Flaw
    location: Location
    subject: str
    message: str
    advice: str = ""
    function: str | None = None
    """The function that it is in."""


@dataclass(frozen=True)
class Loading:
    """The facts of one file."""

    failures: tuple[Failure, ...] = ()
    accesses: tuple[Access, ...] = ()
    differences: tuple[Difference, ...] = ()
    unused: tuple[Unused, ...] = ()
    overwritten: tuple[Declaration, ...] = ()
    """DAGs whose id another DAG of the same file has too."""
    borrowed: tuple[Declaration, ...] = ()
    """DAGs that it has only because it imports the module that makes them."""
    hidden: tuple[Declaration, ...] = ()
    """The DAGs of a file that Airflow's safe mode skips."""
    lints: tuple[Lint, ...] = ()
    broken_imports: tuple[BrokenImport, ...] = ()
    seconds: float = 0
    """How long the import took, without that of installed libraries."""
    slowest: Location | None = None
    """Its longest sleep."""
