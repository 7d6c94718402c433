"""Facts about what decides when tasks run: schedules, sensors, triggers and assets.

Durations are in seconds. A value that is only known at run time is None, unless a field says more.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from dag_gate.model.findings import Location


@dataclass(frozen=True)
class AssetUse:
    """An asset, a reference to one, or an alias. A reference has only a name or only a URI."""

    name: str
    uri: str
    location: Location
    is_alias: bool = False
    is_watched: bool = False
    starts_run: bool = False
    """In a schedule: an update of this asset alone is enough for a run."""

    @property
    def label(self) -> str:
        """What to call it in a message."""
        return self.name or self.uri


@dataclass(frozen=True)
class Clock:
    """One of Airflow's own cron or interval timetables."""

    timetable: str
    """As Airflow serializes it, in JSON."""
    period: float | None = None
    """The length of an interval; None for cron."""
    anchor: datetime | None = None
    """The date that intervals are counted from."""
    floats: bool = False
    """Intervals are in fact counted from the moment when the DAG is switched on."""


@dataclass(frozen=True)
class Sensor:
    """How a sensor waits."""

    timeout: float | None
    poke_interval: float | None
    holds_slot: bool
    given: tuple[str, ...]
    """Which of `timeout` and `poke_interval` the user set."""
    delay: float | None = None
    """For a sensor that waits for a length of time, that length."""


@dataclass(frozen=True)
class ExternalTasks:
    """What an `ExternalTaskSensor` or `ExternalTaskMarker` points at."""

    dag_id: str
    task_ids: tuple[str, ...] | None
    """Empty if it points at a group or the whole DAG."""
    group_id: str | None = None
    ids_are_text: bool = False
    """`external_task_ids` is one string, not a list of them."""
    states: tuple[str, ...] = ()
    """Every state that ends the wait."""
    offset: float | None = None
    """How far before the sensor's own logical date it looks, if that is always the same."""
    wanted_dates: tuple[tuple[datetime, ...], ...] = ()
    """What `execution_date_fn` returns for each of the sample runs of the sensor's DAG."""


@dataclass(frozen=True)
class ConfValue:
    """One entry of a trigger's `conf`. Of a template, it may be known that it gives text."""

    value: Any
    kind: Literal["constant", "text", "unknown"]
    location: Location


@dataclass(frozen=True)
class Trigger:
    """What a `TriggerDagRunOperator` starts."""

    dag_id: str | None
    waits: bool
    conf: Mapping[str, ConfValue] | None
    sets_date: bool
    """The new run is given a logical date, instead of the time of triggering."""
    passes_own_date: bool = False
    """That date is the logical date of the run that triggers."""
    fixed: tuple[str, ...] = ()
    """Which of `trigger_run_id` and `logical_date` are the same in every run."""
    daily: tuple[str, ...] = ()
    """Which of them are the same in all the runs of a day."""
    tolerates_existing: bool = False


@dataclass(frozen=True)
class Parameter:
    """A param of a DAG."""

    schema: Mapping[str, Any]
    has_default: bool


@dataclass(frozen=True)
class UnusedDefault:
    """A key of `default_args` that no operator of the DAG takes."""

    key: str
    location: Location
    dag_argument: str | None = None
    """The argument of `DAG` that has this meaning, unless the DAG is given the same value."""
    resembles: str | None = None
    """The operators' argument that the key is closest to."""


@dataclass(frozen=True)
class WiringSlip:
    """`a >> b, c`, or `chain(tasks)` without the star."""

    kind: Literal["comma", "chain"]
    location: Location


@dataclass(frozen=True)
class TaskControl:
    """The facts of one task."""

    owner: str = ""
    retries: int = 0
    retry_delay: float = 0
    execution_timeout: float | None = None
    mails_nobody: bool = False
    """`email_on_failure` is on, with no address and no failure callback."""
    has_sla: bool = False
    is_bare_call: bool = False
    """It comes from calling a `@task` function with no arguments."""
    is_named_after_loop: bool = False
    """It has no dependencies, and the variable that a loop put it in is read after the loop."""
    ends_before_start: bool = False
    zero_limits: tuple[str, ...] = ()
    may_skip: bool = False
    """Its settings or its code can end it as skipped."""
    may_raise: bool = False
    """The user's code in it has a `raise`, an `assert` or an exit with an error."""
    counts_for_run: bool = True
    """False for a teardown that the run's state ignores."""
    branch_outcomes: tuple[tuple[str, ...], ...] = ()
    """The two sets of ids between which one of Airflow's ready-made branches chooses."""
    skips_all_below: bool = False
    """A short circuit that was left to ignore the trigger rules downstream."""
    sensor: Sensor | None = None
    externals: tuple[ExternalTasks, ...] = ()
    triggers: tuple[Trigger, ...] = ()
    """This and `externals` have several entries for a task that is mapped over constants."""
    inlets: tuple[AssetUse, ...] = ()
    outlets: tuple[AssetUse, ...] = ()
    text_outlets: tuple[str, ...] = ()
    """Plain strings among the outlets, which Airflow ignores."""
    writes_asset_events: bool = False


@dataclass(frozen=True)
class DagControl:
    """The facts of one DAG."""

    started_by: Literal["hand", "assets", "clock", "other"] = "other"
    clock: Clock | None = None
    crons: tuple[str, ...] = ()
    never_fires: bool = False
    ends_before_start: bool = False
    assets: tuple[AssetUse, ...] = ()
    asset_keyword: Literal["and", "or"] | None = None
    """The Python keyword between the assets of the schedule, which keeps just one of them."""
    idle_assets: tuple[AssetUse, ...] = ()
    """Assets that the file names, and puts in no schedule, inlets or outlets."""
    accepts_triggers: bool = True
    params: Mapping[str, Parameter] = field(default_factory=dict[str, Parameter])
    dagrun_timeout: float | None = None
    max_active_runs: int = 16
    zero_limits: tuple[str, ...] = ()
    unused_defaults: tuple[UnusedDefault, ...] = ()
    forgotten_defaults: Location | None = None
    """Where the file defines `default_args` that it never passes on."""
    wiring_slips: tuple[WiringSlip, ...] = ()
    has_sla_callback: bool = False
    omits_schedule: bool = False
    nicknames: tuple[str, ...] = ()
    """Its display name, and the name of its `@dag` function."""
    tags: tuple[str, ...] = ()
    has_docs: bool = False
