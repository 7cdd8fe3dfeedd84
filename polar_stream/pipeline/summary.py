"""What became of the records of one run."""

import logging
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from polar_stream.detection.alert import Alert
from polar_stream.post import Record, Skipped, Unreadable

log = logging.getLogger(__name__)

_LOGGED_DEAD_LETTERS = 20


@dataclass
class Summary:
    scored: int = 0
    skipped: Counter[str] = field(default_factory=Counter)  # by reason
    dead_letters: int = 0
    raised: int = 0
    resolved: int = 0

    @property
    def records(self) -> int:
        return self.scored + self.skipped.total() + self.dead_letters

    def add(self, records: Iterable[Record]) -> None:
        for record in records:
            if isinstance(record.content, Skipped):
                self.skipped[record.content.reason] += 1
            elif isinstance(record.content, Unreadable):
                self.dead_letters += 1
                if self.dead_letters <= _LOGGED_DEAD_LETTERS:
                    log.warning("dead letter at %s: %s", record.place, record.content.reason)
            else:
                self.scored += 1

    def add_alerts(self, alerts: Iterable[Alert]) -> None:
        for alert in alerts:
            self.raised += alert.status == "firing"
            self.resolved += alert.status == "resolved"

    def counts(self) -> str:
        reasons = ", ".join(f"{reason} {count}" for reason, count in self.skipped.most_common())
        skipped = f"{self.skipped.total()} skipped" + (f" ({reasons})" if reasons else "")
        return f"{self.records} records: {self.scored} scored, {skipped}, {self.dead_letters} dead-lettered"

    def __str__(self) -> str:
        return f"{self.counts()}; {self.raised} alerts raised, {self.resolved} resolved"
