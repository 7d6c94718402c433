"""`[tool.dag-gate]` in pyproject.toml, shared by every command."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, cast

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
    requirements: Path | None = None
    parse_memory_mb: int = 2048

    @property
    def state_folder(self) -> Path:
        """Where this project's caches, workspaces and logs go."""
        return self.root / ".dag-gate"

    def for_paths(self, paths: Sequence[Path]) -> "Config":
        """Return this configuration with `dags` set to the folders that go with these paths.

        A path in or above a configured folder brings all the configured folders with it.
        """
        configured = [folder for folder in self.dags if folder.exists()]
        if not paths and len(configured) < len(self.dags):
            missing = next(folder for folder in self.dags if folder not in configured)
            raise UsageError(
                f"There is no DAG folder {missing}. "
                "Pass its path, or set `dags` under [tool.dag-gate] in pyproject.toml."
            )
        folders: list[Path] = []
        for path in (absolute(path) for path in paths):
            if not path.exists():
                raise UsageError(f"There is no file or folder {path}.")
            related = any(path.is_relative_to(f) or f.is_relative_to(path) for f in configured)
            folders += configured if related else [_dag_folder_of(path)]
        outermost = [f for f in folders if not any(other in f.parents for other in folders)]
        return replace(self, dags=tuple(dict.fromkeys(outermost)) or self.dags)


def absolute(path: Path) -> Path:
    """Return the path without links, except that a linked file keeps its own name and folder."""
    return path.parent.resolve() / path.name if path.is_file() else path.resolve()


def load_config(start: Path | None = None) -> Config:
    """Read the nearest `[tool.dag-gate]` at or above `start`; without one, use the defaults.

    The defaults' root is the nearest folder with a pyproject.toml, if there is one.
    """
    start = (start or Path.cwd()).resolve()
    files = _project_files(start)
    for file in files:
        if (table := _read_table(file)) is not None:
            return _convert(table, file)
    return _convert({}, files[0] if files else _unmarked_root(start) / "pyproject.toml")


def load_config_for(paths: Sequence[Path]) -> Config:
    """Read the configuration above the first of these paths, or else the current folder's."""
    for file in _project_files(absolute(paths[0])) if paths else ():
        if (table := _read_table(file)) is not None:
            return _convert(table, file)
    return load_config()


def repository_of(folder: Path) -> Path | None:
    """Return the top of the Git repository that holds this folder."""
    return next((one for one in (folder, *folder.parents) if (one / ".git").exists()), None)


def _unmarked_root(start: Path) -> Path:
    """Return one root for all of a repository's subfolders, so that they share one baseline."""
    top = repository_of(start) or start
    folders = (folder for folder in (start, *start.parents) if folder.is_relative_to(top))
    return next((folder for folder in folders if (folder / "dags").is_dir()), top)


def _dag_folder_of(path: Path) -> Path:
    if path.name != "dags" and (path / "dags").is_dir():
        return path / "dags"
    named = (folder for folder in (path, *path.parents) if folder.name == "dags")
    return next(named, path if path.is_dir() else path.parent)


def _project_files(start: Path) -> list[Path]:
    candidates = (folder / "pyproject.toml" for folder in (start, *start.parents))
    return [candidate for candidate in candidates if candidate.is_file()]


def _read_table(file: Path) -> Any:
    try:
        tools = tomllib.loads(file.read_text("utf-8-sig")).get("tool", {})
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, OSError) as error:
        raise UsageError(f"{file} cannot be read as TOML in UTF-8: {error}") from error
    if not isinstance(tools, dict):
        return None
    for name in ("dag_gate", "daggate"):
        if name in tools:
            raise UsageError(f"{file}: rename [tool.{name}] to [tool.dag-gate].")
    return cast("dict[str, Any]", tools).get("dag-gate")


def _convert(table: Any, file: Path) -> Config:
    where = f"{file}: [tool.dag-gate]"
    root = file.parent
    known = [key.name.replace("_", "-") for key in fields(Config) if key.name != "root"]
    values: dict[str, Any] = {"root": ".", "dags": ["dags"], "snapshots": "tests/dag_snapshots"}

    def to_path(_: type, written: Any) -> Path:
        if not isinstance(written, str):
            raise TypeError(f"Expected a path in quotes, got {written!r}")
        return (root / written).resolve()

    try:
        for key, value in msgspec.convert(table, dict[str, Any]).items():
            if key not in known:
                fix = did_you_mean(key, known, otherwise=f"The keys are {', '.join(known)}.")
                raise UsageError(f"{where} has no key {key!r}. {fix}")
            values[key.replace("-", "_")] = value
        config = msgspec.convert(values, Config, dec_hook=to_path)
    except msgspec.ValidationError as error:
        problem, _, key = str(error).partition(" - at `$.")
        raise UsageError(f"{where} {key.rstrip('`').replace('_', '-')}: {problem}.") from error
    _validate(config, where)
    return config


def _validate(config: Config, where: str) -> None:
    if not config.dags:
        raise UsageError(f"{where} dags: name at least one folder.")
    if config.parse_memory_mb <= 0:
        raise UsageError(f"{where} parse-memory-mb: give a number above zero.")
    for key, paths in ("import-roots", config.import_roots), ("custom-rules", config.custom_rules):
        for path in paths:
            if not path.exists():
                raise UsageError(f"{where} {key}: there is no {path}. Correct or remove it.")
