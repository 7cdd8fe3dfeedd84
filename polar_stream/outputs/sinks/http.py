"""Sinks that take a POST: a signed webhook, and Prometheus's Alertmanager."""

import asyncio
import base64
import hashlib
import hmac
import json
import re
import time
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime

import httpx

from polar_stream.errors import PolarError
from polar_stream.outputs.sinks.chat import chat_fields
from polar_stream.outputs.sinks.sink import SEND_SECONDS, Busy, Message, Refusal, Rejection, Sink, link
from polar_stream.review.alert_lines import AlertLine, whom
from polar_stream.settings import Settings
from polar_stream.store.privacy.secret import Secret
from polar_stream.system.tls import strict_refusal
from polar_stream.text.escaping import printable

KEY_PREFIX = "whsec_"
_ABOUT_THE_MESSAGE = (400, 413, 422)
_ABOUT_THE_RECEIVER = (429, 503)
_CHAT = re.compile(r"hooks\.slack(-gov)?\.com|(\w+\.)?discord(app)?\.com")


class _Http(Sink):
    def __init__(self, url: str, kind: str, console: str | None) -> None:
        try:
            self._url = httpx.URL(url)
            valid = self._url.scheme in ("http", "https") and self._url.host and (self._url.port or 1) < 2**16
        except httpx.InvalidURL, UnicodeError:
            valid = False
        if not valid:  # the address is not repeated, since it may hold a password
            raise PolarError(f"the address of the {kind} is not written http(s)://HOST[:PORT]/PATH")
        self._tls = httpx.create_ssl_context()
        self._kind, self._console = kind, console
        self.name = ""

    def start(self, secret: Secret) -> None:
        """The path of a webhook is often its only password, so the name has a keyed hash of it."""
        path = secret.key("sink", self._url.raw_path.decode()) % 16**6
        self.name = self.name or f"{self._kind} {self._url.netloc.decode()} {path:06x}"

    def _post(self, body: bytes, headers: Mapping[str, str] | None = None) -> None:
        try:
            response = asyncio.run(self._request(body, {"content-type": "application/json", **(headers or {})}))
        except TimeoutError:
            raise PolarError(f"no answer within {SEND_SECONDS} s") from None
        except httpx.HTTPError as error:
            raise PolarError(strict_refusal(error) or f"{type(error).__name__}: {str(error)[:200]}") from None
        if response.is_success:  # a redirect is not followed: it could lead anywhere
            return
        cause = f"HTTP {response.status_code}"
        if seconds := retry_after(response.headers.get("retry-after", "")):
            raise Busy(cause, seconds)
        if response.status_code in _ABOUT_THE_RECEIVER:
            raise PolarError(cause)
        raise (Refusal if response.status_code in _ABOUT_THE_MESSAGE else Rejection)(cause)

    async def _request(self, body: bytes, headers: Mapping[str, str]) -> httpx.Response:
        """Up to the answer's headers. httpx's own timeouts begin again with every byte that trickles in."""
        async with (
            asyncio.timeout(SEND_SECONDS),
            httpx.AsyncClient(verify=self._tls, timeout=None) as client,
            client.stream("POST", self._url, content=body, headers=headers) as response,
        ):
            return response


class Webhook(_Http):
    """Signed as the Standard Webhooks specification says."""

    per_minute = 60
    per_second = 1  # Slack's limit

    def __init__(self, url: str, key: bytes, console: str | None = None) -> None:
        """With an empty `key`, the store's own is used."""
        super().__init__(url, "webhook", console)
        self._key = key

    def start(self, secret: Secret) -> None:
        super().start(secret)
        self._key = self._key or secret.webhook_key

    def send(self, message: Message) -> None:
        fields = chat_fields(message, self._console)
        # A chat service has no use for the rest, which may hold excerpts.
        body = json.dumps(fields if _CHAT.fullmatch(self._url.host) else {**message, **fields}).encode()
        id, now = _message_id(message), str(int(time.time()))
        signature = base64.b64encode(hmac.digest(self._key, f"{id}.{now}.".encode() + body, hashlib.sha256)).decode()
        self._post(body, {"webhook-id": id, "webhook-timestamp": now, "webhook-signature": f"v1,{signature}"})


class Alertmanager(_Http):
    """It keeps alerts in memory and ends those that are not renewed."""

    evidence = 0
    renew_seconds = 300
    _LIFE = timedelta(hours=1)

    def __init__(self, url: str, console: str | None = None) -> None:
        super().__init__(url, "alertmanager", console)
        self._url = self._url.copy_with(
            path=self._url.path.rstrip("/").removesuffix("/api/v2/alerts") + "/api/v2/alerts"
        )

    def send(self, message: Message) -> None:
        self._post(json.dumps([self._entry(message)]).encode())

    def renew(self, alerts: Sequence[AlertLine]) -> None:
        self._post(json.dumps(list(map(self._entry, alerts))).encode())

    def _entry(self, message: Message) -> dict[str, object]:
        labels, notes = {"alertname": "PolarStreamDigest", "id": message["id"]}, {"summary": message["reason"]}
        starts = now = datetime.now(UTC)
        source = self._console
        if message["type"] == "alert":
            if message["raised"]:  # by another worker's clock, perhaps
                starts = min(now, datetime.fromisoformat(message["raised"]))
            source = self._console and link(self._console, message["id"])
            labels |= {"alertname": "PolarStreamAlert", "axis": message["axis"], "kind": message["kind"]}
            labels["token"] = message["token"]
            notes |= {"author": printable(whom(message)), "p": "" if message["p"] is None else str(message["p"])}
            notes["explain"] = message["explain"] or ""
        ends = now if message.get("status") == "resolved" else now + self._LIFE
        times = {
            "startsAt": starts.isoformat(timespec="milliseconds"),
            "endsAt": ends.isoformat(timespec="milliseconds"),
        }
        return {"labels": labels, "annotations": notes, **times} | ({"generatorURL": source} if source else {})


def retry_after(header: str) -> float:
    """In seconds, which it gives as a number or a date. 0 if it gives neither."""
    try:
        return max(0.0, float(header))
    except ValueError:
        pass
    try:
        moment = parsedate_to_datetime(header)
        return max(0.0, moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() - time.time())
    except ValueError, OverflowError:
        return 0


def signing_key(settings: Settings) -> bytes:
    """Empty if the settings give none."""
    key = settings.webhook_secret.get_secret_value() if settings.webhook_secret else ""
    try:
        return base64.b64decode(key[len(KEY_PREFIX) :], validate=True) if key.startswith(KEY_PREFIX) else key.encode()
    except ValueError:
        raise PolarError(f"a webhook_secret that begins with {KEY_PREFIX} goes on in base64") from None


def _message_id(message: Message) -> str:
    """A receiver drops an id that it has had, so each revision needs its own."""
    if message["type"] == "digest":
        return f"{message['id']}-digest"
    return f"{message['id']}-{message['status']}" + (f"-{message['revision']}" if message["revision"] > 1 else "")
