"""A serialized timetable in words that are the same on any machine and day."""

import json
from datetime import timedelta
from typing import Any, cast

_NAMED = {"NullTimetable": "none", "OnceTimetable": "@once", "ContinuousTimetable": "@continuous"}
_PLAIN = ("CronTriggerTimetable", "DeltaTriggerTimetable", "AssetTriggeredTimetable")
_LEADING = ("expression", "expressions", "delta", "timetable", "asset_condition")


def describe_schedule(timetable: dict[str, Any]) -> str:
    """Return, say, `0 4 * * *`, `every 1:00:00` or `CronDataIntervalTimetable(0 4 * * *)`."""
    name = timetable["__type"].rpartition(".")[2]
    if name in _NAMED:
        return _NAMED[name]
    settings = timetable["__var"]
    parts = [_leading(key, settings[key]) for key in _LEADING if key in settings]
    parts += [
        f"{key}={_text(value)}"
        for key, value in sorted(settings.items())
        if key not in _LEADING and not _goes_unsaid(key, value)
    ]
    return ", ".join(parts) if name in _PLAIN else f"{name}({', '.join(parts)})"


def _goes_unsaid(key: str, value: Any) -> bool:
    # Only some versions of Airflow have `batch_asset_events`, and its default depends on the form.
    return key == "batch_asset_events" or not value or (key, value) == ("timezone", "UTC")


def _leading(key: str, value: Any) -> str:
    if key == "delta" and isinstance(value, int | float):
        return f"every {timedelta(seconds=value)}"
    if isinstance(value, dict) and "__type" in value:
        typed = cast("dict[str, Any]", value)
        return describe_schedule(typed) if "__var" in typed else _condition(typed, outermost=True)
    return _text(value)


def _condition(condition: dict[str, Any], *, outermost: bool = False) -> str:
    if "objects" not in condition:
        kind = "alias" if condition["__type"] == "asset_alias" else "asset"
        return f"{kind} {condition.get('name') or condition.get('uri')}"
    members = sorted(map(_condition, condition["objects"]))
    text = (" or " if condition["__type"] == "asset_any" else " and ").join(members)
    return text if outermost or len(members) == 1 else f"({text})"


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, sort_keys=True, default=str)
