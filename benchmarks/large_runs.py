"""In-process runs of large DAGs, beside the peers and beside our own smaller runs."""

from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.in_process import BOX, FRESH, prepare
from benchmarks.timing import Comparison, Sample, side_by_side


def comparisons(scratch: Path, quick: bool) -> Iterator[Comparison]:
    contenders = prepare(scratch)
    rounds, shrink = (1, 5) if quick else (3, 1)
    start_up = median(contenders("chain", 1, 1)["ours"]().wall for _ in range(rounds))
    for shape, size, what in (("chain", 500, "tasks in a chain"), ("mapped", 1000, "mapped tasks")):
        size //= shrink
        sizes = {str(n): contenders(shape, n, 1)["ours"] for n in (size // 10, size)}
        tenths, wholes = side_by_side(sizes, rounds).values()
        linear = [Sample(start_up + 10 * (tenth.wall - start_up)) for tenth in tenths]
        yield Comparison(f"{size:,} {what}", f"linear growth from our {size // 10}", wholes, linear)

    commands = contenders("chain", 500 // shrink, 1)
    samples = side_by_side({name: commands[name] for name in ("ours", FRESH, BOX)}, rounds=1)
    for peer in (FRESH, BOX):
        work = f"{500 // shrink} tasks in a chain"
        yield Comparison(work, peer, samples["ours"], samples[peer], goal=5)
