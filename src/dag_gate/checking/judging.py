"""Running rules over models."""

import traceback
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from dag_gate.checking.scope import shown_path
from dag_gate.config import Config
from dag_gate.errors import DagGateError, InternalError
from dag_gate.model.dags import Dag, DagFile, Project
from dag_gate.model.findings import Finding, Problem
from dag_gate.rules.catalog import load_rules, select_rules
from dag_gate.rules.registry import Rule


class Judge:
    """The rules that a project has turned on."""

    def __init__(self, config: Config, excerpt: Callable[[str, int], str]) -> None:
        known = load_rules(config)
        selected = select_rules(known, config)
        self._root, self._excerpt = config.root, excerpt
        self._by_subject: dict[type, list[Rule]] = {Dag: [], DagFile: [], Project: []}
        for rule in selected:
            self._by_subject[rule.subject].append(rule)
        self.rules = tuple(rule.name for rule in selected)
        self.project_rules = tuple(rule.name for rule in self._by_subject[Project])
        self.rules_off = tuple(name for name in known if name not in self.rules)

    def judge_file(self, file: DagFile) -> list[Finding]:
        """Return what the rules over one file or one DAG find."""
        return [
            self._finding(rule, problem, problem.dag_id or dag_id, file.path)
            for subject, dag_id in ((file, None), *((dag, dag.dag_id) for dag in file.dags))
            for rule, problem in self._problems(subject, file.path)
        ]

    def judge_project(self, files: Sequence[DagFile]) -> list[Finding]:
        """Return what the rules over all files together find."""
        by_path = {source: file.path for file in files for source in file.sources}
        by_id = {dag.dag_id: file.path for file in files for dag in file.dags}
        dag_files = {file.path for file in files}

        def dag_file(problem: Problem) -> str:
            path = problem.location.path
            if path in dag_files:
                return path
            return by_id.get(problem.dag_id or "") or by_path.get(path, path)

        return [
            self._finding(rule, problem, problem.dag_id, dag_file(problem))
            for rule, problem in self._problems(Project(tuple(files)), "the project")
        ]

    def _problems(self, subject: Any, name: str) -> Iterator[tuple[Rule, Problem]]:
        for rule in self._by_subject[type(subject)]:
            try:
                for problem in rule.check(subject):
                    if not isinstance(problem, Problem):  # pyright: ignore[reportUnnecessaryIsInstance]
                        raise TypeError(f"A rule must yield Problem objects, not {problem!r}.")
                    yield rule, problem
            except DagGateError:
                raise
            except (Exception, SystemExit) as error:
                trace = traceback.format_exc()
                raise InternalError(f"The rule {rule.name} crashed on {name}.\n{trace}") from error

    def _finding(self, rule: Rule, problem: Problem, dag_id: str | None, dag_file: str) -> Finding:
        path, line = problem.location.path, problem.location.line
        return Finding(
            rule=rule.name,
            severity=rule.severity,
            path=shown_path(path, self._root),
            line=line,
            dag_id=dag_id,
            task_id=problem.task_id,
            message=problem.message,
            fix=problem.fix,
            excerpt=self._excerpt(path, line),
            dag_file=shown_path(dag_file, self._root),
            related_files=tuple(shown_path(other, self._root) for other in problem.related_files),
        )
