"""One core's share of the files: prepare once, then fork a child for each."""

import os
from collections.abc import Sequence
from functools import partial

import msgspec

from dag_gate._airflow.construction import Constructions
from dag_gate._airflow.parsing import Parser, import_timeout, load_plugins, load_policies
from dag_gate.collect.context import ProbeContext
from dag_gate.collect.describing import describe_dag
from dag_gate.collect.discovery import Job
from dag_gate.collect.inputs import Inputs
from dag_gate.collect.isolation import Child, Death, Supervisor
from dag_gate.collect.recording import Recorder
from dag_gate.collect.user_code import user_stack
from dag_gate.config import Config
from dag_gate.model.dags import DagFile
from dag_gate.model.findings import Location
from dag_gate.model.loading import Cause, Failure, Loading
from dag_gate.secrets import Secrets


class Collected(msgspec.Struct):
    """A file's encoded model, and what it depends on."""

    model: bytes
    inputs: Inputs


class Lane:
    """Calling it with a job collects that file."""

    def __init__(self, config: Config, recorder: Recorder, jobs: Sequence[Job], warm: bool) -> None:
        self._config, self._recorder = config, recorder
        self._supervisor = Supervisor(config.parse_memory_mb)
        self._constructions = Constructions(user_stack)
        self._constructions.watch()
        for stream in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
        load_policies()
        load_plugins()

    def __call__(self, job: Job) -> Collected:
        outcome = self._supervisor.run(partial(self._collect, job), import_timeout(job.path) + 5)
        if isinstance(outcome, Death):
            failure = Failure(outcome.cause, Location(job.path, 1), outcome.detail)
            file = DagFile(job.path, loaded=False, loading=Loading(failures=(failure,)))
            return Collected(msgspec.json.encode(file), {"unknowable:": ""})
        return msgspec.msgpack.decode(outcome, type=Collected)

    def _collect(self, job: Job, child: Child) -> bytes:
        parser = Parser(job.folder, self._constructions.keep_unresolved)
        parsed = parser.load(job.path, force=job.is_hidden)
        child.end_user_code()
        parser.serialize()
        context = ProbeContext(
            job.path, job.folder, self._config, parsed, self._constructions, self._recorder
        )
        dags = tuple(describe_dag(dag, context) for dag in parsed.dags)
        failures = tuple(
            Failure(Cause.EXCEPTION, Location(job.path, 1), str(r.error), type(r.error).__name__)
            for r in parsed.rejections
        )
        files = context.files
        with self._recorder.paused():
            secrets = Secrets(files)
            sources = tuple(path for path in files if path != job.path)
            file = DagFile(job.path, dags, not failures, sources, Loading(failures), secrets.found)
            model = msgspec.json.encode(secrets.redact(file))
        return msgspec.msgpack.encode(Collected(model, self._recorder.inputs))
