"""What a check could have found. Silence anywhere else does not make a waiver stale."""

import os
import shlex
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from dag_gate.config import Config, absolute
from dag_gate.model.checks import CheckResult

# These depend on the machine's speed or on chance, so one quiet run proves nothing.
_COME_AND_GO = {"parse-slow", "parse-nondeterministic"}


class Coverage:
    """The reach of one check."""

    def __init__(self, config: Config, paths: Sequence[Path], result: CheckResult) -> None:
        self.config = config
        self.result = result
        self.all_files = result.files + result.others
        self._paths = paths

    def command(self, subcommand: str, flag: str) -> str:
        """Return a command line that, typed in the current folder, covers the same paths."""
        root = self.config.root
        paths = self._paths or ([] if Path.cwd().is_relative_to(root) else [root])
        return shlex.join(["dag-gate", subcommand, *map(os.path.relpath, paths), flag])

    def includes(self, path: str) -> bool:
        """Tell whether the check was asked about this DAG file, even if it is gone."""
        file = self.config.root / path
        if not (self._paths or file.exists()):
            return True
        return all(
            any(map(file.is_relative_to, folders)) for folders in (self.asked, self._searched)
        )

    def rules_out(self, rule: str, path: str) -> bool:
        """Tell whether a finding of this rule in this file would have been reported."""
        if not self._dag_files or rule in self.result.rules_off or path in self._unseen:
            return False
        # A file that did not load may use any helper or template, and may define any DAG.
        reaches_further = rule in self.result.project_rules or path not in self._dag_files
        is_unsure = rule in _COME_AND_GO or (self.broken and reaches_further)
        return not (is_unsure and (self.config.root / path).exists())

    @cached_property
    def broken(self) -> list[str]:
        """The DAG files that did not load, asked about or not."""
        return [file.path for file in self.all_files if not file.loaded]

    @cached_property
    def asked(self) -> Sequence[Path]:
        """The files and folders that the check was asked about."""
        return list(map(absolute, self._paths)) or self.config.dags

    @cached_property
    def _searched(self) -> Sequence[Path]:
        return self.config.for_paths(self._paths).dags

    @cached_property
    def _dag_files(self) -> set[str]:
        return {file.path for file in self.all_files if file.dag_ids}

    @cached_property
    def _unseen(self) -> set[str]:
        files = [*self.result.others, *(file for file in self.result.files if not file.loaded)]
        return {path for file in files for path in (file.path, *file.sources)}
