"""Have the DAG processor say when it has parsed every file, and start over when asked."""

import os
from typing import Any

from airflow.dag_processing.manager import DagFileProcessorManager

from .mailbox import PARSE, PARSED, Mailbox
from .values import PARSING


def report_rounds() -> None:
    """Hook the question that the processor asks itself at the end of each loop."""
    os.environ[PARSING] = "1"
    mailbox = Mailbox()
    max_runs_reached = DagFileProcessorManager.max_runs_reached
    current = mailbox.get(PARSE, 0)

    def after_each_loop(self: Any) -> bool:
        nonlocal current
        if not self._file_queue and not self._processors:
            if (wanted := mailbox.get(PARSE, 0)) != current:
                current = wanted
                self._file_stats.clear()
                self.request_bundle_refresh(bundle.name for bundle in self._dag_bundles)
            elif mailbox.get(PARSED) != current:
                mailbox.put(PARSED, current)
        return max_runs_reached(self)

    DagFileProcessorManager.max_runs_reached = after_each_loop
