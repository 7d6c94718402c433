"""The cost of a process per file: on every core, Airflow parses and serializes each in a fork.

It has no probe, rule, limit or cache, and it imports Airflow as quickly as dag-gate does.
"""

import gc
import importlib
import os
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path


def parse(file: str) -> None:
    from dag_gate._airflow.parsing import Parser

    parser = Parser(str(Path(file).parent), before_bagging=lambda dag: None)
    parser.load(file, force=False)
    parser.serialize()


def fork(work: Callable[[], None]) -> int:
    if pid := os.fork():
        return pid
    work()
    os._exit(0)


def wait_for(pid: int) -> None:
    if os.waitpid(pid, 0)[1]:
        sys.exit("A fork failed.")


def lane(files: Sequence[str]) -> None:
    from dag_gate.collect.forking.huge_pages import use_huge_pages

    if len(files) > 60:
        use_huge_pages()
    for file in files:
        wait_for(fork(partial(parse, file)))


def main(files: Sequence[str]) -> None:
    gc.disable()
    importlib.import_module("dag_gate._airflow.startup").import_airflow()
    for file in files[:2]:  # Here, so that no fork repeats what they import.
        parse(file)
    cores = os.cpu_count() or 1
    for pid in [fork(partial(lane, files[2 + start :: cores])) for start in range(cores)]:
        wait_for(pid)
    os._exit(0)


if __name__ == "__main__":
    main(sys.argv[1:])
