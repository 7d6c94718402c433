"""Check the arguments of a call once, whichever runner gets it."""

import json
from collections.abc import Collection, Mapping
from datetime import UTC, date, datetime
from enum import Enum
from pathlib import PurePath
from typing import Any

from dag_gate.errors import UsageError
from dag_gate.model.requests import Staging
from dag_gate.runners.contract import default_logical_date
from dag_gate.spelling import did_you_mean


class Unset(Enum):
    """Marks a logical date that was left out, since None means a run without one."""

    UNSET = "unset"


LogicalDate = datetime | date | str | Unset | None


def dag_id_of(dag: Any) -> str:
    """Return the id of a DAG that is given by its id or as an object."""
    if isinstance(dag, str):
        return dag
    if not hasattr(dag, "task_dict"):
        fix = "Call it to get the DAG." if callable(dag) else "Give a DAG or its id."
        raise UsageError(f"{dag!r} is not a DAG. {fix}")
    return dag.dag_id


def as_json(name: str, values: object) -> dict[str, Any]:
    """Return a mapping as it would reach a real Airflow. Paths and dates become text."""

    def as_text(value: object) -> str:
        if isinstance(value, PurePath | date):
            return value.isoformat() if isinstance(value, date) else str(value)
        raise TypeError(f"it holds a {type(value).__name__}")

    if values is None:
        return {}
    if not isinstance(values, Mapping):
        raise UsageError(f"{name} must map names to values, but is a {type(values).__name__}.")
    try:
        return json.loads(json.dumps({**values}, default=as_text, allow_nan=False))
    except (TypeError, ValueError) as error:
        raise UsageError(f"{name} must be JSON, but {error}.") from None


def logical_date_of(given: LogicalDate, is_asset_run: bool) -> datetime | None:
    """Return the run's logical date. A time with no zone is in UTC."""
    if given is Unset.UNSET:
        return None if is_asset_run else default_logical_date()
    if given is None:
        return None
    try:
        moment = datetime.fromisoformat(given if isinstance(given, str) else given.isoformat())
    except ValueError:
        raise UsageError(f"The logical date {given!r} is not like 2025-01-31T06:00.") from None
    moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    if moment > datetime.now(UTC):
        raise UsageError(f"The logical date {moment} is in the future, so no task would start.")
    return moment


def refuse_unknown_conf(dag_id: str, conf: Collection[str], params: Collection[str]) -> None:
    """Airflow ignores a misspelt key, so that the run would pass on the default."""
    for key in conf if params else ():
        if key not in params:
            hint = did_you_mean(key, params, f"Its params are {', '.join(sorted(params))}.")
            raise UsageError(
                f"{dag_id} has no param {key!r}. {hint} "
                "To pass it anyway, use allow_unknown_conf=True or --allow-unknown-conf."
            )


def refuse_staging(staging: Staging, runner_name: str) -> None:
    """Name the features that a real stack cannot offer."""
    used = {
        "a DAG defined in the test": staging.dag is not None,
        "doubles=": bool(staging.doubles),
        "only=": staging.only is not None,
    }
    if features := [feature for feature, is_used in used.items() if is_used]:
        raise UsageError(
            f"The {runner_name} runner cannot take {' or '.join(features)}, which works in-process "
            'only. Mark the test with @pytest.mark.dag_gate(on="in-process").'
        )
