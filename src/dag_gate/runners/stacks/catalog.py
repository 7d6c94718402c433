"""Find a DAG in a stack, as it is with a run's Variables and Connections."""

from collections.abc import Mapping
from pathlib import Path

from dag_gate._airflow.companion.mailbox import PARSE, PARSED, READ_IN_PARSE, VALUES, Mailbox
from dag_gate.runners.stacks.api import Api, Json, path
from dag_gate.runners.stacks.settings import bundle_name
from dag_gate.runners.stacks.stack import Stack
from dag_gate.unknown_dag import unknown_dag


class Catalog:
    """The DAGs that the stack's DAG processor has found."""

    def __init__(self, stack: Stack, api: Api, mailbox: Mailbox) -> None:
        self._stack = stack
        self._api = api
        self._mailbox = mailbox
        self._round = 0
        self._found: dict[str, Json] = {}

    def find(self, dag_id: str, values: Mapping[str, str]) -> Json:
        """Put these values in force, and return the DAG's details."""
        previous = self._mailbox.get(VALUES, {})
        changed = {name for name, _ in previous.items() ^ values.items()}
        self._mailbox.put(VALUES, values)
        if any(self._mailbox.get(READ_IN_PARSE + name) for name in changed):
            self._parse_again()
        if dag := self._look_up(dag_id):
            return dag
        self._parse_again()  # its file may have been written or mended since
        if dag := self._look_up(dag_id):
            return dag
        others = self.dag_ids() - {dag_id}
        raise unknown_dag(dag_id, self._stack.config.dags, others, self.import_errors())

    def dag_ids(self) -> set[str]:
        """Return the id of every DAG."""
        self._wait_for_parse()
        return {dag["dag_id"] for dag in self._api.collect("dags", "dags")}

    def import_errors(self) -> dict[Path, str]:
        """Return the traceback of each file that the stack cannot import."""
        self._wait_for_parse()
        bundles = {bundle_name(n): folder for n, folder in enumerate(self._stack.config.dags)}
        redact = self._stack.log_keeper.redact
        return {
            bundles[error["bundle_name"]] / error["filename"]: redact(error["stack_trace"])
            for error in self._api.collect("importErrors", "import_errors")
        }

    def _wait_for_parse(self) -> None:
        """Wait until every file has been parsed: a DAG may trigger or feed any other."""
        self._stack.wait(
            lambda: self._mailbox.get(PARSED) == self._round, lambda: "the DAG files to be parsed"
        )

    def _parse_again(self) -> None:
        self._round += 1
        self._found.clear()
        self._mailbox.put(PARSE, self._round)

    def _look_up(self, dag_id: str) -> Json | None:
        if dag_id not in self._found:
            self._wait_for_parse()
            dag = self._api.get(path("dags", dag_id, "details"))
            if dag and not dag["is_stale"] and not dag["has_import_errors"]:
                self._found[dag_id] = dag
        return self._found.get(dag_id)
