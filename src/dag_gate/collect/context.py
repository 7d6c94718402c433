"""What a probe may ask about the file that was just imported."""

from types import CodeType
from typing import Any

from dag_gate._airflow.construction import Constructions
from dag_gate._airflow.parsing import Parsed
from dag_gate.collect.origins import Origin
from dag_gate.collect.sources import Source, read_source
from dag_gate.collect.user_code import Stack, is_user_code
from dag_gate.collect.watching.recording import Recorder
from dag_gate.config import Config


class ProbeContext:
    """One DAG file, in the process that imported it.

    Whatever a probe opens, lists, tests for existence or reads from the environment becomes
    part of the file's cache key by itself.
    """

    def __init__(
        self,
        path: str,
        folder: str,
        config: Config,
        parsed: Parsed,
        constructions: Constructions[Stack],
        recorder: Recorder,
    ) -> None:
        self.path = path
        self.folder = folder
        self.config = config
        self.dags = parsed.dags
        self.constructions = constructions
        self.memo: dict[Any, Any] = {}
        self.parsed = parsed
        self._recorder = recorder
        self._origins: dict[int, Origin] = {}

    @property
    def modules(self) -> list[str]:
        """The user's Python files that the import executed."""
        return list(self._recorder.modules)

    @property
    def module_code(self) -> list[CodeType]:
        """Their code."""
        return list(self._recorder.modules.values())

    @property
    def files(self) -> list[str]:
        """All the user's files that have been read so far: modules, templates and data."""
        return self._recorder.files_read(str(self.config.root))

    def is_user_code(self, path: str) -> bool:
        """Tell whether a file is the user's own and not an installed one."""
        return is_user_code(path)

    def source(self, path: str) -> Source | None:
        """Return a text file, unless it cannot be read."""
        return read_source(path)

    def serialized(self, dag: Any) -> dict[str, Any]:
        """Return a registered DAG as Airflow stores it, with the DAG's fields under "dag"."""
        return self.parsed.serialized[dag.dag_id]

    def origin(self, subject: Any) -> Origin:
        """Return where and how an operator, a task group or a DAG was constructed."""
        if id(subject) not in self._origins:
            outer = [self.origin(owner) for owner in self.constructions.owners(subject)]
            self._origins[id(subject)] = Origin(self.constructions.of(subject), self.path, outer)
        return self._origins[id(subject)]
