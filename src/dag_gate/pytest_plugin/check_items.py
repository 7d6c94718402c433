"""One pytest item per DAG file, from one check however many xdist workers there are."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

import msgspec
import pytest

from dag_gate.checking import check
from dag_gate.config import Config
from dag_gate.errors import DagGateError
from dag_gate.gate.coverage import Coverage
from dag_gate.gate.judging import Judgement
from dag_gate.gate.snapshots import Snapshots
from dag_gate.model.findings import Finding
from dag_gate.model.verdicts import Verdict
from dag_gate.pytest_plugin.checks import WARNING_PROPERTY, CheckRequest, dag_checks
from dag_gate.pytest_plugin.projects import config_for
from dag_gate.reports.escapes import printable
from dag_gate.reports.paths import relative_to_repository
from dag_gate.reports.text import describe


class DagFileItem(pytest.Item):
    """Passes if nothing that fails the gate was found in one file."""

    def __init__(self, *, findings: list[Finding], verdict: Verdict, **node: Any) -> None:
        super().__init__(**node)  # pyright: ignore[reportUnknownMemberType]
        self._findings = findings
        self._fails = any(map(verdict.fails_on, findings))

    def runtest(self) -> None:
        details = "\n\n".join(map(describe, self._findings))
        if self._fails:
            pytest.fail(details, pytrace=False)
        if details:
            self.user_properties.append((WARNING_PROPERTY, details))

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name


class ProjectChecks(pytest.Collector):
    """The items of `pytest --dag-gate`, which belong to no test module."""

    @classmethod
    def for_session(cls, session: pytest.Session) -> Self:
        """Return the collector for the project at pytest's root."""
        return cls.from_parent(session, name="dag-gate", nodeid="dag-gate")  # pyright: ignore[reportUnknownMemberType]

    def collect(self) -> list[pytest.Item]:
        return collect_items(self, "check", dag_checks())


def collect_items(parent: pytest.Collector, name: str, request: CheckRequest) -> list[pytest.Item]:
    """Run the check, and return an item per DAG file and per other file with a finding."""
    try:
        config = config_for(parent)
        verdict = _once_per_run(parent, name, lambda: _judge(config, request))
    except DagGateError as error:
        raise parent.CollectError(f"dag-gate: {error}") from error
    return [
        DagFileItem.from_parent(  # pyright: ignore[reportUnknownMemberType]
            parent, name=f"{name}[{printable(path)}]", findings=findings, verdict=verdict
        )
        for path, findings in verdict.by_file().items()
    ]


def _judge(config: Config, request: CheckRequest) -> Verdict:
    paths = [config.root / path for path in request.paths]
    coverage = Coverage(config, paths, check(config, paths))
    compare = config.snapshots.is_dir() if request.snapshots is None else request.snapshots
    differences = Snapshots(coverage).differences() if compare else ()
    verdict = Judgement(coverage).verdict(strict=request.strict, also=differences)
    return relative_to_repository(verdict, config.root)


def _once_per_run(parent: pytest.Collector, name: str, judge: Callable[[], Verdict]) -> Verdict:
    """Let the first xdist worker do the work, and the others read its verdict."""
    worker: dict[str, str] | None = getattr(parent.config, "workerinput", None)
    if not (worker and (own_folder := parent.config.getoption("basetemp"))):
        return judge()
    from filelock import FileLock  # slow to import, and only needed here

    key = hashlib.sha256(ascii((worker["testrunuid"], parent.nodeid, name)).encode()).hexdigest()
    shared = Path(own_folder).with_name(f"dag-gate-{key}.json")
    with FileLock(shared.with_suffix(".lock")):
        if not shared.exists():
            shared.write_bytes(msgspec.json.encode(judge()))
        return msgspec.json.decode(shared.read_bytes(), type=Verdict)
