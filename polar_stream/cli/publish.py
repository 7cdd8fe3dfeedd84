"""`polar-stream publish`."""

import logging
import signal
from threading import Event
from typing import TYPE_CHECKING

import click

from polar_stream.cli.options import READING, with_settings
from polar_stream.cli.signals import on_termination

if TYPE_CHECKING:
    from polar_stream.settings import Settings

log = logging.getLogger(__name__)


@click.command()
@click.argument("source")
@click.argument("topic", metavar="kafka://HOST:PORT/TOPIC")
@with_settings("kafka", "state", *READING)
def publish(settings: Settings, source: str, topic: str) -> None:
    """Send posts to a Kafka topic, keyed by author and oldest first.

    SOURCE is a file, a folder, - for standard input, or a Jetstream wss:// address, whose cursor is kept in --state.
    """
    stop = Event()
    on_termination(lambda _: stop.set())
    signal.signal(signal.SIGINT, lambda *_: stop.set())

    from polar_stream.feeds.publish import publish

    count = publish(source, topic, settings.kafka, settings, stop)
    log.info("%spublished %d records", "stopped; " if stop.is_set() else "", count)


COMMANDS = [publish]
