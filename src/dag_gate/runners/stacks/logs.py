"""Keep a stack's logs after it is gone, without its secrets."""

import json
import re
import shutil
import sys
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, cast
from urllib.parse import parse_qsl, unquote, urlsplit

from dag_gate._airflow.environment import project_environment
from dag_gate.config import Config
from dag_gate.secrets import Secrets

_STACKS_KEPT = 20
_LINES_SHOWN = 25
_SHORTEST_SECRET = 4
_SECRET_NAME = re.compile(r"passw|passphrase|secret|token|(api|access|private)_?key", re.IGNORECASE)


def last_lines(log: str) -> str:
    """Return the end of a log, indented."""
    lines = log.strip().splitlines()[-_LINES_SHOWN:] or ["(it wrote nothing)"]
    return "\n".join(f"    {line[:500]}" for line in lines)


class LogKeeper:
    """Knows the secrets that one stack was given."""

    def __init__(self, config: Config, name: str, keys: Iterable[str]) -> None:
        self.folder = config.state_folder / "logs" / f"{time.strftime('%Y%m%d-%H%M%S')}-{name}"
        self._dags = config.dags
        self._secrets = set(keys)
        self.learn(project_environment(config))

    def learn(self, environment: Mapping[str, str]) -> None:
        """Take note of the secrets among some environment variables."""
        found = _secrets_in("", environment)
        self._secrets.update(secret for secret in found if len(secret) >= _SHORTEST_SECRET)

    def redact(self, text: str) -> str:
        """Mask the known secrets, those written in the DAG files named, and what looks like one."""
        for secret in sorted(self._secrets, key=len, reverse=True):
            for spelling in (secret, json.dumps(secret)[1:-1]):
                # A password that is a plain word must not mangle the names that contain it.
                word = rf"(?<![\w./-]){spelling}(?![\w/-]|\.\w)"
                text = re.sub(word if spelling.isalpha() else re.escape(spelling), "***", text)
        folders = "|".join(re.escape(str(folder)) for folder in self._dags)
        return Secrets(set(re.findall(rf"(?:{folders})/[^\s\"':]+\.py", text))).redact(text)

    def save(self, services: Mapping[str, str], files: Path) -> None:
        """Write the services' logs and those in a folder, and drop the logs of old stacks."""
        logs = {f"{name}.log": text for name, text in services.items()}
        for file in filter(Path.is_file, files.rglob("*.log")):
            # Run ids hold colons, which CI services refuse in the names of artifacts.
            logs[str(file.relative_to(files)).replace(":", "-")] = file.read_text(errors="replace")
        try:
            for name, text in logs.items():
                (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
                (self.folder / name).write_text(self.redact(text))
            if logs:
                (self.folder.parent / ".gitignore").write_text("*\n")
        except OSError as error:  # it must not hide the outcome of the run
            print(f"dag-gate: the stack's logs were not saved: {error}", file=sys.stderr)
        for old in sorted(self.folder.parent.glob("*-dag-gate-*"))[:-_STACKS_KEPT]:
            shutil.rmtree(old, ignore_errors=True)


def _secrets_in(name: str, value: object) -> Iterator[str]:
    """Yield what has a secret's name, also inside JSON and URLs."""
    if isinstance(value, Mapping):
        for key, item in cast("Mapping[str, Any]", value).items():
            yield from _secrets_in(key, item)
    elif isinstance(value, str):
        if _SECRET_NAME.search(name.rpartition("__")[2]):  # a setting's key, not its section
            yield value
        with suppress(ValueError):
            if value.startswith("{"):
                yield from _secrets_in(name, json.loads(value))
            elif (url := urlsplit(value)).scheme:
                yield from (url.password or "", unquote(url.password or ""))
                yield from _secrets_in(name, dict(parse_qsl(url.query)))
