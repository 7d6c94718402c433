"""Finding, importing and serializing DAG files with the DAG processor's own code."""

import os
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from importlib import import_module
from pathlib import Path
from typing import Any, cast

from airflow import configuration, plugins_manager, settings
from airflow._shared.module_loading.file_discovery import find_path_from_directory
from airflow.dag_processing import dagbag
from airflow.sdk import Asset
from airflow.serialization.serialized_objects import DagSerialization
from airflow.utils.file import might_contain_dag

BUNDLE = "dags-folder"
_conf: Any = configuration.conf
_importer_registry: Any = vars(dagbag)["get_importer_registry"]
_HAS_SDK_IMPORTERS = _importer_registry.__module__.startswith("airflow.sdk")  # since 3.4
_IMPORTERS = "airflow.sdk.importers" if _HAS_SDK_IMPORTERS else "airflow.dag_processing.importers"
_python_importer: Any = import_module(f"{_IMPORTERS}.python_importer")
_NOT_FINAL = ("bag_dag", "_process_definition")
"""Where Airflow logs an exception that it then raises again, or lives with."""


class Stage(StrEnum):
    """The steps between a file and a stored DAG."""

    IMPORT = "import"
    VALIDATION = "validation"
    SERIALIZATION = "serialization"


@dataclass(frozen=True)
class Rejection:
    """An exception that Airflow would show as an import error."""

    stage: Stage
    error: BaseException
    dag: Any = None


@dataclass
class Parsed:
    """What became of a file."""

    dags: list[Any] = field(default_factory=list[Any])
    """The DAGs that Airflow would store."""
    found: list[Any] = field(default_factory=list[Any])
    """Every DAG that passed validation, even if a policy or a namesake then displaced it."""
    serialized: dict[str, dict[str, Any]] = field(default_factory=dict[str, dict[str, Any]])
    rejections: list[Rejection] = field(default_factory=list[Rejection])


class _ExceptionLog:
    """Stands in for a logger: Airflow keeps only the text of an error, but logs the exception."""

    def __init__(self, stage: Stage, rejections: list[Rejection]) -> None:
        self._stage = stage
        self._rejections = rejections

    def exception(self, *_: Any, **__: Any) -> None:
        error, caller = sys.exception(), sys._getframe(1)
        if error and caller.f_code.co_name not in _NOT_FINAL:
            self._rejections.append(Rejection(self._stage, error, caller.f_locals.get("dag")))

    def __getattr__(self, _: str) -> Callable[..., None]:
        return _do_nothing


class Parser(dagbag.DagBag):
    """Parses one file of a folder. `before_bagging` sees each DAG before policies do."""

    def __init__(self, folder: str, before_bagging: Callable[[Any], None]) -> None:
        super().__init__(
            folder,
            bundle_path=Path(folder),
            bundle_name=BUNDLE,
            collect_dags=False,
            load_op_links=False,
        )
        self._before_bagging = before_bagging
        self._parsed = Parsed()
        self._safe_mode = _safe_mode()

    def bag_dag(self, dag: Any) -> None:
        """Note the DAG, then leave it to Airflow."""
        self._parsed.found.append(dag)
        self._before_bagging(dag)
        super().bag_dag(dag)

    def load(self, path: str, *, force: bool) -> Parsed:
        """Import a file and validate its DAGs. With `force`, do so even if safe mode would not."""
        parsed = self._parsed
        if str(self.bundle_path) not in sys.path:
            sys.path.append(str(self.bundle_path))
        settings.DAGS_FOLDER = os.environ["AIRFLOW__CORE__DAGS_FOLDER"] = str(self.bundle_path)
        _python_importer.log = _ExceptionLog(Stage.IMPORT, parsed.rejections)
        self._log: Any = _ExceptionLog(Stage.VALIDATION, parsed.rejections)
        try:
            cast("Any", self).process_file(path, safe_mode=self._safe_mode and not force)
        except BaseException as error:  # such as a KeyboardInterrupt that the file raises
            parsed.rejections.append(Rejection(Stage.IMPORT, error))
        if not parsed.rejections:
            for text in self.import_errors.values():
                error = ImportError(text.strip().splitlines()[-1])
                parsed.rejections.append(Rejection(Stage.IMPORT, error))
        return parsed

    def serialize(self) -> None:
        """Serialize the loaded DAGs, in the order of their ids."""
        for dag_id, dag in sorted(self.dags.items()):
            try:
                self._parsed.serialized[dag_id] = cast("Any", DagSerialization).to_dict(dag)
            except Exception as error:
                self._parsed.rejections.append(Rejection(Stage.SERIALIZATION, error, dag))
            else:
                self._parsed.dags.append(dag)


def list_files(folder: str) -> Iterator[tuple[str, bool]]:
    """Yield the files that Airflow can import and does not ignore, and whether it would."""
    registry = _importer_registry(BUNDLE) if _HAS_SDK_IMPORTERS else _importer_registry()
    safe_mode = _safe_mode()
    extra: dict[str, Any] = {"conf": _conf} if _HAS_SDK_IMPORTERS else {}
    syntax = _conf.get("core", "dag_ignore_file_syntax", fallback="glob")
    for path in find_path_from_directory(folder, ".airflowignore", syntax):
        if path.endswith(".pyc") or not registry.can_handle(path) or not Path(path).is_file():
            continue
        try:
            yield path, not path.endswith(".py") or might_contain_dag(path, safe_mode, **extra)
        except OSError:
            yield path, True  # so that its import reports why it cannot be read


def import_timeout(path: str) -> float:
    """Return the seconds that Airflow gives a file to import; zero or less means no limit."""
    return settings.get_dagbag_import_timeout(path)


def adopt_environment() -> None:
    """Point an Airflow that is already imported at the folders in the environment."""
    settings.DAGS_FOLDER = os.environ["AIRFLOW__CORE__DAGS_FOLDER"]
    settings.PLUGINS_FOLDER = os.environ["AIRFLOW__CORE__PLUGINS_FOLDER"]
    if "AIRFLOW__CORE__EXECUTOR" not in os.environ:  # then we cannot know which ones there are
        dagbag._validate_executor_fields = _do_nothing


def load_policies() -> None:
    """Import airflow_local_settings, if there is one."""
    settings.import_local_settings()


def load_plugins() -> None:
    """Import the plugins, which timetables, macros and listeners come from."""
    plugins_manager.ensure_plugins_loaded()


def load_asset_handlers() -> None:
    """Import every provider's code for asset URIs, as making the first such asset would."""
    Asset("dag-gate://sample")


def _do_nothing(*_: Any, **__: Any) -> None:
    pass


def _safe_mode() -> bool:
    return _conf.getboolean("core", "dag_discovery_safe_mode")
