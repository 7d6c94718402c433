"""Count what validation let through and what it rejected, for the log."""

import logging
from collections import Counter
from dataclasses import dataclass, field
from decimal import Decimal

from sales_pipeline import money
from sales_pipeline.validation import Verdict

log = logging.getLogger(__name__)

_REJECTS_SHOWN = 10


@dataclass
class Tally:
    """The running figures of one file."""

    sales: int = 0
    total: Decimal = Decimal(0)
    reasons: Counter[str] = field(default_factory=Counter[str])

    def add(self, verdict: Verdict) -> Verdict:
        """Count a batch and pass it on. Log its rejects if they are among the file's first."""
        room = max(0, _REJECTS_SHOWN - self.reasons.total())
        for reject in verdict.rejects.head(room).to_numpy().tolist() if room else ():
            log.error("Rejected line %d: %s (product %.80r, price %.40r, quantity %.40r)", *reject)
        self.sales += len(verdict.sales)
        self.total = money.EXACT.add(self.total, money.total(verdict.sales["amount"].to_numpy()))
        counts = verdict.rejects["reason"].value_counts()
        self.reasons += Counter({str(why): count for why, count in counts.items()})
        return verdict

    def log_summary(self) -> None:
        """Log the rejects by reason, and the total."""
        for reason, count in self.reasons.most_common():
            log.error("Rows rejected: %d (%s)", count, reason)
        log.info("Total sales: %s", money.dollars(self.total))
