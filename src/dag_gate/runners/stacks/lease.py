"""Who owns a stack, and the clean-up of stacks that nobody owns any more.

Each stack has a private folder, named like the stack, in the user's cache. Its owner holds a lock
on a file beside it. The kernel drops that lock however the owner ends, so a folder whose lock is
free is a leftover. Nothing without such a folder is ever touched.
"""

import json
import os
import secrets
import shutil
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from dag_gate.runners.stacks.engine import EngineError, docker
from dag_gate.runners.stacks.interrupts import treat_termination_as_interrupt, uninterrupted
from dag_gate.runners.stacks.removal import kill_processes, remove_docker_objects


def user_cache() -> Path:
    """Return the folder for what all of this user's projects share."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").resolve() / "dag-gate"


class Kept(NamedTuple):
    """A stack that was started for people, and what they were told about it."""

    project: str
    port: int
    description: str


class Lease:
    """A name for containers and processes, and a folder for their files."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.name = folder.name
        self.lock = FileLock(folder.with_suffix(".lock"), blocking=False, thread_local=False)

    def use_docker(self) -> None:
        """Note, before anything is created there, which engine has to be cleaned."""
        (self.folder / "engine").write_text(_engine())

    def keep(self, kept: Kept) -> None:
        """Let the stack outlive its owner, until someone removes it."""
        (self.folder / "kept").write_text(json.dumps(kept))

    @property
    def kept(self) -> Kept | None:
        """Why the stack stays, if it does."""
        note = self._note("kept")
        return Kept(*json.loads(note)) if note else None

    def remove(self) -> None:
        """Remove all that the stack consists of. The folder goes last: it is the only record."""
        with uninterrupted():
            kill_processes(self.name)
            if engine := self._note("engine"):
                if engine != _engine():
                    raise EngineError(f"{self.name} runs on another Docker engine: {engine}.")
                remove_docker_objects(self.name)
            shutil.rmtree(self.folder, ignore_errors=True)
            Path(self.lock.lock_file).unlink(missing_ok=True)

    def _note(self, name: str) -> str:
        try:
            return (self.folder / name).read_text()
        except FileNotFoundError:
            return ""


def _engine() -> str:
    return docker("context", "inspect", "--format", "{{.Endpoints.docker.Host}}")


def leases() -> Iterator[Lease]:
    """Yield every stack of this user, alive or not."""
    folders = sorted((user_cache() / "stacks").glob("dag-gate-*"))
    return (Lease(folder) for folder in folders if folder.is_dir())


def reap() -> None:
    """Remove the stacks whose owners are gone."""
    for lease in leases():
        # One that is in use is locked; one whose engine is out of reach waits for a later run.
        with suppress(Timeout, EngineError), lease.lock:
            if not lease.kept:
                lease.remove()


@contextmanager
def new_lease() -> Generator[Lease]:
    """Own a new stack. Whatever it comes to hold is removed on leaving, unless it is kept."""
    treat_termination_as_interrupt()
    reap()
    lease = Lease(user_cache() / "stacks" / f"dag-gate-{secrets.token_hex(5)}")
    lease.folder.parent.mkdir(parents=True, exist_ok=True)
    owner = os.getpid()
    with lease.lock:
        try:
            lease.folder.mkdir(mode=0o700)
            yield lease
        finally:
            if os.getpid() == owner and not lease.kept:
                lease.remove()
