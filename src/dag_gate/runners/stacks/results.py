"""Read task instances, with their XComs and logs, from the REST API."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from dag_gate.config import Config
from dag_gate.model.findings import Location
from dag_gate.model.runs import TaskError, TaskResult
from dag_gate.runners.in_process import decode_xcom
from dag_gate.runners.stacks.api import Api, Json, path

# Fields of a log event that say where it comes from, not what happened.
_NOT_DETAILS = {
    *("timestamp", "level", "event", "logger", "error_detail", "filename", "lineno", "chan"),
    *("dag_id", "run_id", "task_id", "map_index", "try_number", "ti_id"),
}


def task_instances(api: Api, run: str) -> list[Json]:
    """Return a run's task instances, in the order in which they started."""
    found = api.collect(f"{run}/taskInstances", "task_instances", order_by="id")
    return sorted(found, key=lambda ti: (ti["start_date"] or "~", ti["task_id"], ti["map_index"]))


def outline(ti: Json) -> TaskResult:
    """Return what is known of a task instance without further calls."""
    return TaskResult(ti["task_id"], ti["map_index"], ti["state"] or "none", ti["try_number"])


def task_results(api: Api, run: str, config: Config) -> Iterator[TaskResult]:
    """Yield all about each task instance of a finished run."""
    entries: dict[tuple[str, int, Any], list[str]] = defaultdict(list)
    for entry in api.collect(f"{run}/taskInstances/~/xcomEntries", "xcom_entries"):
        entries[_identity(entry)].append(entry["key"])
    for ti in task_instances(api, run):
        address = f"{run}/{path('taskInstances', ti['task_id'])}"
        which = _selector(ti)
        xcoms = {
            key: _decoded(api.get(f"{address}/{path('xcomEntries', key)}", **which), config)
            for key in entries[_identity(ti)]
        }
        tries = [
            _events(api, f"{address}/logs/{number}", which)
            for number in range(1, ti["try_number"] + 1)
        ]
        failed = tries and ti["state"] == "failed"
        yield replace(
            outline(ti),
            xcoms=xcoms,
            rendered=ti["rendered_fields"] or {},
            log="".join(_format(event) for events in tries for event in events),
            exception=_exception(tries[-1], config) if failed else None,
        )


def _identity(row: Json) -> tuple[str, int, Any]:
    return row["task_id"], row["map_index"], (row.get("region_id"), row.get("region_index"))


def _selector(ti: Json) -> Json:
    """Since Airflow 3.4, a region tells the passes of a loop apart."""
    keys = ("region_id", "region_index") if ti.get("in_loop") else ("map_index",)
    return {key: ti[key] for key in keys}


def _decoded(xcom: Json, config: Config) -> Any:
    """Plain JSON is spared the import of Airflow."""
    stored = xcom["value"]
    return decode_xcom(config, stored) if "__classname__" in repr(stored) else stored


def _events(api: Api, address: str, which: Json) -> list[Json]:
    log: Json = api.get(address, full_content=True, **which) or {"content": []}
    # Events without a level are the API server's notes on where it found the log.
    return [
        event
        for event in log["content"]
        if "level" in event and not event["event"].startswith(("::group::", "::endgroup::"))
    ]


def _format(event: Json) -> str:
    details = (f"{key}={event[key]}" for key in sorted(event.keys() - _NOT_DETAILS))
    lines = [" ".join([f"[{event['level'].upper()}]", event["event"], *details])]
    for error in reversed(event.get("error_detail", [])):
        lines.append("Traceback (most recent call last):")
        lines += [
            '  File "{filename}", line {lineno}, in {name}'.format(**f) for f in error["frames"]
        ]
        lines.append(f"{error['exc_type']}: {error['exc_value']}")
    return "\n".join(lines) + "\n"


def _exception(events: list[Json], config: Config) -> TaskError | None:
    # Tasks and their callbacks log exceptions too; Airflow's own logger has the fatal one.
    logged = [event for event in events if event.get("error_detail")]
    fatal = [event for event in logged if event.get("logger") == "task"][:1] or logged[-1:]
    if not fatal:
        return None
    error = fatal[0]["error_detail"][0]
    own = [
        Location(frame["filename"], frame["lineno"])
        for frame in error["frames"]
        if "site-packages" not in (file := Path(frame["filename"])).parts
        and any(map(file.is_relative_to, (config.root, *config.dags)))
    ]
    return TaskError(error["exc_type"], error["exc_value"], own[-1] if own else None)
