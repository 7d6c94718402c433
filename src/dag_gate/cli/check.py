"""`dag-gate check`"""

import argparse
import sys
import time
from dataclasses import replace

from dag_gate.cli.reporting import add_shared_arguments, report, run_check
from dag_gate.config import load_config_for
from dag_gate.gate.baseline import FILE_NAME
from dag_gate.gate.judging import Judgement
from dag_gate.gate.snapshots import Snapshots


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Describe the command's arguments."""
    add_shared_arguments(parser)
    parser.add_argument("--strict", action="store_true", help="fail on warnings too")
    for name, summary in ("select", "add opt-in rules"), ("ignore", "leave rules out"):
        parser.add_argument(
            f"--{name}",
            action="extend",
            type=_names,
            default=[],
            metavar="RULES",
            help=f"{summary}: names or patterns, separated by commas",
        )
    parser.add_argument("--snapshots", action="store_true", help="compare the snapshots too")
    changes = parser.add_mutually_exclusive_group()
    changes.add_argument(
        "--update-baseline", action="store_true", help=f"accept today's findings in {FILE_NAME}"
    )
    changes.add_argument(
        "--tidy", action="store_true", help="remove waivers and baseline entries that match nothing"
    )


def run(options: argparse.Namespace) -> int:
    """Check the DAG files and report what stands."""
    started = time.perf_counter()
    config = load_config_for(options.paths)
    config = replace(
        config, select=(*config.select, *options.select), ignore=(*config.ignore, *options.ignore)
    )
    coverage = run_check(config, options)
    if options.update_baseline:
        added, removed = Judgement(coverage).update_baseline()
        print(f"{FILE_NAME}: {added:,} added, {removed:,} removed.", file=sys.stderr)
    if options.tidy:
        waivers, entries = Judgement(coverage).tidy()
        print(
            f"Stale waivers removed: {waivers:,}. Stale baseline entries removed: {entries:,}.",
            file=sys.stderr,
        )
        if waivers:  # Lines have moved.
            coverage = run_check(config, options)
    differences = Snapshots(coverage).differences() if options.snapshots else ()
    verdict = Judgement(coverage).verdict(strict=options.strict, also=differences)
    return report(replace(verdict, seconds=time.perf_counter() - started), config, options)


def _names(text: str) -> list[str]:
    return text.replace(",", " ").split()
