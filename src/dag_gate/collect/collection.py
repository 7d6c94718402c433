"""DAG folders in, models out."""

import importlib
import os
import sys
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import msgspec

from dag_gate._airflow.environment import import_roots
from dag_gate._airflow.parsing import adopt_environment
from dag_gate.collect.discovery import Job, discover
from dag_gate.collect.inputs import Inputs
from dag_gate.collect.lane import Collected, Lane
from dag_gate.collect.lanes import Lanes
from dag_gate.collect.recording import Recorder
from dag_gate.collect.user_code import claim_folders
from dag_gate.config import Config
from dag_gate.model.dags import DagFile


class Collection:
    """Turns this process into one that serves a project, and finds the project's DAG files."""

    def __init__(self, config: Config, environment: dict[str, str]) -> None:
        self._config = config
        home, project = Path(environment["AIRFLOW_HOME"]), config.dags[0].parent
        _enter(config, environment)
        _mirror(project, home)
        self._recorder = Recorder(str(home), str(project))
        self._recorder.start()
        with self.recording() as self.inputs:
            self.jobs = discover(config, self._recorder)

    @contextmanager
    def recording(self) -> Generator[Inputs]:
        """Gather what the block reads."""
        self._recorder.inputs = inputs = {}
        try:
            yield inputs
        finally:
            self._recorder.inputs = {}

    def collect(self, jobs: Sequence[Job]) -> Iterator[tuple[DagFile, Inputs]]:
        """Start importing these files at once; the models come in no particular order."""
        return self._models(Lanes(jobs, partial(Lane, self._config, self._recorder, jobs)))

    def _models(self, lanes: Lanes[Job, Collected]) -> Iterator[tuple[DagFile, Inputs]]:
        decoder = msgspec.json.Decoder(DagFile)
        for _, collected in lanes:
            yield decoder.decode(collected.model), collected.inputs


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
    for folder in project.iterdir():
        if folder.name != "logs" and folder.is_dir() and not (home / folder.name).exists():
            (home / folder.name).symlink_to(folder)
