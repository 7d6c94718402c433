"""What a DAG's timetable does."""

import json
import re
from datetime import datetime
from typing import Any, Literal

from dag_gate._airflow.run_dates import encode, first_run, plain_date
from dag_gate.model.control import Clock

_CRON = ("CronTriggerTimetable", "CronDataIntervalTimetable", "MultipleCronTriggerTimetable")
_DELTA = ("DeltaTriggerTimetable", "DeltaDataIntervalTimetable")


class Schedule:
    """A DAG's timetable. Nothing is claimed about a timetable of the user's own."""

    def __init__(self, dag: Any) -> None:
        self._dag = dag
        # A schedule of assets and times holds a second timetable for the times.
        timetable = getattr(dag.timetable, "timetable", dag.timetable)
        is_airflows = timetable.__class__.__module__.startswith("airflow.")
        self._kind: str = timetable.__class__.__name__ if is_airflows else ""
        has_dates = self._kind in (*_CRON, *_DELTA, "EventsTimetable")
        self._encoded = encode(timetable) if has_dates else ""
        self._fields: dict[str, Any] = json.loads(self._encoded)["__var"] if has_dates else {}

    @property
    def started_by(self) -> Literal["hand", "assets", "clock", "other"]:
        """What makes runs."""
        if self._kind in (*_CRON, *_DELTA):
            return "clock"
        if self._kind == "AssetTriggeredTimetable":
            return "assets"
        return "hand" if self._kind == "NullTimetable" else "other"

    @property
    def crons(self) -> tuple[str, ...]:
        """The cron expressions."""
        if "expression" in self._fields:
            return (self._fields["expression"],)
        return tuple(self._fields.get("expressions", ()))

    @property
    def clock(self) -> Clock | None:
        """The timetable, if its runs can be told from the file alone."""
        if self._kind in _CRON:
            return Clock(self._encoded)
        period, start = self._fields.get("delta"), self._dag.start_date
        floats = not self._dag.catchup
        if isinstance(period, float) and start and (not floats or self._kind == _DELTA[0]):
            return Clock(self._encoded, period, plain_date(start), floats)
        return None

    @property
    def never_fires(self) -> bool:
        """Whether no date from the start date on matches."""
        # Asking takes a millisecond, and only a late day of a month can fail to exist.
        if self._kind != "EventsTimetable" and not any(re.search(r"3[01]", c) for c in self._days):
            return False
        return first_run(self._encoded, self._dag.start_date) is None

    @property
    def ends_before_start(self) -> bool:
        """Whether the end date comes before the first run."""
        start: datetime | None = self._dag.start_date
        end: datetime | None = self._dag.end_date
        if not start or not end or self.started_by in ("hand", "assets"):
            return False
        return end < start or bool(self._encoded and not first_run(self._encoded, start, end))

    @property
    def _days(self) -> list[str]:
        return [day for cron in self.crons for day in cron.split()[2:3]]
