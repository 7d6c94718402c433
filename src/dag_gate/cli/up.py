"""`dag-gate up`: start a real Airflow to look at, and leave it running."""

import argparse
import sys

from dag_gate.config import load_config
from dag_gate.runners import IN_PROCESS, RUNNERS
from dag_gate.runners.compose import engine_problem
from dag_gate.runners.stacks import kept


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument(
        "--on",
        choices=[name for name in RUNNERS if name != IN_PROCESS],
        help="the runner (default: compose, or standalone without Docker)",
    )
    parser.add_argument(
        "--port", type=int, default=kept.USUAL_PORT, help="the UI's port (default: %(default)s)"
    )


def run(options: argparse.Namespace) -> int:
    """Start the stack, and print its address and login."""
    config = load_config()
    problem = None if options.on else engine_problem()
    if problem:
        print(f"dag-gate: using standalone in place of Compose. {problem}", file=sys.stderr)
    print(kept.start(config, options.on or ("standalone" if problem else "compose"), options.port))
    return 0
