"""`polar-stream report`."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING

import click

from polar_stream.cli.options import with_settings

if TYPE_CHECKING:
    from polar_stream.detection.alert import Status
    from polar_stream.settings import Settings

log = logging.getLogger(__name__)


@click.command()
@click.option("--out", type=click.Path(path_type=Path), default="report.html", show_default=True, metavar="FILE")
@click.option("--axis", help="List only the alerts on this axis.")
@click.option("--status", type=click.Choice(["firing", "resolved"]), help="List only these alerts.")
@click.option("--most", type=click.IntRange(min=1), default=1000, show_default=True, help="How many alerts to list.")
@with_settings("state", "reveal")
def report(settings: Settings, out: Path, axis: str | None, status: Status | None, most: int) -> None:
    """Write one HTML page with the alert queue, each alert's trajectory and each axis's distribution."""
    from polar_stream.cli.looks import logged_review
    from polar_stream.outputs.pages.report import write_report
    from polar_stream.review.shortlist import Selection

    with logged_review(settings) as review:
        written = write_report(out, review, Selection(axis, status, most))
    if written.listed < written.matching:
        log.warning("listed %d of %d alerts; --most, --axis and --status choose others", *written)
    print(out.absolute())


COMMANDS = [report]
