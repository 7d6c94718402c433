"""The quick layers through nox in a fresh clone: the first time, and again after one edit."""

import subprocess
from collections.abc import Iterator
from pathlib import Path

from benchmarks.timing import OUR_BIN, ROOT, Command, Comparison, Sample, side_by_side

BUDGET = Sample(wall=15)


def comparisons(scratch: Path, quick: bool) -> Iterator[Comparison]:
    subprocess.run(["git", "clone", "--quiet", ROOT, scratch], check=True)
    nox = [OUR_BIN / "nox", "--sessions", "integrity", "types", "unit", "lint"]

    def edit_the_dag() -> None:
        with (scratch / "dags" / "sales_etl.py").open("a") as dag:
            dag.write("# An edit.\n")

    first = Command(nox, scratch)()
    rounds = 1 if quick else 3
    ways = {"nox": nox, "nox -j2": [*nox, "-j2"]}
    commands = {name: Command(way, scratch, before=edit_the_dag) for name, way in ways.items()}
    for name, again in side_by_side(commands, rounds).items():
        work = f"the quick layers after one edit, `{name}`"
        yield Comparison(work, "the first time, with the install", again, [first] * rounds)
        yield Comparison(work, f"a budget of {BUDGET.wall} s", again, [BUDGET] * rounds, goal=1)
