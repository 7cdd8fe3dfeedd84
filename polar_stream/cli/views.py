"""`polar-stream view`: list and set."""

import sys
from typing import TYPE_CHECKING

import click

from polar_stream.cli.options import READING, with_settings
from polar_stream.text.escaping import write_csv

if TYPE_CHECKING:
    from polar_stream.settings import Settings
    from polar_stream.store.store import Store


@click.group()
def view() -> None:
    """See and change the models behind a store's vectors."""


@view.command("list")
@with_settings("state")
def list_views(settings: Settings) -> None:
    """Print CSV of the store's views."""
    from polar_stream.store.store import Store

    _print(Store.existing(settings))


@view.command("set")
@click.argument("history", metavar="[HISTORY...]", nargs=-1)
@with_settings("state", "profile", "words_model", "meaning_model", "threads", *READING)
def set_views(settings: Settings, history: tuple[str, ...]) -> None:
    """Add, replace or drop a view. Running workers stop, and must be started again.

    Models other than the default ones need a HISTORY of ordinary posts, for their reference.
    """
    from polar_stream.history.views import change_views
    from polar_stream.store.store import Store

    change_views(store := Store.existing(settings), settings, history)
    _print(store)


def _print(store: Store) -> None:
    setup = store.setup
    assert setup
    rows = ([name, getattr(setup, f"{name}_model"), version] for name, version in setup.versions.items())
    write_csv(sys.stdout, ["view", "model", "version"], rows)


COMMANDS = [view]
