"""The one way to a store's alerts, authors and verdicts: for commands, Python, the console, the report and sinks."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from itertools import batched, islice
from typing import Any, NamedTuple, Protocol

from polar_stream.detection.alert import Alert, Verdict
from polar_stream.detection.authors.author import Author
from polar_stream.embedding.encoder import Encoder
from polar_stream.errors import Busy, NotFound, PolarError
from polar_stream.feeds.records.names import as_name
from polar_stream.pipeline.opening import ModelsAndAxes
from polar_stream.review.alert_lines import TOP_EVIDENCE, AlertFormatter, AlertLine
from polar_stream.review.audit_lines import AuditLine, audit_line
from polar_stream.review.author_summary import AuthorSummary, summarise
from polar_stream.review.axis_lines import AxisLine, axis_lines
from polar_stream.review.cases import AllowanceLine, Case, allowance_lines, cases
from polar_stream.review.census import Census, take_census
from polar_stream.review.decisions import Decisions
from polar_stream.review.explanation import Explanation, explain
from polar_stream.review.leads import Leads, leads
from polar_stream.review.personal_data import personal_data
from polar_stream.review.refit import Refit, refit
from polar_stream.review.scores import Score, scores
from polar_stream.review.similar import Similar, most_similar
from polar_stream.review.trends import Trend, trends
from polar_stream.settings import Settings
from polar_stream.store.privacy.erasure import Erased, forget_named, wait_for_sinks
from polar_stream.store.privacy.secret import TOKEN
from polar_stream.store.store import Store
from polar_stream.store.tables.alerts import EVERY_ALERT, AlertFilter
from polar_stream.store.tables.audit import AuditEntry, local_user
from polar_stream.store.transaction import Transaction
from polar_stream.text.escaping import printable

COMPARED_UNASKED = 10_000  # authors, up to which `explain` reads them all for the most similar
_CURSOR_DIGITS = 18  # so that it fits the databases' integers
_ERASED_AT_ONCE = 1000  # authors in one transaction


class QueuePage(NamedTuple):
    alerts: list[Case]
    cursor: str | None  # to the next page; None on the last


class CensusSource(Protocol):
    def __call__(self, patient: bool = False) -> Census | None:
        """One that may be a little old, or None if there is none yet. A `patient` caller waits some seconds."""


@dataclass(frozen=True)
class ReviewService:
    """An author is given by account id or token. Only with the setting `reveal` does an id or a post come back."""

    store: Store
    settings: Settings
    encoder: Callable[[], Encoder]  # only driving words and refits need the models
    user: str | None = None  # whose verdicts these are; None is whoever runs this process
    words: bool = True  # whether evidence comes with its driving words, which cost many runs of the models
    census: CensusSource | None = None  # a server keeps one, so that no lookup reads every author
    revealed: Callable[[str], object] = field(default=lambda token: None)  # told of each author who is named

    @property
    def reveal(self) -> bool:
        return self.settings.reveal

    @cached_property
    def formatter(self) -> AlertFormatter:
        return AlertFormatter(self.store, self.settings, self.encoder if self.words else None, self.revealed)

    def revealing(self, reveal: bool) -> ReviewService:
        """The same service for a reader who may see more, or less."""
        return replace(self, settings=self.settings.model_copy(update={"reveal": reveal}))

    def acting_as(self, user: str | None) -> ReviewService:
        return replace(self, user=user and printable(user))

    # Lookups

    def alert(self, alert_id: str, evidence: int = TOP_EVIDENCE) -> Case:
        with self.store.read() as transaction:
            return cases([transaction.alerts.get(alert_id)], transaction, self.formatter, evidence)[0]

    def alerts(
        self, wanted: AlertFilter = EVERY_ALERT, *, cursor: str | None = None, newest_first: bool = False
    ) -> Iterator[AlertLine]:
        """All that match, in the order in which they were raised."""
        with self.store.read() as transaction:
            found = transaction.alerts.numbered(_by_token(transaction, wanted), _number(cursor), newest_first)
            yield from (self.line(alert) for _, alert in found)

    def queue(
        self,
        wanted: AlertFilter = EVERY_ALERT,
        *,
        limit: int = 50,
        cursor: str | None = None,
        newest_first: bool = False,
        urgent_first: bool = False,
        evidence: int | None = TOP_EVIDENCE,
    ) -> QueuePage:
        """A page of `alerts`. Its cursor keeps its place while alerts are raised, settled and erased."""
        if limit < 1:
            raise PolarError(f"a page holds at least one alert, not {limit}")
        with self.store.read() as transaction:
            ordered = transaction.alerts.by_urgency if urgent_first else transaction.alerts.numbered
            page = list(islice(ordered(_by_token(transaction, wanted), _number(cursor), newest_first), limit + 1))
            found = cases([alert for _, alert in page[:limit]], transaction, self.formatter, evidence)
        return QueuePage(found, str(page[limit - 1][0]) if len(page) > limit else None)

    def count(self, wanted: AlertFilter = EVERY_ALERT) -> int:
        with self.store.read() as transaction:
            return transaction.alerts.count(_by_token(transaction, wanted))

    def author(self, name: str) -> AuthorSummary:
        with self.store.read() as transaction:
            return summarise(_author(transaction, name), transaction, self.formatter)

    def token(self, name: str) -> str:
        with self.store.read() as transaction:
            return _author(transaction, name).token

    def axes(self) -> list[AxisLine]:
        with self.store.read() as transaction:
            return axis_lines(transaction)

    def scores(self) -> Iterator[Score]:
        """A row for each author and axis."""
        return scores(self.store, self.reveal)

    def leads(self, axis: str | None = None, high: int = 20, near: int = 20) -> Leads:
        """So many that rank `high` on each axis, and so many `near` confirmed accounts. It reads every author."""
        if not (census := self.census(patient=True) if self.census else take_census(self.store)):
            raise Busy("the accounts are still being ranked, which takes a few minutes for each million")
        with self.store.read() as transaction:
            return leads(census, transaction, self.formatter, axis, high, near)

    def trends(self, axis: str | None = None, until: float | None = None) -> list[Trend]:
        with self.store.read() as transaction:
            return trends(transaction, axis, until)

    # Evidence

    def line(self, alert: Alert, evidence: int = TOP_EVIDENCE) -> AlertLine:
        """An alert as users get it, with at most that many posts. Each of them costs runs of the models."""
        return self.formatter.line(alert, evidence)

    def explain(self, alert_id: str, similar: bool = False) -> Explanation:
        """In a large store without a census, the most similar accounts are left out unless `similar` asks for them."""
        with self.store.read() as transaction:
            compares = similar or self.census or transaction.authors.count() <= COMPARED_UNASKED
            find = partial(self._similar, transaction) if compares else lambda author: None
            return explain(transaction.alerts.get(alert_id), transaction, self.formatter, find)

    def similar(self, name: str) -> list[Similar]:
        with self.store.read() as transaction:
            if (found := self._similar(transaction, _author(transaction, name))) is None:
                raise Busy("the accounts are still being compared, which takes a few minutes for each million")
            return found

    # Verdicts

    def settle(
        self,
        *alert_ids: str,
        verdict: Verdict,
        note: str = "",
        replaces: int | None = None,
        allow_days: float | None = None,
    ) -> None:
        """Record a verdict on all of these alerts or on none, and end the episodes that are open.

        It raises `Conflict` if one has another's claim, or another's verdict whose number is not `replaces`.
        `allow_days` also allows their accounts on that axis; infinity is for good.
        """
        with self.store.write() as transaction:
            decisions = Decisions(transaction, self._by)
            for alert_id in alert_ids:
                # Many people may run commands under one account of the system.
                decisions.settle(alert_id, verdict, note, replaces, own=self.user is not None)
                if allow_days is not None:
                    alert, days = transaction.alerts.get(alert_id), None if allow_days == float("inf") else allow_days
                    for author in transaction.authors.find(one.token for one in alert.authors).values():
                        decisions.allow(author, alert.axis, days, "" if alert.kind == "group" else note)

    def note(self, alert_id: str, note: str) -> None:
        with self.store.write() as transaction:
            Decisions(transaction, self._by).note(alert_id, note)

    def claim(self, alert_id: str, take_over: bool = False) -> None:
        with self.store.write() as transaction:
            Decisions(transaction, self._by).claim(alert_id, take_over)

    def release(self, alert_id: str) -> None:
        with self.store.write() as transaction:
            Decisions(transaction, self._by).release(alert_id)

    def allow(self, name: str, axis: str, days: float | None = None, note: str = "") -> AllowanceLine:
        """No new alert on that axis for so many days, or for good. An open one still waits for its verdict."""
        with self.store.write() as transaction:
            allowance = Decisions(transaction, self._by).allow(_author(transaction, name), axis, days, note)
            return allowance_lines([allowance], transaction, self.formatter)[0]

    def disallow(self, name: str, axis: str) -> None:
        with self.store.write() as transaction:
            Decisions(transaction, self._by).disallow(_author(transaction, name), axis)

    def allowances(self) -> list[AllowanceLine]:
        with self.store.read() as transaction:
            return allowance_lines(transaction.allowances.find(), transaction, self.formatter)

    def verdicts(self, wanted: AlertFilter = EVERY_ALERT) -> dict[str, dict[str, Verdict]]:
        """By axis and author, the verdict on their latest alert that has one. A group's is each member's."""
        found: dict[str, dict[str, Verdict]] = defaultdict(dict)
        with self.store.read() as transaction:
            for alert in transaction.alerts.find(_by_token(transaction, wanted)):
                if alert.verdict:
                    found[alert.axis] |= {self.formatter.name(one): alert.verdict for one in alert.authors}
        return dict(found)

    def refit(self, axis: str, apply: bool = False) -> Refit:
        """What the verdicts on an axis would teach it. To `apply` that restarts its tests."""
        result, lesson = refit(self.store, axis, self.encoder)
        if apply:
            if not result["helps"]:
                raise PolarError(f"the refit of {axis} does not help on held-out verdicts, so it was not applied")
            self._change_axis("refit", axis, lesson=lesson)
        return result | {"applied": apply}

    def undo_refit(self, axis: str) -> None:
        self._change_axis("undo refit", axis, lesson=None)

    # A person's data

    def export_author(self, name: str) -> dict[str, Any]:
        with self.store.read() as transaction:
            data = personal_data(_author(transaction, name), transaction, self.revealing(True).formatter)
        with self.store.write() as transaction:
            transaction.audit.add(AuditEntry(self._by, "export", [data["token"]]))
        return data

    def forget(self, *names: str) -> Erased:
        """A name that the store does not know is kept out all the same, and comes back in `unknown`."""
        parts = []
        for some in batched(names, _ERASED_AT_ONCE, strict=False):
            with self.store.write() as transaction:
                parts.append(forget_named(transaction, list(map(_cleaned, some)), self._by))
        if alerts := sum(part.alerts for part in parts):
            wait_for_sinks(self.store)
        return Erased([name for part in parts for name in part.unknown], alerts, sum(p.dead_letters for p in parts))

    def audit(self, author: str | None = None, limit: int | None = 100, cursor: str | None = None) -> list[AuditLine]:
        """Newest first; a `cursor` is the last number of the page before. An erased author can be asked for too."""
        with self.store.read() as transaction:
            token = author and (author if TOKEN.fullmatch(author) else self.store.secret.token(_cleaned(author)))
            return [audit_line(*entry) for entry in transaction.audit.latest(token, _number(cursor), limit)]

    @property
    def _by(self) -> str:
        return self.user or local_user()

    def _change_axis(self, action: str, axis: str, **changes: Any) -> None:
        with self.store.write() as transaction:
            transaction.change_axis(axis, **changes)
            transaction.audit.add(AuditEntry(self._by, action, detail=axis))

    def _similar(self, transaction: Transaction, author: Author) -> list[Similar] | None:
        if not self.census:
            return most_similar(author, transaction.authors.pages(), transaction, self.formatter)
        if not (census := self.census()):
            return None
        candidates = list(transaction.authors.find(census.near(author)).values())
        return most_similar(author, [candidates], transaction, self.formatter)


@contextmanager
def open_review(settings: Settings) -> Iterator[ReviewService]:
    """The service for the store that `settings.state` names. The models are loaded only if evidence needs them."""
    with closing(Store.existing(settings)) as store:
        yield ReviewService(store, settings, cache(lambda: ModelsAndAxes(settings, store).encoder))


def _cleaned(name: str) -> str:
    """As a feed's author is."""
    try:
        return as_name(name, "author") or ""
    except ValueError as error:
        raise PolarError(str(error)) from None


def _author(transaction: Transaction, name: str) -> Author:
    token = transaction.authors.token_of(_cleaned(name))
    if author := transaction.authors.find([token]).get(token):
        return author
    # Without the name, since a log is no place for an account id.
    raise NotFound("the store has no such author: it has read no post of theirs, or they were forgotten or expired")


def _by_token(transaction: Transaction, wanted: AlertFilter) -> AlertFilter:
    return wanted._replace(author=_author(transaction, wanted.author).token) if wanted.author else wanted


def _number(cursor: str | None) -> int | None:
    if cursor is not None and not (cursor.removeprefix("-").isdecimal() and len(cursor) <= _CURSOR_DIGITS):
        raise PolarError(f"{cursor!r} is no cursor: give the one that came with the page before")
    return None if cursor is None else int(cursor)
