"""Run the DAG's own steps without Airflow."""

import argparse
import gc
import logging
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from sales_pipeline import CONFIG, steps
from sales_pipeline.errors import RefusedError, StorageError


def main(arguments: Sequence[str] | None = None) -> int:
    """Return 0 if the file was loaded or had no rows, and 1 if it was not loaded."""
    parser = argparse.ArgumentParser("python -m sales_pipeline", description=__doc__)
    parser.add_argument("csv", type=Path, help="the sales file to read")
    parser.add_argument("--db", type=Path, required=True, help="the SQLite file to fill")
    parser.add_argument("--config", type=Path, default=CONFIG, help="default: data/config.yaml")
    options = parser.parse_args(arguments)
    logging.basicConfig(level=logging.INFO, format="[%(levelname)s] %(message)s")
    try:
        steps.run(options.csv, options.db, options.config)
    except (RefusedError, StorageError, OSError) as error:
        logging.error("%s", error)
        return 1
    return 0


if __name__ == "__main__":
    # numpy would start a thread on each core, for linear algebra that is never done here.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(200_000)  # Importing pandas makes many objects, and no garbage.
    status = main()
    gc.freeze()  # Spares the exit a last walk through all of pandas.
    sys.exit(status)
