"""`polar-stream publish`."""

import logging
from typing import TYPE_CHECKING

import click

from polar_stream.cli.options import with_settings

if TYPE_CHECKING:
    from polar_stream.settings import Settings

log = logging.getLogger(__name__)


@click.command()
@click.argument("file")
@click.argument("topic", metavar="kafka://HOST:PORT/TOPIC")
@with_settings("kafka")
def publish(settings: "Settings", file: str, topic: str) -> None:
    """Send a JSON Lines file to a Kafka topic, keyed by author."""
    from polar_stream.feeds.publish import publish

    log.info("published %d records", publish(file, topic, settings.kafka))


COMMANDS = [publish]
