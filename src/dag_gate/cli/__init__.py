"""The `dag-gate` command. Each subcommand is a module with `add_arguments` and `run`."""

import argparse
import importlib
import io
import os
import signal
import sys
import traceback
from collections.abc import Sequence

from dag_gate.errors import DagGateError, InternalError

COMMANDS = {
    "check": "find defects in DAG files without running a task",
    "rules": "list the rules, or explain one",
    "snapshot": "compare the task graphs with their snapshots, or write them",
    "graph": "print a DAG's task graph as Mermaid",
    "run": "run a DAG and show what each task did",
    "up": "start a real Airflow to look at",
    "down": "stop the Airflow that `up` started",
    "doctor": "check that this machine and project can run every layer",
    "init": "set up dag-gate in this repository",
}


class _ShowVersion(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version  # slow to import, and rarely wanted

        print(f"dag-gate {version('dag-gate')}")
        parser.exit()


def _parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="dag-gate",
        description="A test harness and quality gate for Apache Airflow 3 DAGs.",
        epilog="Exit codes: 0 passed, 1 findings or a failed run, "
        "2 wrong call or configuration, 3 a fault in dag-gate.",
    )
    parser.add_argument("--version", action=_ShowVersion, nargs=0, help="show the version")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        # Only the chosen command is imported, which keeps a cached check quick.
        if name in arguments[:1]:
            module = importlib.import_module(f"dag_gate.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(command=module.run)
    return parser.parse_args(arguments)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a subcommand and return its exit code."""
    output = sys.stdout
    if isinstance(output, io.TextIOWrapper):
        output.reconfigure(errors="backslashreplace")
    try:
        options = _parse(sys.argv[1:] if arguments is None else arguments)
        exit_code = options.command(options)
        sys.stdout.flush()
    except DagGateError as error:
        print(f"dag-gate: {error}", file=sys.stderr)
        return error.exit_code
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BrokenPipeError:
        # The reader left, as `head` does; Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except Exception:
        traceback.print_exc()
        print("dag-gate: this is a fault in dag-gate. Please report it.", file=sys.stderr)
        return InternalError.exit_code
    return exit_code
