"""Start Airflow's services by forking them from one process that has imported Airflow.

Each line of standard input is a command, such as `scheduler --skip-serve-logs`. The service
writes to NAME.log, and its process id goes to NAME.pid, in the folder given as the argument.
"""

import gc
import importlib
import os
import signal
import sys
from pathlib import Path

_SHARED_MODULES = (
    "airflow.__main__",
    "airflow.dag_processing.dagbag",
    "airflow.jobs.job",
    "airflow.sdk.execution_time.supervisor",
    "airflow.sdk.execution_time.task_runner",
)


def main(folder: Path) -> None:
    """Fork a service for each command."""
    gc.disable()  # imports make no garbage worth looking for
    for name in _SHARED_MODULES:
        importlib.import_module(name)
    gc.freeze()
    gc.enable()
    with os.fdopen(os.dup(0), "rb", buffering=0) as commands:
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        for line in commands:
            command = line.decode().split()
            if pid := os.fork():
                (folder / f"{command[0]}.pid").write_text(str(pid))
            else:
                _serve(command, folder / f"{command[0]}.log")
                return
    # Clean-up finds the services through this process, so it outlives whoever started it.
    signal.pause()


def _serve(command: list[str], log: Path) -> None:
    from airflow.__main__ import main as airflow

    output = os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    os.dup2(output, 1)
    os.dup2(output, 2)
    sys.argv = ["airflow", *command]
    airflow()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
