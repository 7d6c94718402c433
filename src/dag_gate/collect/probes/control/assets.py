"""The assets of schedules, inlets and outlets."""

import ast
import sys
from collections.abc import Iterator
from dataclasses import replace
from types import ModuleType
from typing import Any, Literal

from airflow.sdk import Asset

from dag_gate.collect.context import ProbeContext
from dag_gate.collect.probes.control.places import place_of
from dag_gate.collect.probes.control.settings import sequence
from dag_gate.model.control import AssetUse


def task_assets(operator: Any, argument: str, context: ProbeContext) -> tuple[AssetUse, ...]:
    """Return the assets among a task's inlets or outlets."""
    value = getattr(operator, argument)
    return tuple(
        _use(asset, operator, argument, context)
        for asset in sequence(value) or [value]
        if _is_asset(asset)
    )


def schedule_assets(dag: Any, context: ProbeContext) -> tuple[AssetUse, ...]:
    """Return the assets that a DAG is scheduled on."""
    gated = getattr(dag.timetable, "asset_gated", False)
    return tuple(
        _use(asset, dag, "schedule", context, starts_run=suffices and not gated)
        for asset, suffices in _leaves(getattr(dag.timetable, "asset_condition", None))
    )


def asset_keyword(dag: Any, context: ProbeContext) -> Literal["and", "or"] | None:
    """Return the keyword of a schedule such as `Asset("a") and Asset("b")`."""
    origin = context.origin(dag)
    if not (written := origin.written.get("schedule")):
        return None
    schedule = origin.follow(written)
    for node in ast.walk(schedule.node):
        if isinstance(node, ast.BoolOp):
            parts = (origin.follow(replace(schedule, node=part)).node for part in node.values)
            if all(ast.unparse(part).startswith(("Asset(", "Asset.ref(")) for part in parts):
                return "and" if isinstance(node.op, ast.And) else "or"
    return None


def idle_assets(dag: Any, context: ProbeContext) -> tuple[AssetUse, ...]:
    """Return the assets that the DAG file names, and that none of its DAGs declares."""
    if "idle assets" not in context.memo:
        context.memo["idle assets"] = _idle(context)
    return tuple(
        AssetUse(asset.name, asset.uri, context.origin(dag).location)
        for asset in context.memo["idle assets"]
    )


def _idle(context: ProbeContext) -> list[Asset]:
    modules = (module for module in reversed(sys.modules.values()) if type(module) is ModuleType)
    spaces = (space for space in map(vars, modules) if space.get("__file__") == context.path)
    assets = {
        name: value
        for name, value in next(spaces, dict[str, Any]()).items()
        if type(value) is Asset
    }
    if not assets or not (source := context.source(context.path)):
        return []
    used: list[Any] = []
    for dag in context.dags:
        used += (leaf for leaf, _ in _leaves(getattr(dag.timetable, "asset_condition", None)))
        for task in dag.tasks:
            used += sequence(task.inlets) + sequence(task.outlets)
    declared = {getattr(asset, "name", None) for asset in used}
    # A name that is not in the text came from `import *`.
    return [
        asset
        for name, asset in assets.items()
        if name in source.text and asset.name not in declared
    ]


def _is_asset(value: Any) -> bool:
    # The SDK and the scheduler each have their own classes for assets, references and aliases.
    kinds = {base.__name__.removeprefix("Serialized") for base in value.__class__.__mro__}
    return not kinds.isdisjoint({"Asset", "AssetRef", "AssetAlias"})


def _leaves(condition: Any, suffices: bool = True) -> Iterator[tuple[Any, bool]]:
    """Yield each asset of a condition, and whether it meets the condition alone."""
    if _is_asset(condition):
        yield condition, suffices
    parts = getattr(condition, "objects", ())
    needs_all = condition.__class__.__name__.endswith("All") and len(parts) > 1
    for part in parts:
        yield from _leaves(part, suffices and not needs_all)


def _use(
    asset: Any, subject: Any, argument: str, context: ProbeContext, starts_run: bool = False
) -> AssetUse:
    name, uri = getattr(asset, "name", ""), getattr(asset, "uri", "")
    return AssetUse(
        name,
        uri,
        place_of(name or uri, subject, argument, context),
        is_alias=asset.__class__.__name__.endswith("Alias"),
        is_watched=bool(getattr(asset, "watchers", ())),
        starts_run=starts_run,
    )
