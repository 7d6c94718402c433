"""What a lane does with its share of the files: prepare once, then fork for each batch or file."""

import gc
import math
import os
import re
import signal
import sys
import traceback
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

import msgspec

from dag_gate._airflow.parsing import import_timeout, load_plugins, load_policies
from dag_gate.collect.discovery import Job
from dag_gate.collect.forking.children import Child, Death, Supervisor
from dag_gate.collect.forking.huge_pages import use_huge_pages
from dag_gate.collect.forking.lanes import usable_cores
from dag_gate.collect.importing import Collected, Compared, Importer
from dag_gate.collect.inputs import Kind, current_digest
from dag_gate.collect.preloading import preload
from dag_gate.collect.probes.loading.differences import Fingerprints
from dag_gate.collect.rehearsal import rehearse
from dag_gate.collect.user_code import is_user_code
from dag_gate.collect.watching.recording import Recorder
from dag_gate.collect.watching.variation import import_time_machine
from dag_gate.config import Config
from dag_gate.errors import InternalError, UsageError
from dag_gate.model.dags import DagFile
from dag_gate.model.findings import Location
from dag_gate.model.loading import Failure, Loading

Reply = TypeVar("Reply")

_WARM_UP_SECONDS = 120
_FORKS_WORTH_HUGE_PAGES = 60
_GRACE_SECONDS = 3
"""Past Airflow's own timeout, which gives the better report but which a file can ignore."""
_DRAWS = 7
"""How many further parses a file that draws lots, or asks for the weekday, gets to differ."""


class Worker:
    """Calling it with jobs collects those files. A cold one runs no foreign code itself."""

    def __init__(
        self, config: Config, recorder: Recorder, batches: Sequence[Sequence[Job]], warm: bool
    ) -> None:
        jobs, forks = [job for batch in batches for job in batch], len(batches)
        self._recorder, self._is_warm = recorder, warm
        recorder.inputs = {}
        self._supervisor = Supervisor(config.parse_memory_mb)
        self._importer = Importer(config, recorder)
        for stream in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
        if warm:
            signal.alarm(_WARM_UP_SECONDS)
            if len(jobs) > 2 * usable_cores():
                with recorder.paused():
                    preload(jobs)
                    rehearse(self._importer)
                recorder.modules.clear()
            _load_project_extensions()
            signal.alarm(0)
        self._common_inputs, recorder.inputs = recorder.inputs, {}
        self._may_share = warm and not recorder.modules  # a policy or plugin could keep state
        recorder.modules.clear()
        self._importer.expect({job.folder for job in jobs})
        gc.freeze()
        if forks > _FORKS_WORTH_HUGE_PAGES * usable_cores():
            use_huge_pages()

    def __call__(self, jobs: Sequence[Job]) -> list[Collected]:
        shared = self._share(jobs) if len(jobs) > 1 and self._may_share else {}
        return [self._finish(job, shared.get(job.path)) for job in jobs]

    def _share(self, jobs: Sequence[Job]) -> dict[str, Collected]:
        def work(_first: Job, _imported: Callable[[], None]) -> dict[str, Collected]:
            return self._importer.collect_inert(jobs)

        done = self._in_child(jobs[0], work, dict[str, Collected])
        return {} if isinstance(done, Death) else done

    def _finish(self, job: Job, done: Collected | None) -> Collected:
        collected = done or self._in_child(job, self._importer.collect, Collected)
        if isinstance(collected, Death):
            collected = _after_death(job, collected)
        collected.common_inputs, self._common_inputs = self._common_inputs, {}
        if first := collected.fingerprints:
            self._parse_again(job, first, collected)
        return collected

    def _parse_again(self, job: Job, first: Fingerprints, collected: Collected) -> None:
        for seed in range(1, _DRAWS + 1):
            import_time_machine()
            compared = self._in_child(job, partial(self._importer.compare, first, seed), Compared)
            if isinstance(compared, Death):
                break
            collected.differences = compared.differences
            collected.inputs = compared.inputs | collected.inputs
            if compared.read_clock:
                collected.inputs[f"{Kind.DAY}:"] = current_digest(Kind.DAY, {})
            if compared.is_final:
                break

    def _in_child(
        self, job: Job, work: Callable[[Job, Callable[[], None]], Reply], kind: type[Reply]
    ) -> Reply | Death:
        def live(child: Child) -> bytes:
            gc.set_threshold(100_000)
            gc.enable()
            self._recorder.on_user_code = child.report_crashes
            if not self._is_warm:
                _load_project_extensions()
            return msgspec.msgpack.encode(work(job, child.end_user_code))

        seconds = import_timeout(job.path)
        try:
            reply = self._supervisor.run(
                live, seconds + _GRACE_SECONDS if seconds > 0 else math.inf
            )
        except InternalError as error:
            raise InternalError(f"dag-gate could not describe {job.path}.\n{error}") from None
        return reply if isinstance(reply, Death) else msgspec.msgpack.decode(reply, type=kind)


def _load_project_extensions() -> None:
    try:
        load_policies()
    except Exception as error:
        frames = [f for f in traceback.extract_tb(error.__traceback__) if is_user_code(f.filename)]
        where = f"{frames[-1].filename}:{frames[-1].lineno}" if frames else "airflow_local_settings"
        reason = f"{type(error).__name__}: {error}"
        raise UsageError(f"{where}: Airflow would not start, because of {reason}") from error
    before = set(sys.modules)
    load_plugins()
    # plugins/ often holds plain helpers too, and a DAG file's import of one must be observed.
    for name in [name for name in sys.modules.keys() - before if _is_users(sys.modules[name])]:
        del sys.modules[name]


def _is_users(module: object) -> bool:
    attributes = getattr(module, "__dict__", {})
    return any(
        map(is_user_code, (attributes.get("__file__") or "", *attributes.get("__path__", ())))
    )


def _after_death(job: Job, death: Death) -> Collected:
    frames = re.findall(r'File "(.+)", line (\d+)', death.stack)
    locations = (Location(path, int(line)) for path, line in frames if is_user_code(path))
    failure = Failure(death.cause, next(locations, Location(job.path, 1)), death.detail)
    loading = Loading(failures=() if job.is_hidden else (failure,))
    file = DagFile(job.path, loaded=job.is_hidden, loading=loading)
    return Collected(msgspec.json.encode(file), {f"{Kind.UNKNOWABLE}:": ""})
