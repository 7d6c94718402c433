"""Run the comparisons and print a Markdown table of ratios."""

import argparse
import compileall
import importlib
import os
import platform
import statistics
import tempfile
from collections.abc import Sequence
from pathlib import Path

from benchmarks.timing import ROOT, Comparison, Sample

TOPICS = ("check", "gate", "in_process", "large_runs", "end_to_end", "sales", "whole_gate")
HEADER = (
    "| Work | Beside | Ours, s | Theirs, s | Ratio (range) | Goal | Our peak, MB |\n"
    "|---|---|--:|--:|--:|---|--:|"
)


def seconds(samples: Sequence[Sample]) -> str:
    return f"{statistics.median(sample.wall for sample in samples):.2f}"


def row(comparison: Comparison) -> str:
    ratios, goal = comparison.ratios, comparison.goal
    peak_mb = max(sample.peak_mb for sample in comparison.ours)
    cells = (
        comparison.work,
        comparison.peer,
        seconds(comparison.ours),
        seconds(comparison.theirs),
        f"{comparison.ratio:.2f}x ({min(ratios):.2f} to {max(ratios):.2f})",
        f"{goal:.3g}x {'met' if comparison.ratio >= goal else '**missed**'}" if goal else "",
        f"{peak_mb:.0f}" if peak_mb else "",
    )
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(prog="nox -s bench --", description=__doc__)
    parser.add_argument("topics", nargs="*", metavar="TOPIC", help=", ".join(TOPICS))
    parser.add_argument("--quick", action="store_true", help="small inputs and few rounds")
    options = parser.parse_args()
    if unknown := set(options.topics) - set(TOPICS):
        parser.error(f"no topic {', '.join(unknown)}; choose from {', '.join(TOPICS)}")

    for tree in ("src", "dags"):
        compileall.compile_dir(ROOT / tree, quiet=1)
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    for topic in options.topics or TOPICS:
        print(f"\n### {topic}\n\n{HEADER}", flush=True)
        comparisons = importlib.import_module(f"benchmarks.{topic}").comparisons
        with tempfile.TemporaryDirectory(prefix="dag-gate-bench-") as scratch:
            for comparison in comparisons(Path(scratch), options.quick):
                print(row(comparison), flush=True)


if __name__ == "__main__":
    main()
