"""The quick layers through nox in a fresh clone: the first time, and again after one edit."""

import subprocess
from collections.abc import Iterator
from pathlib import Path

from benchmarks.timing import OUR_BIN, ROOT, Command, Comparison, Sample

BUDGET = Sample(wall=15)


def comparisons(scratch: Path, quick: bool) -> Iterator[Comparison]:
    subprocess.run(["git", "clone", "--quiet", ROOT, scratch], check=True)
    nox = [OUR_BIN / "nox", "--sessions", "lint", "types", "unit", "integrity"]

    def edit_the_dag() -> None:
        with (scratch / "dags" / "sales_etl.py").open("a") as dag:
            dag.write("# An edit.\n")

    first = Command(nox, scratch)()
    again = [Command(nox, scratch, before=edit_the_dag)() for _ in range(1 if quick else 3)]
    work = "lint, types, unit and integrity after one edit"
    yield Comparison(work, "the first time, with the install", again, [first] * len(again))
    yield Comparison(work, f"a budget of {BUDGET.wall} s", again, [BUDGET] * len(again), goal=1)
