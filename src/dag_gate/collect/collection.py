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
from dag_gate.collect.forking.lanes import Lanes
from dag_gate.collect.importing import Collected
from dag_gate.collect.inputs import Inputs, Kind
from dag_gate.collect.linting import Linter
from dag_gate.collect.user_code import claim_folders
from dag_gate.collect.watching.recording import Recorder
from dag_gate.collect.worker import Worker
from dag_gate.config import Config
from dag_gate.model.dags import DagFile
from dag_gate.secrets import Secrets, excerpt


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
        lanes = Lanes(jobs, partial(Worker, self._config, self._recorder, jobs))
        return self._models(jobs, lanes)

    def _models(
        self, jobs: Sequence[Job], lanes: Lanes[Job, Collected]
    ) -> Iterator[tuple[DagFile, Inputs]]:
        decoder, linter = msgspec.json.Decoder(DagFile), Linter()
        linter.prepare(job.path for job in jobs)
        for job, collected in lanes:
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
