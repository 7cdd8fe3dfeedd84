"""A moderator's lookups: alerts, author and explain."""

import json
import logging
import sys
from collections.abc import Iterable
from importlib import resources
from typing import TYPE_CHECKING, Any

import click

from polar_stream.cli.options import as_seconds, by_option, with_settings
from polar_stream.text.escaping import write_csv

if TYPE_CHECKING:
    from polar_stream.detection.alert import Verdict
    from polar_stream.settings import Settings

log = logging.getLogger(__name__)


@click.command()
@click.option("--axis", help="Only those on this axis.")
@click.option("--status", type=click.Choice(["firing", "resolved"]))
@click.option("--kind", type=click.Choice(["level", "drift", "group", "urgent"]))
@click.option("--verdict", type=click.Choice(["confirmed", "dismissed", "none"]))
@click.option("--author", metavar="TOKEN_OR_ID", help="Only those that name this author.")
@click.option("--since", metavar="TIME", callback=as_seconds, help="Only those raised then or later.")
@click.option("--until", metavar="TIME", callback=as_seconds, help="Only those raised before then.")
@click.option("--newest-first", is_flag=True, help="Begin with the alert that was raised last.")
@click.option("--limit", type=click.IntRange(min=1), help="Print at most this many, and log a cursor to the rest.")
@click.option("--cursor", metavar="CURSOR", help="Go on where a run with --limit ended.")
@click.option("--labels", is_flag=True, help="Print the verdicts as CSV for `axis fit --labels`.")
@click.option("--schema", is_flag=True, help="Print the JSON Schema of what sinks get, and nothing else.")
@with_settings("state", "reveal")
def alerts(
    settings: Settings,
    newest_first: bool,
    limit: int | None,
    cursor: str | None,
    labels: bool,
    schema: bool,
    **filters: Any,
) -> None:
    """Print a JSON line for each alert in the store, oldest first."""
    if schema:
        print(resources.files("polar_stream.outputs.sinks").joinpath("alert.schema.json").read_text(), end="")
        return
    if labels and (newest_first or limit or cursor):
        raise click.UsageError("--labels prints every verdict: leave out --newest-first, --limit and --cursor")
    from polar_stream.cli.looks import logged_review
    from polar_stream.store.tables.alerts import AlertFilter

    wanted = AlertFilter(**filters)
    with logged_review(settings) as review:
        if labels:
            _print_labels(review.verdicts(wanted))
        elif limit:
            page = review.queue(wanted, limit=limit, cursor=cursor, newest_first=newest_first)
            _print_lines(page.alerts)
            if page.cursor:
                log.info("there are more: the same command with --cursor %s goes on", page.cursor)
        else:
            _print_lines(review.alerts(wanted, cursor=cursor, newest_first=newest_first))


def _print_lines(lines: Iterable[object]) -> None:
    for line in lines:
        print(json.dumps(line))


def _print_labels(by_axis: dict[str, dict[str, Verdict]]) -> None:
    if len(by_axis) > 1:
        raise click.UsageError(f"a verdict is about one axis: give --axis, one of {', '.join(sorted(by_axis))}")
    write_csv(sys.stdout, ["author", "label"], (row for verdicts in by_axis.values() for row in verdicts.items()))


@click.command()
@click.argument("name")
@click.option("--json", "as_json", is_flag=True, help="Print it as JSON.")
@with_settings("state", "reveal")
def author(settings: Settings, name: str, as_json: bool) -> None:
    """Show one account, given by id or token: its posts, scores and alerts."""
    from polar_stream.cli.looks import logged_review
    from polar_stream.review.author_summary import as_text

    with logged_review(settings) as review:
        summary = review.author(name)
    print(json.dumps(summary) if as_json else as_text(summary))


@click.command()
@click.argument("alert_id")
@click.option("--similar", is_flag=True, help="Find the most similar accounts in a large store too, by reading all.")
@click.option("--json", "as_json", is_flag=True, help="Print it as JSON.")
@with_settings("state", "reveal")
def explain(settings: Settings, alert_id: str, similar: bool, as_json: bool) -> None:
    """Show an alert's evidence, its author's trajectory and the most similar accounts."""
    from polar_stream.cli.looks import logged_review
    from polar_stream.review.explanation import as_text

    with logged_review(settings, alert_id) as review:
        explanation = review.explain(alert_id, similar)
    print(json.dumps(explanation) if as_json else as_text(explanation))


@click.command("export-author")
@click.argument("name")
@by_option
@with_settings("state")
def export_author(settings: Settings, name: str, by: str | None) -> None:
    """Print as JSON all that the store holds of one person, for an appeal or a data request."""
    from polar_stream.review.service import open_review

    with open_review(settings) as review:
        print(json.dumps(review.acting_as(by).export_author(name)))


COMMANDS = [alerts, author, explain, export_author]
