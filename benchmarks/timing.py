"""Time commands side by side, and keep the environments of the peers."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
OUR_BIN = Path(sys.executable).parent


@dataclass(frozen=True)
class Sample:
    """One timed run. Memory is that of the largest process."""

    wall: float
    peak_mb: float = 0


@dataclass(frozen=True)
class Comparison:
    """The same work done by us and by a peer. `goal` is the least wanted peer-to-us ratio."""

    work: str
    peer: str
    ours: Sequence[Sample]
    theirs: Sequence[Sample]
    goal: float | None = None

    @property
    def ratios(self) -> list[float]:
        """How many times faster we were, round by round."""
        rounds = zip(self.ours, self.theirs, strict=True)
        return [theirs.wall / ours.wall for ours, theirs in rounds]

    @property
    def ratio(self) -> float:
        """The median of the rounds' ratios."""
        return statistics.median(self.ratios)


@dataclass(frozen=True)
class Command:
    """A process to time. `before` runs untimed ahead of each round."""

    arguments: Sequence[str | Path]
    cwd: Path
    env: Mapping[str, str] = field(default_factory=dict)
    before: Callable[[], object] | None = None
    exit_codes: tuple[int, ...] = (0,)

    def __call__(self) -> Sample:
        if self.before:
            self.before()
        env = {**os.environ, "AWS_EC2_METADATA_DISABLED": "true", **self.env}
        env.pop("PYTHONDONTWRITEBYTECODE", None)
        with tempfile.TemporaryFile() as output:
            started = time.perf_counter()
            process = subprocess.Popen(
                self.arguments, cwd=self.cwd, env=env, stdout=output, stderr=output
            )
            _, status, usage = os.wait4(process.pid, 0)
            wall = time.perf_counter() - started
            process.returncode = os.waitstatus_to_exitcode(status)
            if process.returncode not in self.exit_codes:
                output.seek(0)
                tail = output.read().decode(errors="replace")[-3000:]
                raise RuntimeError(f"{self.arguments} exited {process.returncode}:\n{tail}")
        peak_mb = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        return Sample(wall, peak_mb)


def side_by_side(
    contenders: Mapping[str, Callable[[], Sample]], rounds: int
) -> dict[str, list[Sample]]:
    """Run the contenders in turns, so that a busy moment costs them all alike."""
    samples: dict[str, list[Sample]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, contender in contenders.items():
            samples[name].append(contender())
    return samples


def peer_environment(name: str, *requirements: str) -> Path:
    """Install a peer into an environment of its own, at our pins, and return its bin folder."""
    folder = ROOT / ".nox" / "peers" / name
    uv = [sys.executable, "-m", "uv", "--quiet"]
    subprocess.run([*uv, "venv", "--allow-existing", "-p", sys.executable, folder], check=True)
    install = ["pip", "install", "--compile-bytecode", "-c", ROOT / "constraints.txt"]
    subprocess.run([*uv, *install, "-p", folder, *requirements], check=True)
    return folder / "bin"
