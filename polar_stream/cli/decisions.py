"""A moderator's decisions: confirm, dismiss, note, claim and allow."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from polar_stream.cli.options import by_option, with_settings

if TYPE_CHECKING:
    from polar_stream.detection.alert import Verdict
    from polar_stream.review.service import ReviewService
    from polar_stream.settings import Settings

log = logging.getLogger(__name__)

_note_option = click.option("--note", default="", metavar="TEXT", help="Why.")


def _verdict_command(name: str, verdict: Verdict, meaning: str) -> click.Command:
    @click.command(name, help=f"Settle alerts as {meaning}. Their authors are tested afresh.")
    @click.argument("alert_ids", metavar="ALERT_ID...", nargs=-1, required=True)
    @_note_option
    @click.option("--replaces", type=int, metavar="NUMBER", help="Correct the verdict with this number.")
    @by_option
    @with_settings("state")
    def command(
        settings: Settings, alert_ids: tuple[str, ...], note: str, replaces: int | None, by: str | None
    ) -> None:
        with _acting(settings, by) as review:
            review.settle(*alert_ids, verdict=verdict, note=note, replaces=replaces)
        log.info("%s %s", verdict, ", ".join(alert_ids))

    return command


@click.command()
@click.argument("alert_id")
@click.argument("text")
@by_option
@with_settings("state")
def note(settings: Settings, alert_id: str, text: str, by: str | None) -> None:
    """Add a note to an alert."""
    with _acting(settings, by) as review:
        review.note(alert_id, text)


@click.command()
@click.argument("alert_id")
@click.option("--take-over", is_flag=True, help="Even if another holds it.")
@click.option("--release", is_flag=True, help="Give up your claim.")
@by_option
@with_settings("state")
def claim(settings: Settings, alert_id: str, take_over: bool, release: bool, by: str | None) -> None:
    """Claim an alert for an hour, so that nobody else settles it."""
    with _acting(settings, by) as review:
        review.release(alert_id) if release else review.claim(alert_id, take_over)


@click.command()
@click.argument("author")
@click.option("--axis", required=True)
@click.option("--days", type=float, help="Default: for good.")
@click.option("--end", is_flag=True, help="End the allowance.")
@_note_option
@by_option
@with_settings("state")
def allow(settings: Settings, author: str, axis: str, days: float | None, end: bool, note: str, by: str | None) -> None:
    """Allow an account, given by id or token, on an axis: it raises no new alert there."""
    with _acting(settings, by) as review:
        if end:
            review.disallow(author, axis)
        else:
            print(json.dumps(review.allow(author, axis, days, note)))


@click.command()
@with_settings("state", "reveal")
def allowances(settings: Settings) -> None:
    """Print a JSON line for each allowance in force."""
    from polar_stream.cli.looks import logged_review

    with logged_review(settings) as review:
        for line in review.allowances():
            print(json.dumps(line))


@contextmanager
def _acting(settings: Settings, by: str | None) -> Iterator[ReviewService]:
    from polar_stream.review.service import open_review

    with open_review(settings) as review:
        yield review.acting_as(by)


COMMANDS = [
    _verdict_command("confirm", "confirmed", "right"),
    _verdict_command("dismiss", "dismissed", "wrong"),
    note,
    claim,
    allow,
    allowances,
]
