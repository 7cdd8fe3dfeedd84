"""The main job: demo, watch, scores and dead-letters."""

import json
import logging
import signal
import sys
from contextlib import ExitStack
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING

import click

from polar_stream.cli.options import MODELS, READING, RESEARCH, SINKS, with_settings
from polar_stream.cli.signals import on_termination, wait_for_termination
from polar_stream.errors import PolarError
from polar_stream.text.escaping import write_csv

if TYPE_CHECKING:
    from polar_stream.settings import Settings

log = logging.getLogger(__name__)


@click.command()
@click.option(
    "--out", type=click.Path(path_type=Path), metavar="FILE", help="The report. Default: in the cache folder."
)
@click.option("--serve", is_flag=True, help="Then serve the console on its store, and print a link that signs in.")
@with_settings("state", "profile", "listen")
def demo(settings: Settings, out: Path | None, serve: bool) -> None:
    """Catch a bot, a drifting author, a ring and a threat in a small synthetic feed, and write the report."""
    from polar_stream.demo.run import run_demo, served_demo

    if not serve:
        run_demo(settings, out)
        print("Or work through it in the console: polar-stream demo --serve")
        return
    with served_demo(settings, out) as link:
        print(f"\nOpen the console, until Ctrl-C: {link}", flush=True)
        wait_for_termination()


@click.command()
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@with_settings("state", "axes", "reveal", "follow", "metrics", *SINKS, "kafka", "alpha", *MODELS, *READING, *RESEARCH)
def watch(settings: Settings, sources: tuple[str, ...]) -> None:
    """Score posts, and print a JSON line for each alert.

    A SOURCE is a file (JSON, a table or an export; may be compressed), a folder, - for standard input,
    kafka://HOST:PORT/TOPIC or a Jetstream wss:// address.
    """
    stop = Event()
    on_termination(lambda _: stop.set())

    from tqdm import tqdm

    from polar_stream.feeds.sources import Sources
    from polar_stream.monitor import Monitor
    from polar_stream.outputs.exports.overwriting import check_outputs
    from polar_stream.outputs.post_scores import post_scores
    from polar_stream.outputs.sinks import open_sinks
    from polar_stream.outputs.sinks.local import File
    from polar_stream.outputs.telemetry.endpoints import DEFAULT_ADDRESS

    Sources(sources, settings)  # a mistake in them shows before any model is loaded or store is made
    sinks = open_sinks(settings)
    files = [sink.path for sink in sinks if isinstance(sink, File)]
    check_outputs([*files, settings.post_scores], [*sources, settings.secret_file])
    with ExitStack() as stack:
        monitor = stack.enter_context(Monitor(settings))
        if not settings.state:
            log.info("using a temporary store; give --state FOLDER to keep the scores")
        if settings.metrics != "off":
            try:
                url = stack.enter_context(monitor.metrics.serving(settings.metrics or DEFAULT_ADDRESS))
                log.info("metrics at %s", url)
            except PolarError as error:
                if settings.metrics:
                    raise
                log.warning("%s", error)  # nobody asked for this port, and another run may have it
        on_scores = post_scores(settings, monitor.store)
        signal.signal(signal.SIGINT, lambda *_: stop.set())
        with tqdm(unit=" records", disable=None, leave=False) as bar:
            summary = monitor.watch(
                *sources,
                sinks=sinks,
                on_batch=lambda summary: bar.update(summary.records - bar.n),
                on_scores=on_scores,
                stop=stop,
            )
    log.info("%s%s", "stopped after " if stop.is_set() else "", summary)
    if summary.dead_letters and settings.state:
        log.info("`polar-stream dead-letters --state %s` lists what could not be read", settings.state)


@click.command()
@with_settings("state", "reveal")
def scores(settings: Settings) -> None:
    """Print CSV with a row for each author and axis."""
    from polar_stream.cli.looks import log_all_revealed
    from polar_stream.review.scores import Score
    from polar_stream.review.service import open_review

    log_all_revealed(settings)
    with open_review(settings) as review:
        write_csv(sys.stdout, Score._fields, review.scores())


@click.command("dead-letters")
@with_settings("state", "reveal")
def dead_letters(settings: Settings) -> None:
    """Print a JSON line for each record that could not be read; with --reveal, the record too."""
    from polar_stream.cli.looks import log_all_revealed
    from polar_stream.store.store import Store
    from polar_stream.text.times import format_time

    log_all_revealed(settings)
    with Store.existing(settings).read() as transaction:
        for letter in transaction.dead_letters:
            line = {"received": format_time(letter.received), "place": letter.place, "reason": letter.reason}
            if settings.reveal:
                line["record"] = letter.raw.decode(errors="backslashreplace")
            print(json.dumps(line))


COMMANDS = [demo, watch, scores, dead_letters]
