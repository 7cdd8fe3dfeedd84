"""What became of the records of one run."""

from collections import Counter
from dataclasses import dataclass, field

from polar_stream.feeds.post import Post, Skipped, Unreadable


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

    def count(self, content: Post | Skipped | Unreadable) -> None:
        if isinstance(content, Skipped):
            self.skipped[content.reason] += 1
        elif isinstance(content, Unreadable):
            self.dead_letters += 1
        else:
            self.scored += 1

    def counts(self) -> str:
        reasons = ", ".join(f"{reason} {count}" for reason, count in self.skipped.most_common())
        skipped = f"{self.skipped.total()} skipped" + (f" ({reasons})" if reasons else "")
        return f"{self.records} records: {self.scored} scored, {skipped}, {self.dead_letters} dead-lettered"

    def __str__(self) -> str:
        return f"{self.counts()}; {self.raised} alerts raised, {self.resolved} resolved"
