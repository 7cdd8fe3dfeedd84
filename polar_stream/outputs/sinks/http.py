"""Sinks that take a POST: a signed webhook, and Prometheus's Alertmanager."""

import base64
import hashlib
import hmac
import html
import json
import time
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta

import httpx

from polar_stream.errors import PolarError
from polar_stream.outputs.sinks.sink import SEND_SECONDS, Message, Sink
from polar_stream.review.alert_lines import AlertLine, backing, whom
from polar_stream.settings import Settings
from polar_stream.store.privacy.secret import Secret
from polar_stream.system.tls import strict_refusal
from polar_stream.text.escaping import printable

KEY_PREFIX = "whsec_"
_LISTED_IN_TEXT = 10


class _Http(Sink):
    def __init__(self, url: str, kind: str) -> None:
        try:
            self._url = httpx.URL(url)
            valid = self._url.scheme in ("http", "https") and self._url.host and (self._url.port or 1) < 2**16
        except httpx.InvalidURL, UnicodeError:
            valid = False
        if not valid:  # the address is not repeated, since it may hold a password
            raise PolarError(f"the address of the {kind} is not written http(s)://HOST[:PORT]/PATH")
        self._client = httpx.Client(timeout=SEND_SECONDS, headers={"content-type": "application/json"})
        self._kind = kind
        self.name = ""

    def start(self, secret: Secret) -> None:
        """The path of a webhook is often its only password, so the name has a keyed hash of it."""
        path = secret.key("sink", self._url.raw_path.decode()) % 16**6
        self.name = self.name or f"{self._kind} {self._url.netloc.decode()} {path:06x}"

    def close(self) -> None:
        self._client.close()

    def _post(self, body: bytes, headers: Mapping[str, str] | None = None) -> None:
        try:
            with self._client.stream("POST", self._url, content=body, headers=headers) as response:
                if not response.is_success:  # a redirect is not followed: it could lead anywhere
                    raise PolarError(f"HTTP {response.status_code}")
        except httpx.HTTPError as error:
            raise PolarError(strict_refusal(error) or f"{type(error).__name__}: {str(error)[:200]}") from None


class Webhook(_Http):
    """Signed as the Standard Webhooks specification says. `text` is what Slack shows."""

    per_minute = 60

    def __init__(self, url: str, key: bytes) -> None:
        """With an empty `key`, the store's own is used."""
        super().__init__(url, "webhook")
        self._key = key

    def start(self, secret: Secret) -> None:
        super().start(secret)
        self._key = self._key or secret.webhook_key

    def send(self, message: Message) -> None:
        plain = {"text": _chat_text(message), "mrkdwn": False, "unfurl_links": False, "unfurl_media": False}
        body = json.dumps({**message, **plain}).encode()
        id, now = _message_id(message), str(int(time.time()))
        signature = base64.b64encode(hmac.digest(self._key, f"{id}.{now}.".encode() + body, hashlib.sha256)).decode()
        self._post(body, {"webhook-id": id, "webhook-timestamp": now, "webhook-signature": f"v1,{signature}"})


class Alertmanager(_Http):
    """It keeps alerts in memory and ends those that are not renewed."""

    evidence = 0
    renew_seconds = 300
    _LIFE = timedelta(hours=1)

    def __init__(self, url: str) -> None:
        super().__init__(url, "alertmanager")
        self._url = self._url.copy_with(
            path=self._url.path.rstrip("/").removesuffix("/api/v2/alerts") + "/api/v2/alerts"
        )

    def send(self, message: Message) -> None:
        self._post(json.dumps([self._entry(message)]).encode())

    def renew(self, alerts: Sequence[AlertLine]) -> None:
        self._post(json.dumps(list(map(self._entry, alerts))).encode())

    def _entry(self, message: Message) -> dict[str, object]:
        labels, notes = {"alertname": "PolarStreamDigest", "id": message["id"]}, {"summary": message["reason"]}
        if message["type"] == "alert":
            labels |= {"alertname": "PolarStreamAlert", "axis": message["axis"], "kind": message["kind"]}
            labels["token"] = message["token"]
            notes |= {"author": printable(whom(message)), "p": "" if message["p"] is None else str(message["p"])}
            notes["explain"] = message["explain"] or ""
        ends = datetime.now(UTC) + (timedelta() if message.get("status") == "resolved" else self._LIFE)
        return {"labels": labels, "annotations": notes, "endsAt": ends.isoformat(timespec="milliseconds")}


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


def _chat_text(message: Message) -> str:
    if message["type"] == "alert":
        lines = [
            whom(message) + ": {kind} alert on {axis} is {status}, ".format_map(message) + backing(message),
            message["reason"],
        ]
        lines += filter(None, [message["explain"]])
    else:
        listed = message["alerts"][:_LISTED_IN_TEXT]
        lines = [message["reason"], *("{id} {author}: {kind} on {axis}, {status}".format_map(one) for one in listed)]
    # Slack reads <!channel> and <URL|words> even without markup.
    return html.escape("\n".join(map(printable, lines)), quote=False)
