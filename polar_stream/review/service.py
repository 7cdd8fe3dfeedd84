"""The one way to a store's alerts, authors and verdicts, for the command line, Python, the report and sinks."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import cache
from itertools import islice
from typing import NamedTuple, get_args

import msgspec

from polar_stream.detection.alert import Alert, Verdict
from polar_stream.detection.authors.author import Author
from polar_stream.embedding.encoder import Encoder
from polar_stream.errors import PolarError
from polar_stream.pipeline.opening import ModelsAndAxes
from polar_stream.review.alert_lines import TOP_EVIDENCE, AlertFormatter, AlertLine
from polar_stream.review.author_summary import AuthorSummary, summarise
from polar_stream.review.explanation import Explanation, explain
from polar_stream.review.scores import Score, scores
from polar_stream.review.similar import Similar, most_similar
from polar_stream.settings import Settings
from polar_stream.store.store import Store
from polar_stream.store.tables.alerts import EVERY_ALERT, AlertFilter
from polar_stream.store.transaction import Transaction

_CURSOR_DIGITS = 18  # so that it fits the databases' integers


class QueuePage(NamedTuple):
    alerts: list[AlertLine]
    cursor: str | None  # to the next page; None on the last


class ReviewService:
    """An author is given by account id or token. Only with the setting `reveal` does an id or a post come back."""

    def __init__(self, store: Store, settings: Settings, encoder: Callable[[], Encoder]) -> None:
        self.store = store
        self.reveal = settings.reveal
        self._settings = settings
        self._encoder = encoder
        self._formatter = AlertFormatter(store, settings, encoder)

    def revealing(self, reveal: bool) -> ReviewService:
        """The same service for a reader who may see more, or less."""
        return ReviewService(self.store, self._settings.model_copy(update={"reveal": reveal}), self._encoder)

    # Lookups

    def alert(self, alert_id: str) -> AlertLine:
        with self.store.read() as transaction:
            return self.line(transaction.alerts.get(alert_id))

    def alerts(
        self, wanted: AlertFilter = EVERY_ALERT, *, cursor: str | None = None, newest_first: bool = False
    ) -> Iterator[AlertLine]:
        """All that match, in the order in which they were raised."""
        with self.store.read() as transaction:
            yield from (self.line(alert) for _, alert in _numbered(transaction, wanted, cursor, newest_first))

    def queue(
        self,
        wanted: AlertFilter = EVERY_ALERT,
        *,
        limit: int = 50,
        cursor: str | None = None,
        newest_first: bool = False,
    ) -> QueuePage:
        """A page of `alerts`. Its cursor keeps its place while alerts are raised, settled and erased."""
        if limit < 1:
            raise PolarError(f"a page holds at least one alert, not {limit}")
        with self.store.read() as transaction:
            page = list(islice(_numbered(transaction, wanted, cursor, newest_first), limit + 1))
        more, page = len(page) > limit, page[:limit]
        return QueuePage([self.line(alert) for _, alert in page], str(page[-1][0]) if more else None)

    def author(self, name: str) -> AuthorSummary:
        with self.store.read() as transaction:
            return summarise(_author(transaction, name), transaction, self._formatter)

    def scores(self) -> Iterator[Score]:
        """A row for each author and axis."""
        return scores(self.store, self.reveal)

    # Evidence

    def line(self, alert: Alert, evidence: int = TOP_EVIDENCE) -> AlertLine:
        """An alert as users get it, with at most that many posts. Each of them costs runs of the models."""
        return self._formatter.line(alert, evidence)

    def explain(self, alert_id: str) -> Explanation:
        return explain(alert_id, self.store, self._formatter)

    def similar(self, name: str) -> list[Similar]:
        with self.store.read() as transaction:
            return most_similar(_author(transaction, name), transaction, self.reveal)

    # Verdicts

    def settle(self, *alert_ids: str, verdict: Verdict) -> None:
        """Record a moderator's verdict on all of these alerts or on none, and end the episodes that are open."""
        if verdict not in get_args(Verdict):
            raise PolarError(f"a verdict is {' or '.join(get_args(Verdict))}, not {verdict!r}")
        with self.store.write() as transaction:
            for alert in map(transaction.alerts.get, alert_ids):
                if alert.status == "firing":
                    transaction.close_alert(alert, f"A moderator {verdict} it.", verdict)
                else:
                    transaction.alerts.update(msgspec.structs.replace(alert, verdict=verdict))

    def verdicts(self, wanted: AlertFilter = EVERY_ALERT) -> dict[str, dict[str, Verdict]]:
        """By axis and author, the verdict on their latest alert that has one. A group's is each member's."""
        found: dict[str, dict[str, Verdict]] = defaultdict(dict)
        with self.store.read() as transaction:
            for _, alert in _numbered(transaction, wanted):
                if alert.verdict:
                    found[alert.axis] |= {s.account if self.reveal else s.token: alert.verdict for s in alert.authors}
        return dict(found)


@contextmanager
def open_review(settings: Settings) -> Iterator[ReviewService]:
    """The service for the store that `settings.state` names. The models are loaded only if evidence needs them."""
    with closing(Store.existing(settings)) as store:
        yield ReviewService(store, settings, cache(lambda: ModelsAndAxes(settings, store).encoder))


def _author(transaction: Transaction, name: str) -> Author:
    token = transaction.authors.token_of(name)
    if author := transaction.authors.find([token]).get(token):
        return author
    # Without the name, since a log is no place for an account id.
    raise PolarError("the store has no such author: it has read no post of theirs, or they were forgotten or expired")


def _numbered(
    transaction: Transaction, wanted: AlertFilter, cursor: str | None = None, newest_first: bool = False
) -> Iterator[tuple[int, Alert]]:
    if cursor is not None and not (cursor.isdecimal() and len(cursor) <= _CURSOR_DIGITS):
        raise PolarError(f"{cursor!r} is no cursor: give the one that came with the page before")
    if wanted.author:
        wanted = wanted._replace(author=transaction.authors.token_of(wanted.author))
    return transaction.alerts.numbered(wanted, None if cursor is None else int(cursor), newest_first)
