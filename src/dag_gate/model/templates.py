"""Facts about templated fields and the Jinja in them, and about secrets in plain text."""

from dataclasses import dataclass
from enum import StrEnum

from dag_gate.model.dataflow import Read, XComPull
from dag_gate.model.findings import Location


class Fault(StrEnum):
    """Why Jinja cannot render a template, or renders something other than a value."""

    SYNTAX = "syntax"
    NO_FILTER = "no-filter"
    NO_ATTRIBUTE = "no-attribute"
    RAISES = "raises"
    UNCALLED = "uncalled"
    NO_FIELD = "no-field"


class Place(StrEnum):
    """Where text that is meant for Jinja sits, out of Jinja's reach."""

    ARGUMENT = "argument"
    DERIVED_ATTRIBUTE = "derived-attribute"
    DICT_KEY = "dict-key"
    OBJECT = "object"
    PARAM = "param"
    CALLABLE = "callable"
    JINJA_STRING = "jinja-string"
    FILE = "file"
    PARSE_TIME = "parse-time"


@dataclass(frozen=True)
class TemplateFault:
    """A part of a template that failed when it was parsed, or tried on a sample context."""

    fault: Fault
    location: Location
    subject: str
    """The expression, tag or name concerned."""
    detail: str = ""
    """The error, or the name of the missing attribute."""
    nearest: str | None = None
    """The most similar name that does exist."""


@dataclass(frozen=True)
class Unrendered:
    """Jinja that uses the task's context, in a place that Airflow does not render."""

    place: Place
    location: Location
    holder: str
    """The name of the argument, attribute, param, function or file."""
    expression: str


@dataclass(frozen=True)
class SingleBraces:
    """An expression such as `{ ds }` in a template."""

    location: Location
    expression: str
    halved: bool
    """The source has double braces, which an f-string or `format` halved."""


@dataclass(frozen=True)
class MissingFile:
    """A template file that is in none of the folders that Airflow searches."""

    location: Location
    name: str
    nearest: str | None = None
    """The most similar file, named from the DAG's folder."""
    maybe_elsewhere: bool = False
    """A search folder exists only where the DAG is deployed, or an earlier task may write it."""


@dataclass(frozen=True)
class FileNameAsText:
    """The name of a file beside the DAG, in a field that takes it for SQL or for a command."""

    location: Location
    name: str


@dataclass(frozen=True)
class NativeValue:
    """A template that native rendering turns into something other than text."""

    location: Location
    place: tuple[str, ...]
    type_name: str


@dataclass(frozen=True)
class InvalidParam:
    """A param whose default does not pass its own schema."""

    location: Location
    name: str
    error: str
    is_blank: bool
    """It has no default, or an empty one, which is how a trigger form demands a value."""


@dataclass(frozen=True)
class TaskTemplate:
    """The facts of one task."""

    context_reads: tuple[Read, ...] = ()
    """The names that not every run provides, and the likes of `dag_run.logical_date`."""
    param_reads: tuple[Read, ...] = ()
    conf_reads: tuple[Read, ...] = ()
    pulls: tuple[XComPull, ...] = ()
    previous_run_reads: tuple[Read, ...] = ()
    """Dates of the last successful run, used in a way that None cannot be."""
    plain_interval: Location | None = None
    """Where both ends of the data interval are written out, with no arithmetic on either."""
    faults: tuple[TemplateFault, ...] = ()
    unrendered: tuple[Unrendered, ...] = ()
    single_braces: tuple[SingleBraces, ...] = ()
    missing_files: tuple[MissingFile, ...] = ()
    file_names: tuple[FileNameAsText, ...] = ()
    native_values: tuple[NativeValue, ...] = ()
    params: tuple[str, ...] | None = ()
    """The params that the task adds to the DAG's; None if they are only known at run time."""
    invalid_params: tuple[InvalidParam, ...] = ()
    undated_trigger: str | None = None
    """The id of the DAG that this task triggers without a logical date."""


class Runs(StrEnum):
    """What starts a DAG's runs."""

    MANUAL = "manual"
    TIME = "time"
    ASSETS = "assets"
    TIME_OR_ASSETS = "time-or-assets"
    PARTITIONS = "partitions"


@dataclass(frozen=True)
class DagTemplate:
    """The facts of one DAG."""

    runs: Runs = Runs.MANUAL
    has_empty_intervals: bool = False
    context_keys: tuple[str, ...] = ()
    """The keys that the installed Airflow gives every task."""
    dated_keys: tuple[str, ...] = ()
    """The keys that it adds in a run that has a logical date."""
    macros: tuple[str, ...] = ()
    """The public names under `macros`."""
    params: tuple[str, ...] = ()
    invalid_params: tuple[InvalidParam, ...] = ()
    outside_tasks: TaskTemplate = TaskTemplate()
    """The templates of the DAG's own notifiers, and those that its file uses as plain text."""


@dataclass(frozen=True)
class PlaintextSecret:
    """Where a secret is written. The secret itself is never recorded."""

    location: Location
    description: str
