"""Find a task's template files where Airflow would, and say what is known of a missing one."""

import os
import re
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, TemplateNotFound

from dag_gate._airflow import task_calls
from dag_gate._airflow import templates as airflow
from dag_gate.collect.context import ProbeContext
from dag_gate.collect.probes.templates.code import code_words, with_helpers, writes_files
from dag_gate.collect.probes.templates.texts import HOLE, Text
from dag_gate.collect.user_code import is_user_code
from dag_gate.model.templates import MissingFile
from dag_gate.spelling import closest


class TemplateFiles:
    """The folders in which one DAG's templates are searched for."""

    def __init__(self, dag: Any, environment: Environment, context: ProbeContext) -> None:
        self._environment = environment
        self._dag_folder = Path(dag.folder)
        self._roots = (context.config.root, Path(context.folder).parent)
        self._is_complete = "loader" not in (dag.jinja_environment_kwargs or {})
        self._folders = [self._dag_folder]
        for entry in dag.template_searchpath or ():
            folder = self._in_project(Path(entry))
            self._folders += [folder] if folder else []
            self._is_complete &= folder is not None
        self._loaders = [environment.loader, FileSystemLoader(self._folders)]

    def _in_project(self, folder: Path) -> Path | None:
        """Return the project's own copy of a folder, which may be named as it is deployed."""
        if any(folder.is_relative_to(root) for root in self._roots):
            return folder
        home = os.environ.get("AIRFLOW_HOME", "")
        if not folder.is_absolute():
            tail = folder.parts
        elif home and folder.is_relative_to(home):
            tail = folder.relative_to(home).parts
        elif "airflow" in folder.parts:
            tail = folder.parts[folder.parts.index("airflow") + 1 :]
        else:
            return None
        copies = [root.joinpath(*tail) for root in self._roots]
        found = next((copy for copy in copies if tail and copy.is_dir()), None)
        # A relative folder starts at the worker's directory, though it is often meant otherwise.
        is_misplaced = not folder.is_absolute() and (self._dag_folder / folder).is_dir()
        return found or (copies[0] if is_misplaced else None)

    def load(self, name: str) -> Text | None:
        """Return a template file, if there is one by this name."""
        for loader in filter(None, self._loaders):
            try:
                source, path, _ = loader.get_source(self._environment, name)
            except (TemplateNotFound, UnicodeDecodeError):
                continue
            return Text.of_file(source, str(Path(path or name).resolve()))
        return None

    def deployed(self, path: Path) -> Text | None:
        """Return the project's copy of a file that a command names by its full path."""
        folder = self._in_project(path.parent)
        file = folder / path.name if folder else None
        if file and file.is_file():
            return Text.of_file(file.read_text("utf-8", errors="replace"), str(file))
        return None

    def missing(self, name: Text, operator: Any) -> MissingFile:
        """Describe a file that `load` did not find."""
        location = name.locate(max(len(name.value) - len(Path(name.value).name), 0))
        if re.search(r"\s|\{\{", name.value):
            return MissingFile(location, name.value.replace(HOLE, "..."))
        nearest = self._nearest(name.value)
        is_unsure = not self._is_complete or HOLE in name.value
        is_unsure = is_unsure or _may_be_written(name.value, operator, has_twin=bool(nearest))
        return MissingFile(location, name.value, nearest, is_unsure)

    def _nearest(self, name: str) -> str | None:
        wanted = Path(name)
        folders = {
            *self._folders,
            *(root / it for root in self._roots for it in ("dags", "include")),
        }
        files = sorted(file for it in folders for file in it.rglob(f"*{wanted.suffix}"))
        by_stem = {file.stem: file for file in files}
        reordered = (
            it for it in by_stem if sorted(it.split("_")) == sorted(wanted.stem.split("_"))
        )
        stem = next(reordered, None) or closest(wanted.stem, by_stem)
        if stem is None:
            return None
        holders = (it for it in self._folders if by_stem[stem].is_relative_to(it))
        return os.path.relpath(by_stem[stem], next(holders, self._dag_folder))


def _may_be_written(name: str, operator: Any, *, has_twin: bool) -> bool:
    """Tell whether a task that runs earlier names the file, or writes files of unknown names."""
    if not hasattr(operator, "get_flat_relatives"):
        return False
    file = Path(name).name
    for earlier in operator.get_flat_relatives(upstream=True):
        given = dict(airflow.arguments(earlier))
        entry = airflow.task_function(earlier, given)
        functions = with_helpers([entry], is_user_code)
        words = list(map(code_words, functions))
        reads_it_too = task_calls.class_of(earlier).template_ext and name in given.values()
        if not reads_it_too and file in repr([given, words]):
            return True
        if not has_twin and any(map(writes_files, functions)):
            return True
    return False
