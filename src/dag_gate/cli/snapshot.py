"""`dag-gate snapshot`"""

import argparse
import sys
import time

from dag_gate.cli.reporting import add_shared_arguments, report, run_check
from dag_gate.config import load_config_for
from dag_gate.gate.judging import Judgement
from dag_gate.gate.snapshots import Snapshots
from dag_gate.model.verdicts import Verdict
from dag_gate.reports.escapes import printable
from dag_gate.reports.paths import repository_paths


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Describe the command's arguments."""
    add_shared_arguments(parser)
    parser.add_argument(
        "--update", action="store_true", help="write the snapshots, and delete those of no DAG"
    )


def run(options: argparse.Namespace) -> int:
    """Compare the snapshots, after writing them if asked to."""
    started = time.perf_counter()
    config = load_config_for(options.paths)
    coverage = run_check(config, options)
    snapshots = Snapshots(coverage)
    if options.update:
        rebase = repository_paths(config.root)
        for verb, paths in zip(("Wrote", "Deleted"), snapshots.update(), strict=True):
            sys.stderr.writelines(f"{verb} {printable(rebase(path))}\n" for path in paths)
    findings = (*Judgement(coverage).obstacles(), *snapshots.differences())
    verdict = Verdict(coverage.result.files, findings, seconds=time.perf_counter() - started)
    return report(verdict, config, options)
