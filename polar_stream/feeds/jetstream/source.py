"""Batches from a live Jetstream socket. Delivery is at least once; the store drops what it has seen."""

import hashlib
import logging
import random
import time
from collections.abc import Generator, Iterator
from contextlib import closing
from threading import Event
from typing import Any, NamedTuple

from websockets.exceptions import ConnectionClosed, InvalidStatus, InvalidURI, WebSocketException
from websockets.frames import CloseCode
from websockets.sync.client import ClientConnection, connect

from polar_stream.errors import PolarError
from polar_stream.feeds.batch import BATCH_SECONDS, FETCH_RECORDS, IDLE_SECONDS, Advance, Batch
from polar_stream.feeds.cursors import Cursors
from polar_stream.feeds.jetstream.address import Address
from polar_stream.feeds.read_ahead import ReadAhead
from polar_stream.feeds.records.json_values import decode
from polar_stream.feeds.records.messages import Messages
from polar_stream.feeds.records.paths import dig, first
from polar_stream.post import MAX_PAGE_BYTES, Record
from polar_stream.settings.reading import ReadSettings
from polar_stream.system.tls import strict_refusal
from polar_stream.text.times import is_plausible

log = logging.getLogger(__name__)

FIRST_WAIT, LONGEST_WAIT = 0.5, 60.0  # seconds between attempts to connect
REWIND = 5_000_000  # microseconds; v1's events are not quite in order
_KEPT_SECONDS = 36 * 3600
_OLDEST = 10**15  # v2 takes a cursor from here on as a time, and moves one that is too old up to its oldest event
_LOST_CURSOR = ("CursorTooOld", "FutureCursor")


class _Frame(NamedTuple):
    records: list[Record]
    cursor: int | None


class _Reconnect(Exception):
    pass


class Jetstream:
    def __init__(self, address: Address, reading: ReadSettings, positions: Cursors, forwarding: bool = False) -> None:
        self._address = address
        self._name = str(address)
        self._silence = reading.silence
        self._positions = positions
        self._messages = Messages(reading, forwarding)
        self._last: int | None = None  # the highest cursor received
        self._from_oldest = False
        self._connected = False

    def batches(self, stop: Event) -> Generator[Batch]:
        stored = self._positions.position(self._name)
        self._last = stored - 1 if stored else None
        done, told = Event(), time.monotonic()
        try:
            with closing(ReadAhead([self._frames(done)], FETCH_RECORDS)) as ahead:
                while not stop.is_set() and (frames := ahead.take(FETCH_RECORDS)) is not None:
                    cursors = [frame.cursor for frame in frames if frame.cursor is not None]
                    advances = (Advance(self._name, 0, max(cursors)),) if cursors else ()
                    if frames or (self._connected and time.monotonic() > told + IDLE_SECONDS):
                        records = [record for frame in frames for record in frame.records]
                        yield Batch(records, advances, source=self._name)
                        told = time.monotonic()
        finally:
            done.set()

    def _frames(self, done: Event) -> Iterator[_Frame]:
        wait = FIRST_WAIT
        while not done.is_set():
            before = self._last
            try:
                # Pings would time out while a slow reader holds the socket up. Silence is noticed below.
                url = self._address.url(self._resume())
                with connect(url, max_size=MAX_PAGE_BYTES, ping_interval=None, close_timeout=1) as socket:
                    log.info("reading %s", self._name)
                    self._connected = True
                    yield from map(self._frame, self._receive(socket, done))
            except InvalidURI as error:
                raise PolarError(f"cannot read {self._name}: {error.msg}") from None
            except (_Reconnect, WebSocketException, OSError, EOFError) as error:
                self._connected = False
                if done.is_set():
                    return
                cause = self._cause(error)
                # Only progress resets the wait: a server may accept every connection and drop it at once.
                wait = FIRST_WAIT if self._last != before else wait
                pause = wait * random.uniform(0.5, 1)
                log.warning("%s: %s; connecting again in %.1f s", self._name, cause, pause)
                done.wait(pause)
                wait = min(2 * wait, LONGEST_WAIT)

    def _resume(self) -> int | None:
        if self._last is None:
            return _OLDEST if self._from_oldest else None
        if self._address.is_v2:
            return self._last
        if self._last / 1e6 < time.time() - _KEPT_SECONDS:
            log.warning("%s: the cursor is over 36 hours old, so the server may have dropped unread posts", self._name)
        return max(0, self._last - REWIND)

    def _receive(self, socket: ClientConnection, done: Event) -> Iterator[bytes]:
        quiet = 0.0
        while not done.is_set():
            try:
                raw = socket.recv(BATCH_SECONDS, decode=False)
            except TimeoutError:
                if (quiet := quiet + BATCH_SECONDS) >= self._silence:
                    raise _Reconnect(f"nothing came for {self._silence:g} s") from None
            else:
                quiet = 0.0
                yield raw

    def _frame(self, raw: bytes) -> _Frame:
        event = _event(raw)
        if isinstance(error := dig(event, "error"), str):
            raise _Reconnect(error[:40])
        if dig(event, "payload.name") == "OutdatedCursor":
            log.warning("%s goes on from its oldest event; what came before that is lost", self._name)
        cursor = first(event, "payload.seq", "seq") if self._address.is_v2 else dig(event, "time_us")
        # The position only moves on, so one absurd value would hide every later post from a restart.
        if (
            not isinstance(cursor, int)
            or not 0 <= cursor < 2**62
            or not (self._address.is_v2 or is_plausible(cursor / 1e6))
        ):
            cursor = None
        else:
            self._last = max(cursor, self._last or 0)
        origin = hashlib.blake2b(raw, digest_size=16).digest()
        return _Frame(self._messages.records(raw, f"{self._name} at {cursor or self._last}", origin), cursor)

    def _cause(self, error: Exception) -> str:
        """Raises if connecting again cannot help."""
        cause, status = strict_refusal(error) or str(error) or type(error).__name__, 0
        if isinstance(error, InvalidStatus):
            status, named = error.response.status_code, dig(_event(bytes(error.response.body or b"")), "error")
            cause = named[:40] if isinstance(named, str) else f"HTTP {status}"
        if cause in _LOST_CURSOR and not (self._from_oldest and self._last is None):
            self._last, self._from_oldest = None, True
            self._positions.set_position(self._name, 0)
            return f"{cause}: the server does not have the cursor, so posts may be lost; going on from its oldest event"
        if 400 <= status < 500 and status not in (408, 429):
            raise PolarError(f"{self._name} refused the connection ({cause}); check the address") from None
        if isinstance(error, ConnectionClosed) and error.sent and error.sent.code == CloseCode.MESSAGE_TOO_BIG:
            raise PolarError(
                f"{self._name} sent a frame over the limit of {MAX_PAGE_BYTES:,} bytes. To pass it, add "
                f"maxMessageSizeBytes={MAX_PAGE_BYTES} to the address."
            ) from None
        return cause


def _event(raw: bytes) -> Any:
    try:
        return decode(raw)
    except ValueError:
        return None
