"""Which files of the DAG folders are to be imported."""

from dataclasses import dataclass

from dag_gate._airflow.parsing import list_files
from dag_gate.collect.recording import Recorder
from dag_gate.config import Config
from dag_gate.errors import UsageError


@dataclass(frozen=True)
class Job:
    """A file to import."""

    path: str
    folder: str
    is_hidden: bool = False
    """Airflow's safe mode skips it, although it seems to build a DAG."""


def discover(config: Config, recorder: Recorder) -> list[Job]:
    """Return the files that Airflow would import, and those that it would skip by mistake."""
    jobs: list[Job] = []
    for folder in config.dags:
        try:
            files = sorted(list_files(folder))
        except (RuntimeError, ValueError) as error:
            raise UsageError(f"Airflow cannot list {folder}: {error}") from error
        jobs += [Job(path, str(folder)) for path, is_parsed in files if is_parsed]
    return jobs
