"""`dag-gate doctor`: check that this machine and project can run every layer."""

import argparse

from dag_gate.onboarding.doctor import Verdict, examine


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The command has no arguments."""


def run(options: argparse.Namespace) -> int:
    """Print a line for each check, and the fix for each that did not pass."""
    failed = False
    for result in examine():
        print(f"{result.verdict:<9}{result.subject + ':':<15}{result.finding}", flush=True)
        if result.fix:
            print(f"{'':<9}Fix: {result.fix}")
        failed |= result.verdict is Verdict.FAILED
    return int(failed)
