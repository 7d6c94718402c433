"""Messages between the driver and the companion: JSON files in a folder that both see."""

import json
import os
from pathlib import Path
from typing import Any
from urllib.parse import quote

VARIABLE = "DAG_GATE_MAILBOX"

PRELOAD = "preload"
"""Modules to import before tasks are forked."""
VALUES = "values"
"""The current run's Variables and Connections, under the names of their environment variables."""
READ_IN_PARSE = "read-in-parse-"
"""Followed by such a name: some DAG file asked for that value while it was parsed."""
PARSE, PARSED = "parse", "parsed"
"""The number of the wanted, and of the last finished, round of parsing every DAG file."""
RELEASE, RELEASED = "release", "released"
"""An order to let asset events trigger a DAG, and the scheduler's answer."""


class Mailbox:
    """Named messages. A reader sees the old message or the new one, never a part."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder or Path(os.environ[VARIABLE])

    def put(self, name: str, message: Any) -> None:
        """Replace a message."""
        draft = self.folder / f"draft-{os.urandom(8).hex()}"
        draft.write_text(json.dumps(message))
        draft.replace(self._file(name))

    def get(self, name: str, default: Any = None) -> Any:
        """Return a message, which stays in the box."""
        try:
            return json.loads(self._file(name).read_text())
        except FileNotFoundError:
            return default

    def _file(self, name: str) -> Path:
        return self.folder / quote(name, safe="")
