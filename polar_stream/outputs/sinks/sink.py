"""What every sink is."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from polar_stream.outputs.sinks.digest import Digest
from polar_stream.review.alert_lines import TOP_EVIDENCE, AlertLine
from polar_stream.store.privacy.secret import Secret

Message = AlertLine | Digest
SEND_SECONDS = 10


class Sink(ABC):
    name: str  # its progress is stored under it, and it is shown, so it holds no secret
    reveal = False
    per_minute = 0  # past which alerts are summarised; 0 for no limit
    evidence = TOP_EVIDENCE  # how many posts it shows when revealing
    renew_seconds = 0  # how often it needs the open alerts again; 0 for never

    @abstractmethod
    def send(self, message: Message) -> None:
        """Returns once the receiver has it for good, and raises PolarError or OSError if that is not sure."""

    def renew(self, alerts: Sequence[AlertLine]) -> None:
        for alert in alerts:
            self.send(alert)

    def start(self, secret: Secret) -> None:  # noqa: B027
        pass

    def close(self) -> None:  # noqa: B027
        pass
