"""DAG folders in, models out."""

import importlib
import os
import sys
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import msgspec

from dag_gate._airflow.environment import import_roots, surroundings
from dag_gate._airflow.parsing import adopt_environment
from dag_gate.collect.discovery import Job, discover
from dag_gate.collect.forking.lanes import Lanes, usable_cores
from dag_gate.collect.importing import Collected
from dag_gate.collect.inertness import may_be_inert
from dag_gate.collect.inputs import Inputs, Kind
from dag_gate.collect.linting import Linter
from dag_gate.collect.sources import read_source
from dag_gate.collect.user_code import claim_folders
from dag_gate.collect.watching.recording import Recorder
from dag_gate.collect.worker import Worker
from dag_gate.config import Config
from dag_gate.model.dags import DagFile
from dag_gate.secrets import Secrets, excerpt

_LARGEST_BATCH = 25


class Collection:
    """Turns this process into one that serves a project, and finds the project's DAG files."""

    def __init__(self, config: Config, environment: dict[str, str]) -> None:
        self._config = config
        self.common_inputs: Inputs = {}
        home, project = (
            Path(environment["AIRFLOW_HOME"]),
            surroundings(config, config.dags[0]) or config.dags[0],
        )
        _enter(config, environment)
        _mirror(project, home)
        self._recorder = Recorder(str(home), str(project))
        self._recorder.start()
        with self.recording() as self.inputs:
            self.jobs = discover(config)

    @contextmanager
    def recording(self) -> Generator[Inputs]:
        """Gather what the block reads."""
        self._recorder.inputs = inputs = {}
        try:
            yield inputs
        finally:
            self._recorder.inputs = {}

    def excerpt(self, path: str, line: int) -> str:
        """Return a redacted line. Looking for secrets to hide is no input of a result."""
        with self._recorder.paused():
            return excerpt(path, line)

    def collect(self, jobs: Sequence[Job]) -> Iterator[tuple[DagFile, Inputs]]:
        """Start importing these files at once; the models come in no particular order."""
        batches = _batches(jobs)
        lanes = Lanes(batches, partial(Worker, self._config, self._recorder, batches))
        return self._models(jobs, lanes)

    def _models(
        self, jobs: Sequence[Job], lanes: Lanes[list[Job], list[Collected]]
    ) -> Iterator[tuple[DagFile, Inputs]]:
        decoder, linter = msgspec.json.Decoder(DagFile), Linter()
        linter.prepare(job.path for job in jobs)
        for job, collected in (pair for done in lanes for pair in zip(*done, strict=True)):
            self.common_inputs |= collected.common_inputs
            file = decoder.decode(collected.model)
            if (
                lints := tuple(linter.lints(collected.modules, file.loaded))
            ) or collected.differences:
                lints = Secrets(collected.modules).redact(lints)
                differences = (*file.loading.differences, *collected.differences)
                file = replace(
                    file, loading=replace(file.loading, lints=lints, differences=differences)
                )
            # ruff may have read the file before the child did, and discovery read it before both.
            content = f"{Kind.CONTENT}:{job.path}"
            if content in self.inputs:
                collected.inputs[content] = self.inputs[content]
            yield file, collected.inputs


def _batches(jobs: Sequence[Job]) -> list[list[Job]]:
    """Return each job alone, except that those which look inert go together, by folder."""
    alone: list[list[Job]] = []
    together: dict[str, list[Job]] = {}
    for job in jobs:
        source = read_source(job.path) if job.path.endswith(".py") else None
        if source and not job.is_hidden and may_be_inert(source):
            together.setdefault(job.folder, []).append(job)
        else:
            alone.append([job])
    size = min(_LARGEST_BATCH, len(jobs) // (2 * usable_cores())) or 1
    return alone + [
        group[start : start + size]
        for group in together.values()
        for start in range(0, len(group), size)
    ]


def _enter(config: Config, environment: dict[str, str]) -> None:
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(config.root)
    adopt_environment()
    claim_folders(config.dags)
    sys.dont_write_bytecode = True
    sys.path.extend(map(str, import_roots(config)))
    importlib.invalidate_caches()


def _mirror(project: Path, home: Path) -> None:
    """Link the project's folders into the private home, where DAG files often look for them."""
    for link in home.iterdir():
        if link.is_symlink():
            link.unlink()
    for folder in project.glob("*"):
        if folder.name != "logs" and folder.is_dir() and not (home / folder.name).exists():
            (home / folder.name).symlink_to(folder)
