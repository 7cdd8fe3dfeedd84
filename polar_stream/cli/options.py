"""The flags that stand for settings."""

import functools
from collections.abc import Callable
from typing import Any

import click

from polar_stream.cli import reading

Command = Callable[..., Any]

_FLAGS = {
    "state": click.option(
        "--state", metavar="FOLDER_OR_URL", help="The store: a folder, or postgresql://USER@HOST/NAME."
    ),
    "axes": click.option("--axes", metavar="NAME_OR_FILE,...", help="Default: the store's, else all built-in ones."),
    "profile": click.option(
        "--profile", type=click.Choice(["full", "fast"]), help="Both views (the default), or the words view alone."
    ),
    "words_model": click.option("--words-model", metavar="NAME_OR_FOLDER", help="A masked language model."),
    "meaning_model": click.option(
        "--meaning-model", metavar="NAME_OR_FOLDER", help="A sentence encoder, or `classifier`."
    ),
    "languages": click.option(
        "--languages",
        metavar="CODE,...",
        help="Those to read, or any, or default: en, es, de, fr, pt, it, nl, pl, ar, hi and zh. A store keeps them.",
    ),
    "alpha": click.option("--alpha", type=float, help="The bound on the false share of alerts. Default: 0.05."),
    "threads": click.option("--threads", type=int, help="Cores for the models. Default: all."),
    "reveal": click.option("--reveal", is_flag=True, default=None, help="Show account ids and posts, not just tokens."),
    "follow": click.option("--follow", is_flag=True, default=None, help="Wait at a file's end for more."),
    "metrics": click.option(
        "--metrics",
        metavar="HOST:PORT",
        help="Where to serve /metrics, /healthz and /readyz, or off. Default: 127.0.0.1:9464.",
    ),
    "listen": click.option("--listen", metavar="HOST:PORT", help="Where to serve. Default: 127.0.0.1:8080."),
    "hosts": click.option("--hosts", metavar="NAME,...", help="Names under which it is reached, besides localhost."),
    "alerts": click.option(
        "--alerts",
        metavar="SINK",
        multiple=True,
        callback=lambda _context, _option, values: list(values) or None,
        help="- (stdout, the default), a file, kafka://HOST:PORT/TOPIC, a webhook's URL, alertmanager+URL, or off. "
        "May be repeated.",
    ),
    "console_url": click.option(
        "--console-url", metavar="URL", help="Where moderators reach the console. Chat messages link to it."
    ),
    "kafka": click.option(
        "--kafka-option", "kafka", metavar="KEY=VALUE", multiple=True, callback=reading.pairs, help="May be repeated."
    ),
    "post_scores": click.option("--post-scores", metavar="FILE", help="Append a JSON line for each scored post."),
    "community_metrics": click.option("--community-metrics", metavar="NAME,...", help="Export these as metrics."),
    "community_pairs": click.option("--community-pairs", metavar="LEFT:RIGHT,...", help="The seeds of their axis."),
    **reading.FLAGS,
}
by_option = click.option("--by", metavar="NAME", help="Who acts, for the record. Default: the system's user.")
MODELS = ("profile", "words_model", "meaning_model", "languages", "threads")
SINKS = ("alerts", "console_url")
RESEARCH = ("post_scores", "community_metrics", "community_pairs")
READING = tuple(reading.FLAGS)


def as_seconds(_context: click.Context, _option: click.Parameter, value: str | None) -> float | None:
    from polar_stream.text.times import parse_time

    try:
        return None if value is None else parse_time(value)
    except ValueError:
        raise click.BadParameter("write it like 2024-01-31 or 2024-01-31T09:30:00Z") from None


def with_settings(*names: str) -> Callable[[Command], Command]:
    """Give a command these flags and --config. It gets the resulting Settings as its first argument."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(config: str | None, **arguments: Any) -> Any:
            from polar_stream.settings import Settings

            flags = {name: arguments.pop(name) for name in names}
            return command(Settings.load(config, **flags), **arguments)

        decorated = click.option("--config", metavar="FILE", help="A TOML file of settings.")(run)
        for name in reversed(names):
            decorated = _FLAGS[name](decorated)
        return decorated

    return decorate
