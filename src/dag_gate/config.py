"""`[tool.dag-gate]` in pyproject.toml, shared by every command."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import msgspec

from dag_gate.errors import UsageError
from dag_gate.spelling import did_you_mean


@dataclass(frozen=True)
class Config:
    """A project's settings. Paths are absolute; in the file they are relative to it."""

    root: Path
    dags: tuple[Path, ...] = (Path("dags"),)
    import_roots: tuple[Path, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict[str, str])
    airflow: Mapping[str, Mapping[str, str | int | float | bool]] = field(
        default_factory=dict[str, Mapping[str, str | int | float | bool]]
    )
    variables: Mapping[str, Any] = field(default_factory=dict[str, Any])
    connections: Mapping[str, str | dict[str, Any]] = field(
        default_factory=dict[str, str | dict[str, Any]]
    )
    select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    rule_options: Mapping[str, Mapping[str, Any]] = field(
        default_factory=dict[str, Mapping[str, Any]]
    )
    custom_rules: tuple[Path, ...] = ()
    external_dags: tuple[str, ...] = ()
    external_assets: tuple[str, ...] = ()
    snapshots: Path = Path("tests/dag_snapshots")
    compose_file: Path | None = None

    @property
    def state_folder(self) -> Path:
        """Where this project's caches, workspaces and logs go."""
        return self.root / ".dag-gate"


def load_config(start: Path | None = None) -> Config:
    """Read the nearest pyproject.toml at or above `start`; without one, use the defaults."""
    start = (start or Path.cwd()).resolve()
    candidates = (folder / "pyproject.toml" for folder in (start, *start.parents))
    file = next((candidate for candidate in candidates if candidate.is_file()), None)
    root = file.parent if file else start
    table = _read_table(file) if file else {}
    values = {"root": root, "dags": ["dags"], "snapshots": "tests/dag_snapshots"}
    values |= {key.replace("-", "_"): value for key, value in table.items()}
    try:
        return msgspec.convert(values, Config, dec_hook=lambda _, path: (root / path).resolve())
    except msgspec.ValidationError as error:
        raise UsageError(f"{file}: [tool.dag-gate]: {error}") from error


def _read_table(file: Path) -> dict[str, Any]:
    try:
        table = tomllib.loads(file.read_text("utf-8-sig")).get("tool", {}).get("dag-gate", {})
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise UsageError(f"{file} is not valid TOML: {error}") from error
    known = [key.name.replace("_", "-") for key in fields(Config) if key.name != "root"]
    for key in table:
        if key not in known:
            fix = did_you_mean(key, known, otherwise=f"The keys are {', '.join(known)}.")
            raise UsageError(f"{file}: [tool.dag-gate] has no key {key!r}. {fix}")
    return table
