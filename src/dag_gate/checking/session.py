"""One check of whole DAG folders, in a fork of the process that imported Airflow."""

from collections.abc import Callable

import msgspec

from dag_gate._airflow.lookups import connect_empty_server
from dag_gate.checking.records import Entry, Record, read_record
from dag_gate.checking.scope import shown_path
from dag_gate.collect.collection import Collection
from dag_gate.collect.inputs import Freshness
from dag_gate.collect.probes import templates
from dag_gate.collect.watching.variation import import_time_machine
from dag_gate.config import Config
from dag_gate.model.checks import CheckedFile
from dag_gate.model.dags import DagFile


def run_session(
    config: Config,
    key: str,
    environment: dict[str, str],
    report: Callable[[tuple[int, int]], None],
) -> bytes:
    """Return the encoded record, importing only the files whose stored entry is stale."""
    collection = Collection(config, environment)
    previous = read_record(config, key) if key else None
    freshness = Freshness(environment)
    if previous and not freshness.holds(previous.common_inputs):
        previous = None
    stored = {
        e.path: e for e in (previous.entries if previous else ()) if freshness.holds(e.inputs)
    }
    entries = {job.path: stored[job.path] for job in collection.jobs if job.path in stored}
    stale = [job for job in collection.jobs if job.path not in entries]
    collected = collection.collect(stale)

    # Decoded, imported and loaded here, while other processes are busy with the files.
    decoder = msgspec.json.Decoder(DagFile)
    files = {path: decoder.decode(entry.model) for path, entry in entries.items()}
    from dag_gate.checking.judging import Judge

    with collection.recording() as rule_inputs:
        judge = Judge(config, collection.excerpt)
    for done, (file, inputs) in enumerate(collected, 1):
        files[file.path] = file
        with collection.recording() as read_by_rules:
            findings = judge.judge_file(file)
        model = msgspec.Raw(msgspec.json.encode(file))
        summary = _summary(file, config)
        entries[file.path] = Entry(file.path, read_by_rules | inputs, summary, findings, model)
        report((done, len(stale)))
    with collection.recording() as read_by_rules:
        project_findings = judge.judge_project([files[path] for path in sorted(files)])
    return msgspec.json.encode(
        Record(
            inputs=read_by_rules | collection.inputs,
            common_inputs=rule_inputs
            | collection.common_inputs
            | (previous.common_inputs if previous else {}),
            entries=[entries[path] for path in sorted(entries)],
            project_findings=project_findings,
            rules=judge.rules,
            project_rules=judge.project_rules,
            rules_off=judge.rules_off,
        )
    )


def preload_session() -> None:
    """Import ahead what every session would import for itself."""
    from dag_gate.rules.catalog import built_in_rules

    built_in_rules()
    connect_empty_server()
    import_time_machine()
    templates.warm_up()


def _summary(file: DagFile, config: Config) -> CheckedFile:
    return CheckedFile(
        path=shown_path(file.path, config.root),
        dag_ids=tuple(dag.dag_id for dag in file.dags),
        tasks=sum(len(dag.tasks) for dag in file.dags),
        loaded=file.loaded,
        sources=tuple(shown_path(source, config.root) for source in file.sources),
    )
