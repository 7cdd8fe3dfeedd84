"""One sink's way through the outbox: in order, at least once, and by one worker at a time."""

import logging
import time
from collections.abc import Callable, Collection, Iterator
from itertools import islice

from polar_stream.detection.alert import Alert
from polar_stream.errors import PolarError
from polar_stream.outputs.sinks.digest import Digest, digest
from polar_stream.outputs.sinks.sink import LONGEST_PAUSE, Busy, Message, Refusal, Rejection, Sink
from polar_stream.outputs.telemetry.metrics import Metrics
from polar_stream.review.alert_lines import AlertLine
from polar_stream.review.service import ReviewService
from polar_stream.store.tables.alerts import AlertFilter
from polar_stream.store.tables.set_aside import BACKFILL
from polar_stream.store.tables.sinks import Progress
from polar_stream.store.tables.workers import this_worker
from polar_stream.store.transaction import Transaction

log = logging.getLogger(__name__)

_IN_A_TURN = 200
_PASSED_OVER = 5000  # in one reading, of the alerts that a sink does not take
_REFUSALS = 3  # of one message, after which it is set aside
_REJECTIONS = 6  # in a row, after which every other attempt is with a later message
_OVERTAKEN = 2  # times, after which one more rejection sets a message aside; once may be luck
_NAP = 1  # second, the longest that a turn waits for the receiver's pace

type _Queued = tuple[int, Alert]  # with its number in the outbox
type _Again = tuple[str, Alert | None]  # the id that was set aside; a backfill's digest has no alert


class Delivery:
    def __init__(self, sink: Sink, review: ReviewService, metrics: Metrics, turn_seconds: float, muted: int) -> None:
        """`muted` is how many changes had been made with sinks off when this run began."""
        self.sink = sink
        self._store = review.store
        self._review = review.revealing(sink.reveal)
        self._metrics = metrics
        self._turn_seconds = turn_seconds
        self._muted = muted
        self.error: str | None = None  # of the last attempt by any worker, as far as this one knows
        self.set_aside = 0  # messages, in this run
        metrics.add_sink(sink.name)

    def turn(self, last: bool = False) -> bool:
        """Send some of what is due. Returns whether any was. In a run's `last` turns, nothing waits for its minute."""
        if not (due := self._store.with_retries(lambda transaction: self._if_due(transaction, last), write=False)):
            self.error = None
            return False
        self.error = due.error
        if (wait := due.not_before - time.time()) > _NAP and due.error:
            raise Busy(due.error, wait)
        time.sleep(min(max(0, wait), _NAP))
        if wait > _NAP:
            return True
        if (progress := self._store.in_common(self._take_turn)) is None:
            time.sleep(0.1)
            return True
        try:
            self._send_due(progress, last)
        except (PolarError, OSError) as error:
            progress.error = str(error)
            raise
        finally:
            self.error = progress.error
            self._store.in_common(lambda transaction: self._end_turn(transaction, progress))
        return True

    def _progress(self, transaction: Transaction) -> Progress:
        progress = transaction.sinks.all().get(self.sink.name, Progress())
        if not 0 <= time.time() - progress.minute < 60:
            progress.minute, progress.sent = time.time(), 0
        if progress.not_before > time.time() + 2 * LONGEST_PAUSE:  # a clock was wrong
            progress.not_before = 0
        return progress

    def _if_due(self, transaction: Transaction, last: bool) -> Progress | None:
        progress = self._progress(transaction)
        if progress.muted < self._muted or (self._must_renew(progress) and not last):
            return progress
        summarised = 0 < self.sink.per_minute < progress.sent
        waits = transaction.alerts.last_queued() > progress.delivered or transaction.set_aside.next_again(
            self.sink.name
        )
        return progress if waits and (last or not summarised) else None

    def _must_renew(self, progress: Progress) -> bool:
        return 0 < self.sink.renew_seconds < time.time() - progress.renewed

    def _take_turn(self, transaction: Transaction) -> Progress | None:
        progress, now = self._progress(transaction), time.time()
        if progress.is_held and progress.holder != this_worker():
            return None
        progress.holder, progress.held_until = this_worker(), now + self._turn_seconds
        transaction.sinks.save(self.sink.name, progress)
        return progress

    def _end_turn(self, transaction: Transaction, progress: Progress) -> None:
        """A worker that took too long has lost its turn, and what it sent is sent again."""
        stored = self._progress(transaction)
        if (stored.holder, stored.held_until) == (progress.holder, progress.held_until):
            progress.held_until = 0
            transaction.sinks.save(self.sink.name, progress)
            transaction.sinks.trim()

    def _send_due(self, progress: Progress, last: bool) -> None:
        deadline = progress.held_until - self._turn_seconds * 0.8  # the rest is for the message under way
        while time.time() >= progress.not_before and self._send_next(progress, last) and time.time() <= deadline:
            pass

    def _send_next(self, progress: Progress, last: bool) -> bool:
        """One at a time, since `forget` or a deletion may change the outbox while a slow sink takes a message."""
        due, queued, again = self._store.with_retries(lambda t: self._due(t, progress), write=False)
        if due != progress.due:
            progress.move_on()
            progress.due = due
        in_doubt = progress.rejections >= _REJECTIONS and progress.rejections % 2 == 0
        if in_doubt and (later := self._later(progress)):
            self._send_ahead(*later, progress)
        elif progress.muted < self._muted:
            if (summary := self._backfill())["firing"] or progress.delivered:
                self._send(summary, [BACKFILL], progress)
            progress.muted = self._muted
        elif queued:
            number, alert = queued
            if self.sink.takes(alert) and number not in progress.ahead:
                if self._is_flooded(progress):
                    if last or progress.sent <= self.sink.per_minute:
                        self._summarise(progress)
                    return False
                self._send(self._line(alert), [alert.id], progress)
                progress.sent += 1
            progress.delivered, progress.ahead = number, [later for later in progress.ahead if later > number]
        elif again:
            id, stored = again
            if self._send(self._line(stored) if stored else self._backfill(), [id], progress, again=True):
                self._store.in_common(lambda transaction: transaction.set_aside.remove(self.sink.name, [id]))
        else:
            if self._must_renew(progress):
                self._renew(progress)
            return False
        return True

    def _due(self, transaction: Transaction, progress: Progress) -> tuple[str, _Queued | None, _Again | None]:
        """A name for the next message, and its place in the outbox or among those to send again."""
        if progress.muted < self._muted:
            return BACKFILL, None, None
        if queued := self._next_queued(transaction, progress.delivered):
            return str(queued[0]), queued, None
        again = self._next_again(transaction)
        return again[0] if again else "", None, again

    def _next_queued(self, transaction: Transaction, after: int) -> _Queued | None:
        """The next that the sink takes, or else the last of those passed over. A threat must not wait behind spam."""
        queued = transaction.alerts.next_queued(after)
        if queued and not self.sink.takes(queued[1]):
            for queued in islice(transaction.alerts.queued(after), _PASSED_OVER):
                if self.sink.takes(queued[1]):
                    break
        return queued

    def _later(self, progress: Progress) -> _Queued | None:
        """Each in turn of those that can overtake without passing a message about the same alert or author."""
        free, passed = [], set[str]()
        with self._store.read() as transaction:
            for number, alert in islice(self._numbered(transaction, progress), _IN_A_TURN):
                is_later = passed or progress.muted < self._muted  # a backfill's digest is due before all
                if is_later and passed.isdisjoint((alert.id, alert.token)):
                    free.append((number, alert))
                passed |= {alert.id, alert.token}
        return free[(progress.rejections - _REJECTIONS) // 2 % len(free)] if free else None

    def _send_ahead(self, number: int, alert: Alert, progress: Progress) -> None:
        """Only a message that passes tells a receiver that rejects one from a receiver that is down."""
        progress.rejections += 1
        self._paced(lambda: self.sink.send(self._line(alert)), progress)
        progress.ahead, progress.sent = [*progress.ahead, number], progress.sent + 1
        # The one that is due gets its attempts before another is tried ahead of it.
        progress.overtaken, progress.rejections = progress.overtaken + 1, _REJECTIONS - _REFUSALS
        self._metrics.count_delivered(self.sink.name, "alert")

    def _next_again(self, transaction: Transaction) -> _Again | None:
        id = transaction.set_aside.next_again(self.sink.name)
        return (id, None if id == BACKFILL else transaction.alerts.get(id)) if id else None

    def _is_flooded(self, progress: Progress) -> bool:
        """Past the minute's limit, or with more waiting than the sink's pace lets through in a minute."""
        if not (self.sink.per_minute and self.sink.per_second) or progress.sent >= self.sink.per_minute:
            return 0 < self.sink.per_minute <= progress.sent
        with self._store.read() as transaction:
            beyond = islice(self._waiting(transaction, progress), int(60 * self.sink.per_second), None)
            return next(beyond, None) is not None

    def _waiting(self, transaction: Transaction, progress: Progress) -> Iterator[Alert]:
        return (alert for _, alert in self._numbered(transaction, progress))

    def _numbered(self, transaction: Transaction, progress: Progress) -> Iterator[_Queued]:
        queued = transaction.alerts.queued(progress.delivered)
        return ((number, alert) for number, alert in queued if self.sink.takes(alert) and number not in progress.ahead)

    def _backfill(self) -> Digest:
        with self._store.read() as transaction:
            firing = transaction.alerts.find(AlertFilter(status="firing"))
            return digest(filter(self.sink.takes, firing), "backfill", self._review)

    def _summarise(self, progress: Progress) -> None:
        ids: set[str] = set()

        def noted(alert: Alert) -> Alert:
            ids.add(alert.id)
            return alert

        with self._store.read() as transaction:
            summary = digest(map(noted, self._waiting(transaction, progress)), "flood", self._review)
            end = transaction.alerts.last_queued()
        self._send(summary, ids, progress)
        progress.delivered, progress.sent = max(end, progress.delivered), progress.sent + 1

    def _renew(self, progress: Progress) -> None:
        """A page of the open alerts in each turn, so that new ones do not wait behind them."""
        with self._store.read() as transaction:
            page = list(islice(transaction.alerts.told(progress.renewing), _IN_A_TURN))
        if lines := [self._line(alert) for _, alert in page if self.sink.takes(alert)]:
            try:
                self._paced(lambda: self.sink.renew(lines), progress)
            except Refusal as refusal:  # the next round brings them again
                log.warning("the sink %s refused to renew some alerts (%s)", self.sink.name, refusal)
        if page:
            progress.renewing = page[-1][0]
        if len(page) < _IN_A_TURN:
            progress.renewed, progress.renewing = time.time(), 0

    def _line(self, alert: Alert) -> AlertLine:
        return self._review.line(alert, self.sink.evidence)

    def _send(self, message: Message, ids: Collection[str], progress: Progress, again: bool = False) -> bool:
        """Returns False if it was set aside, under the `ids` of the alerts that it tells of."""
        try:
            self._paced(lambda: self.sink.send(message), progress)
        except (Refusal, Rejection) as refusal:
            if isinstance(refusal, Rejection) and not again:
                if progress.overtaken < _OVERTAKEN:
                    progress.rejections += 1
                    raise
            elif (refusals := progress.refusals + 1) < _REFUSALS:
                progress.refusals = refusals
                raise
            cause = str(refusal)
            self._store.in_common(lambda transaction: transaction.set_aside.add(self.sink.name, ids, cause))
            way = "`polar-stream resend` sends it again"
            log.warning(
                "the sink %s refuses %s (%s), so it is set aside; %s", self.sink.name, message["id"], cause, way
            )
            self.set_aside += 1
            progress.move_on()
            return False
        progress.move_on()
        self._metrics.count_delivered(self.sink.name, message["type"])
        return True

    def _paced(self, send: Callable[[], None], progress: Progress) -> None:
        """The pause after a request is kept in the store, so that it holds for every worker."""
        pause = min(1 / self.sink.per_second, LONGEST_PAUSE) if self.sink.per_second else 0
        try:
            send()
            progress.error = None
        except Busy as busy:
            pause = max(pause, busy.seconds)
            raise
        finally:
            progress.not_before = time.time() + pause if pause else 0
