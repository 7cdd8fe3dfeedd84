"""What every sink is."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence

from polar_stream.detection.alert import Alert
from polar_stream.errors import PolarError
from polar_stream.outputs.sinks.digest import Digest
from polar_stream.review.alert_lines import TOP_EVIDENCE, AlertLine
from polar_stream.store.privacy.secret import Secret

Message = AlertLine | Digest
SEND_SECONDS = 10
LONGEST_PAUSE = 3600  # that a receiver can ask for


class Refusal(PolarError):
    """The receiver works, but does not take this message."""


class Rejection(PolarError):
    """The receiver answers with an error, which may be about this message or meet any."""


class Busy(PolarError):
    """The receiver is to be left alone for so many seconds."""

    def __init__(self, cause: str, seconds: float) -> None:
        super().__init__(cause)
        self.seconds = min(seconds, LONGEST_PAUSE)


def link(console: str, id: str) -> str:
    return f"{console}/alerts/{id}"


class Sink(ABC):
    name: str  # its progress is stored under it, and it is shown, so it holds no secret
    reveal = False
    per_minute = 0  # past which alerts are summarised; 0 for no limit
    per_second: float = 0  # the most messages; 0 for no limit
    axes: Collection[str] = ()  # those that it takes; empty for all
    kinds: Collection[str] = ()
    evidence = TOP_EVIDENCE  # how many posts it shows when revealing
    renew_seconds = 0  # how often it needs the open alerts again; 0 for never

    @abstractmethod
    def send(self, message: Message) -> None:
        """Returns once the receiver has it for good, and raises PolarError or OSError if that is not sure."""

    def takes(self, alert: Alert) -> bool:
        return (not self.axes or alert.axis in self.axes) and (not self.kinds or alert.kind in self.kinds)

    def renew(self, alerts: Sequence[AlertLine]) -> None:
        for alert in alerts:
            self.send(alert)

    def start(self, secret: Secret) -> None:  # noqa: B027
        pass

    def close(self) -> None:  # noqa: B027
        pass
