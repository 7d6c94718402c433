"""What a child does with its one file: import it, describe it, and hide its secrets."""

import builtins
import json
import os
import random
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import msgspec

from dag_gate._airflow.construction import Constructions
from dag_gate._airflow.parsing import Parser
from dag_gate.collect.context import ProbeContext
from dag_gate.collect.describing import describe_dag
from dag_gate.collect.discovery import Job
from dag_gate.collect.inertness import is_inert
from dag_gate.collect.inputs import Inputs, Kind
from dag_gate.collect.probes.loading import probe_file
from dag_gate.collect.probes.loading.differences import (
    Fingerprints,
    differences,
    fingerprints,
    needs_second_parse,
)
from dag_gate.collect.probes.loading.imports import has_dynamic_names, late_modules
from dag_gate.collect.probes.loading.registration import hidden_dags
from dag_gate.collect.sources import read_source
from dag_gate.collect.user_code import user_stack
from dag_gate.collect.watching.compiling import compile_user_code
from dag_gate.collect.watching.guards import Guards
from dag_gate.collect.watching.recording import Recorder
from dag_gate.collect.watching.repairs import StandardLibrary
from dag_gate.collect.watching.variation import Variation
from dag_gate.config import Config
from dag_gate.model.dags import DagFile
from dag_gate.model.loading import Cause, Difference, Loading
from dag_gate.secrets import Secrets


class Collected(msgspec.Struct):
    """What is known of one file."""

    model: bytes
    inputs: Inputs
    modules: dict[str, list[str] | None] = {}
    """The user's modules that it uses, with the globals of those that make names as they run."""
    fingerprints: Fingerprints | None = None
    """Present if a second parse could differ."""
    differences: list[Difference] = []
    common_inputs: Inputs = {}
    """What plugins and policies read. Each lane tells once."""


class Compared(msgspec.Struct):
    """What a further parse showed."""

    differences: list[Difference]
    read_clock: bool
    is_final: bool
    """Whether more parses would show nothing new, or take too long."""
    inputs: Inputs


class Importer:
    """Sets this process up to observe imports. Each fork of it then imports one file."""

    def __init__(self, config: Config, recorder: Recorder) -> None:
        self._config, self._recorder = config, recorder
        self._constructions = Constructions(user_stack)
        self._constructions.watch()
        self._guards = Guards(recorder, f"{os.environ['AIRFLOW_HOME']}/airflow.db")
        self._guards.start()
        self._stopwatch = recorder.stopwatch
        self._parsers: dict[str, Parser] = {}
        compile_user_code()
        self._standard_library = StandardLibrary()

    def expect(self, folders: Iterable[str]) -> None:
        """Get ready to import one file of any of these folders."""
        self._parsers = {f: Parser(f, self._constructions.keep_unresolved) for f in folders}
        self._constructions.clear()
        self._guards.attempts.clear()

    def collect(self, job: Job, imported: Callable[[], None]) -> Collected:
        """Import a file, and call `imported` once its own code has run."""
        context = self._import(job, imported, seed=0)
        try:
            return self._describe(job, context)
        except Exception:
            if not self._standard_library.restore():
                raise
            return self._describe(job, context)

    def collect_inert(self, jobs: Sequence[Job]) -> dict[str, Collected]:
        """Collect files one after another, leaving out those that need a process of their own."""
        results: dict[str, Collected] = {}
        contexts: list[ProbeContext] = []  # kept alive, so that no object's id comes up twice
        for job in jobs:
            self._recorder.inputs = {}
            self._recorder.modules.clear()
            if not ((source := read_source(job.path)) and is_inert(source)):
                continue
            self.expect([job.folder])
            contexts.append(context := self._import(job, lambda: None, seed=0))
            results[job.path] = collected = self._describe(job, context)
            # A failure can leave a DAG open, and a file read once would not be seen read again.
            others = (key for key in collected.inputs if not key.startswith(Kind.VARIABLE))
            if context.parsed.rejections or not all(key.endswith(job.path) for key in others):
                break
        return results

    def _describe(self, job: Job, context: ProbeContext) -> Collected:
        if job.is_hidden:
            hidden = tuple(hidden_dags(context))
            return self._seal(DagFile(job.path, loading=Loading(hidden=hidden)))
        attempts, stopwatch = self._guards.attempts[:], self._stopwatch
        loading = probe_file(context, attempts, stopwatch.seconds, stopwatch.longest_sleep)
        dags = tuple(describe_dag(dag, context) for dag in context.dags)
        modules = dict.fromkeys(late_modules(context)) | _globals_of(context)
        for path in modules:
            self._recorder.note(Kind.CONTENT, path)
        if any(failure.cause is Cause.TIMEOUT for failure in loading.failures):
            self._recorder.note(Kind.UNKNOWABLE)  # a busy machine must not leave a lasting finding
        sources = tuple(path for path in context.files if path != job.path)
        collected = self._seal(DagFile(job.path, dags, not loading.failures, sources, loading))
        collected.modules = {self._recorder.in_project(p): names for p, names in modules.items()}
        if not loading.overwritten and needs_second_parse(context):
            collected.fingerprints = fingerprints(context)
        return collected

    def compare(
        self, first: Fingerprints, seed: int, job: Job, imported: Callable[[], None]
    ) -> Compared:
        """Import a file as another day's process might, and say how that differs."""
        variation = Variation(seed)
        context = self._import(job, imported, seed)
        found = list(differences(first, context, variation))
        files = context.files
        with self._recorder.paused():
            secrets = Secrets(files)
        found = secrets.redact(found)
        is_final = bool(found) or not variation.has_few_outcomes or self._stopwatch.seconds > 1
        return Compared(found, variation.read_clock, is_final, self._inputs(secrets))

    def _import(self, job: Job, imported: Callable[[], None], seed: int) -> ProbeContext:
        self._recorder.note(Kind.CONTENT, job.path)
        parser = self._parsers[job.folder]
        random.seed(seed)  # so that the check itself does not depend on luck
        with self._stopwatch:
            parsed = parser.load(job.path, force=job.is_hidden)
        parser.serialize()
        imported()
        return ProbeContext(
            job.path, job.folder, self._config, parsed, self._constructions, self._recorder
        )

    def _seal(self, file: DagFile) -> Collected:
        with self._recorder.paused():
            secrets = Secrets([file.path, *file.sources])
            file = replace(file, secrets=secrets.found)
            try:
                model = msgspec.json.encode(secrets.redact(file))
            except UnicodeEncodeError:
                model = msgspec.json.encode(secrets.redact(_without_surrogates(file)))
        return Collected(self._recorder.in_project(model.decode()).encode(), self._inputs(secrets))

    def _inputs(self, secrets: Secrets) -> Inputs:
        """Return what the file depends on, or that it is unknowable if a name holds a secret."""
        # Airflow looks on the disk for any command that ends in `.sh`, password and all.
        inputs = self._recorder.inputs
        if secrets.redact(inputs) == inputs:
            return inputs
        safe = {key: digest for key, digest in inputs.items() if secrets.redact(key) == key}
        return safe | {f"{Kind.UNKNOWABLE}:": ""}


def _without_surrogates(file: DagFile) -> DagFile:
    """Replace the halves of characters that a Python string can hold and UTF-8 cannot."""
    text = json.dumps(msgspec.to_builtins(file), ensure_ascii=False)
    return msgspec.json.decode(text.encode(errors="replace"), type=DagFile)


def _globals_of(context: ProbeContext) -> dict[str, list[str] | None]:
    found: dict[str, list[str] | None] = dict.fromkeys([context.path, *context.modules])
    for path in found:
        if (source := read_source(path)) and has_dynamic_names(source):
            for module in list(sys.modules.values()):
                if getattr(module, "__dict__", {}).get("__file__") == path:
                    found[path] = [str(name) for name in (*vars(module), *vars(builtins))]
    return {path: names for path, names in found.items() if ".zip/" not in path}
