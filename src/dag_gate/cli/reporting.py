"""What `check` and `snapshot` share: their paths, the check itself, and the report."""

import argparse
import os
import sys
from pathlib import Path

from dag_gate.checking import check
from dag_gate.config import Config
from dag_gate.errors import UsageError
from dag_gate.gate.coverage import Coverage
from dag_gate.gate.manuals import load_manuals
from dag_gate.model.verdicts import Verdict
from dag_gate.reports import github, json, text
from dag_gate.reports.paths import relative_to_repository
from dag_gate.reports.terminal import progress_line, wants_colour


def add_shared_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the arguments that say what to check and how to report it."""
    parser.add_argument(
        "paths", nargs="*", type=Path, metavar="PATH", help="DAG files or folders (default: dags)"
    )
    parser.add_argument(
        "--format", choices=("text", "json", "github", "sarif", "junit"), default="text"
    )
    parser.add_argument(
        "--output", type=Path, metavar="FILE", help="write the report here, and print it as text"
    )
    parser.add_argument("--no-cache", action="store_true", help="import every file again")


def run_check(config: Config, options: argparse.Namespace) -> Coverage:
    """Check the paths, showing progress on a terminal."""
    with progress_line(sys.stderr) as progress:
        result = check(config, options.paths, use_cache=not options.no_cache, progress=progress)
    return Coverage(config, options.paths, result)


def report(verdict: Verdict, config: Config, options: argparse.Namespace) -> int:
    """Write the verdict in the chosen format, and return the exit code."""
    verdict = relative_to_repository(verdict, config.root)
    if options.output:
        _write(options.output, _render(options.format, verdict, config) + "\n", mode="w")
    printed = "text" if options.output else options.format
    print(_render(printed, verdict, config, colour=wants_colour(sys.stdout)))
    if options.format == "github" and (summary := os.environ.get("GITHUB_STEP_SUMMARY")):
        _write(Path(summary), github.job_summary(verdict), mode="a")
    return 0 if verdict.passed else 1


def _render(name: str, verdict: Verdict, config: Config, colour: bool = False) -> str:
    # SARIF and JUnit need imports that the usual, cached check should not wait for.
    match name:
        case "json":
            return json.render(verdict)
        case "github":
            return github.render(verdict)
        case "sarif":
            from dag_gate.reports import sarif

            return sarif.render(verdict, load_manuals(config) if verdict.findings else {})
        case "junit":
            from dag_gate.reports import junit

            return junit.render(verdict)
        case _:
            return text.render(verdict, colour)


def _write(file: Path, content: str, mode: str) -> None:
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open(mode, encoding="utf-8") as stream:
            stream.write(content)
    except OSError as error:
        raise UsageError(f"Cannot write the report to {file}: {error.strerror}.") from error
