"""Ask Airflow's timetables when runs take place. No answer depends on today's date."""

import json
import math
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Any, NamedTuple

import pendulum
from airflow.serialization.decoders import decode_timetable
from airflow.serialization.encoders import encode_timetable
from airflow.timetables.base import TimeRestriction
from croniter import CroniterBadDateError

from dag_gate.model.control import Clock

# Samples cover a week or more of winter and of summer, at changing hours of the day.
_SEASONS = (datetime(2026, 1, 5, tzinfo=UTC), datetime(2026, 7, 6, tzinfo=UTC))
_SAMPLES_PER_SEASON = 9
_SAMPLE_GAP = timedelta(hours=19, minutes=7)


class Run(NamedTuple):
    """A scheduled run."""

    logical_date: datetime
    starts: datetime


def encode(timetable: Any) -> str:
    """Return one of Airflow's own timetables as JSON."""
    return json.dumps(encode_timetable(timetable))


def plain_date(date: datetime) -> datetime:
    """Return the same moment as a plain `datetime` in UTC."""
    return datetime.fromtimestamp(date.timestamp(), UTC)


def first_run(timetable: str, start: datetime | None, end: datetime | None = None) -> Run | None:
    """Return the first run that an encoded timetable has between two dates."""
    earliest = pendulum.instance(start or datetime(1970, 1, 1, tzinfo=UTC))
    restriction = TimeRestriction(earliest, end and pendulum.instance(end), catchup=True)
    try:
        info = _decode(timetable).next_dagrun_info(
            last_automated_data_interval=None, restriction=restriction
        )
    except (CroniterBadDateError, TypeError):  # No such date, or one without a time zone.
        return None
    return info and Run(plain_date(info.logical_date), plain_date(info.run_after))


@cache
def run_from(clock: Clock, moment: datetime) -> Run | None:
    """Return the first run whose logical date is not before a moment."""
    if clock.period and clock.anchor:
        # An interval timetable starts wherever it is told to, so tell it a date of its series.
        periods = math.ceil((moment - clock.anchor).total_seconds() / clock.period)
        moment = clock.anchor + timedelta(seconds=periods * clock.period)
    run = first_run(clock.timetable, moment)
    if run and run.logical_date < moment:
        # A trigger timetable with an `interval` dates each run that much before its start.
        lag = run.starts - run.logical_date
        return run if clock.period else first_run(clock.timetable, moment + lag)
    return run


def latest_run(clock: Clock, moment: datetime) -> Run | None:
    """Return the last run whose logical date is not after a moment, looking back about a year."""
    for doubling in range(20):
        run = run_from(clock, moment - timedelta(minutes=2**doubling - 1))
        if run and run.logical_date <= moment:
            while (later := run_from(clock, run.logical_date + timedelta(seconds=1))) and (
                later.logical_date <= moment
            ):
                run = later
            return run
    return None


@cache
def sample_runs(clock: Clock) -> tuple[Run, ...]:
    """Return runs that stand for all the runs of a schedule."""
    runs: set[Run] = set()
    for moment in _SEASONS:
        for _ in range(_SAMPLES_PER_SEASON):
            if run := run_from(clock, moment):
                runs.add(run)
                moment = run.logical_date + _SAMPLE_GAP
    return tuple(sorted(runs))


@cache
def _decode(timetable: str) -> Any:
    return decode_timetable(json.loads(timetable))
