"""What lies beyond the queue: leads and trends."""

import json
import logging
import sys
from typing import TYPE_CHECKING

import click

from polar_stream.cli.options import as_seconds, with_settings
from polar_stream.text.escaping import write_csv

if TYPE_CHECKING:
    from polar_stream.settings import Settings

log = logging.getLogger(__name__)


@click.command()
@click.option("--axis", help="Default: every axis that alerts.")
@click.option(
    "--limit",
    type=click.IntRange(1, 100),
    default=20,
    show_default=True,
    help="For each axis, and near confirmed accounts.",
)
@with_settings("state", "reveal")
def leads(settings: Settings, axis: str | None, limit: int) -> None:
    """Print a JSON line for each account without an alert that ranks high, or lies near a confirmed one."""
    from polar_stream.cli.looks import logged_review

    with logged_review(settings) as review:
        found = review.leads(axis, limit, limit)
    for kind, lines in (("high", found["high"]), ("near_confirmed", found["near_confirmed"])):
        for line in lines:
            print(json.dumps({"lead": kind, **line}))


@click.command()
@click.option("--axis", help="Default: every axis that alerts.")
@click.option("--until", metavar="DATE", callback=as_seconds, help="The week's last day. Default: the newest post's.")
@with_settings("state")
def trends(settings: Settings, axis: str | None, until: float | None) -> None:
    """Print CSV of each community's hit share in a week against its four weeks before, the surest rise first."""
    from polar_stream.review.service import open_review
    from polar_stream.review.trends import FEWEST_POSTS, Trend

    with open_review(settings) as review:
        rows = review.trends(axis, until)
    write_csv(sys.stdout, list(Trend.__annotations__), (row.values() for row in rows))
    if not rows:
        log.info("no community has %d posts from several accounts both in that week and before it", FEWEST_POSTS)


COMMANDS = [leads, trends]
