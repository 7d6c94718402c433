"""`dag-gate rules`"""

import argparse
import sys
from pathlib import Path

from dag_gate.config import load_config
from dag_gate.errors import UsageError
from dag_gate.gate.manuals import load_manuals
from dag_gate.reports.manuals import listing, page, reference
from dag_gate.reports.terminal import wants_colour
from dag_gate.spelling import did_you_mean
from dag_gate.stored import replace_file


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Describe the command's arguments."""
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("name", nargs="?", metavar="NAME", help="the rule to explain")
    choice.add_argument(
        "--markdown",
        type=Path,
        metavar="FOLDER",
        help="write the reference here, as rules.md and rules/",
    )


def run(options: argparse.Namespace) -> int:
    """List the rules, the project's own included, or explain one."""
    manuals = load_manuals(load_config())
    if options.markdown:
        for name, text in reference(manuals.values()).items():
            replace_file(options.markdown / name, text.encode())
            print(f"Wrote {options.markdown / name}")
    elif options.name is None:
        print(listing(manuals.values(), wants_colour(sys.stdout)))
    elif options.name in manuals:
        print(page(manuals[options.name], wants_colour(sys.stdout)))
    else:
        hint = did_you_mean(options.name, manuals, otherwise="`dag-gate rules` lists them.")
        raise UsageError(f"There is no rule {options.name!r}. {hint}")
    return 0
