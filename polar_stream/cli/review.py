"""A moderator's commands: alerts, explain, confirm and dismiss."""

import json
import logging
import sys
from importlib import resources
from typing import TYPE_CHECKING

import click

from polar_stream.cli.options import with_settings
from polar_stream.text.escaping import write_csv

if TYPE_CHECKING:
    from polar_stream.detection.alert import Verdict
    from polar_stream.review.alert_lines import AlertFormatter
    from polar_stream.settings import Settings
    from polar_stream.store.store import Store

log = logging.getLogger(__name__)


def open_alerts(settings: Settings) -> tuple[Store, AlertFormatter]:
    from functools import cache

    from polar_stream.pipeline.opening import ModelsAndAxes
    from polar_stream.review.alert_lines import AlertFormatter
    from polar_stream.store.store import Store

    store = Store.existing(settings)
    return store, AlertFormatter(store, settings, cache(lambda: ModelsAndAxes(settings, store).encoder))


@click.command()
@click.option("--axis", help="Only those on this axis.")
@click.option("--status", type=click.Choice(["firing", "resolved"]))
@click.option("--author", metavar="TOKEN_OR_ID", help="Only this author's.")
@click.option("--labels", is_flag=True, help="Print the verdicts as CSV for `axis fit --labels`.")
@click.option("--schema", is_flag=True, help="Print the JSON Schema of what sinks get, and nothing else.")
@with_settings("state", "reveal")
def alerts(
    settings: Settings, axis: str | None, status: str | None, author: str | None, labels: bool, schema: bool
) -> None:
    """Print a JSON line for each alert in the store, oldest first."""
    if schema:
        print(resources.files("polar_stream.outputs.sinks").joinpath("alert.schema.json").read_text(), end="")
        return
    store, formatter = open_alerts(settings)
    with store.read() as transaction:
        found = transaction.alerts.find(axis, status, author and transaction.authors.token_of(author))
        if not labels:
            for alert in found:
                print(json.dumps(formatter.line(alert)))
            return
        settled = [alert for alert in found if alert.verdict]
    if len(axes := sorted({alert.axis for alert in settled})) > 1:
        raise click.UsageError(f"a verdict is about one axis: give --axis, one of {', '.join(axes)}")
    latest = {alert.account if settings.reveal else alert.token: alert.verdict for alert in settled}
    write_csv(sys.stdout, ["author", "label"], latest.items())


@click.command()
@click.argument("alert_id")
@click.option("--json", "as_json", is_flag=True, help="Print it as JSON.")
@with_settings("state", "reveal")
def explain(settings: Settings, alert_id: str, as_json: bool) -> None:
    """Show an alert's evidence, its author's trajectory and the most similar accounts."""
    from polar_stream.review.explanation import as_text, explain

    explanation = explain(alert_id, *open_alerts(settings), settings.reveal)
    print(json.dumps(explanation) if as_json else as_text(explanation))


@click.command()
@click.argument("alert_ids", metavar="ALERT_ID...", nargs=-1, required=True)
@with_settings("state")
def confirm(settings: Settings, alert_ids: tuple[str, ...]) -> None:
    """Settle alerts as right. Their authors are tested afresh."""
    _settle(settings, alert_ids, "confirmed")


@click.command()
@click.argument("alert_ids", metavar="ALERT_ID...", nargs=-1, required=True)
@with_settings("state")
def dismiss(settings: Settings, alert_ids: tuple[str, ...]) -> None:
    """Settle alerts as wrong. Their authors are tested afresh."""
    _settle(settings, alert_ids, "dismissed")


def _settle(settings: Settings, alert_ids: tuple[str, ...], verdict: Verdict) -> None:
    from polar_stream.store.store import Store

    with Store.existing(settings).write() as transaction:
        for alert_id in alert_ids:
            transaction.settle(alert_id, verdict)
    log.info("%s %s", verdict, ", ".join(alert_ids))


COMMANDS = [alerts, explain, confirm, dismiss]
