"""Commands that learn from past posts: axis fit, calibrate and backtest."""

import logging
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from polar_stream.cli.options import MODELS, READING, with_settings
from polar_stream.errors import PolarError
from polar_stream.text.escaping import write_csv

if TYPE_CHECKING:
    from polar_stream.settings import Settings

log = logging.getLogger(__name__)

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.argument("name")
@click.argument("posts", metavar="POSTS...", nargs=-1, required=True)
@click.option("--labels", type=_FILE, metavar="CSV", help="Known accounts, in the columns author and label.")
@click.option("--positive", metavar="LABEL", help="The positive pole's label. All others are negative.")
@click.option("--examples", type=_FILE, help="Posts of the positive pole, one a line. POSTS are then ordinary posts.")
@click.option("--negative-examples", type=_FILE, help="Posts that look like the examples and are not.")
@click.option("--description", default="", help="A few words for the reason of each alert.")
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), required=True, help="The axis file to write.")
@with_settings("state", *MODELS, *READING)
def fit(
    settings: Settings,
    name: str,
    posts: tuple[str, ...],
    labels: Path | None,
    positive: str | None,
    examples: Path | None,
    negative_examples: Path | None,
    description: str,
    out: Path,
) -> None:
    """Fit an axis from known accounts, from the posts' own "label" field, or from examples."""
    from collections import Counter

    from polar_stream.axes.axis import check_name
    from polar_stream.axes.fitting import fit_axis
    from polar_stream.history import fit as sources
    from polar_stream.history.labels import by_account, check_label, read_labels, read_lines
    from polar_stream.outputs.exports.overwriting import check_outputs
    from polar_stream.pipeline.opening import ModelsAndAxes

    check_name(name)
    if bool(examples) == bool(positive) or (examples and labels) or (negative_examples and not examples):
        raise click.UsageError("give --positive (with --labels for known accounts), or else --examples")
    if not out.parent.is_dir():
        raise PolarError(f"cannot write {out}: there is no folder {out.parent}")
    check_outputs([out], [*posts, labels, examples, negative_examples, settings.secret_file])
    loaded = ModelsAndAxes.of(settings)
    if examples:
        negatives = read_lines(negative_examples) if negative_examples else []
        labelled = sources.from_examples(posts, read_lines(examples), negatives, loaded)
    elif labels:
        known = read_labels(labels)
        check_label(str(positive), Counter(known.values()))
        labelled = sources.from_accounts(posts, by_account(known, loaded.token), str(positive), loaded)
    else:
        labelled = sources.from_posts(posts, str(positive), loaded)
    result = fit_axis(name, labelled, loaded.reference, description)
    out.write_bytes(result.axis.encode())
    print(*sources.report(result, labelled), sep="\n")
    if result.silent:
        log.warning("warning: the axis ranks authors but will not alert: %s.", result.silent)
    log.info("wrote %s; use it with `watch --axes %s`, or `axis add %s --state S`", out, out, out)


@click.command()
@click.argument("history", metavar="HISTORY...", nargs=-1, required=True)
@click.option("--exclude", type=_FILE, help="Known bad accounts to leave out, one id or token a line.")
@click.option("--labels", type=_FILE, metavar="CSV", help="Leave out the accounts that it labels --positive.")
@click.option("--positive", metavar="LABEL")
@with_settings("state", "axes", "alpha", *MODELS, *READING)
def calibrate(
    settings: Settings, history: tuple[str, ...], exclude: Path | None, labels: Path | None, positive: str | None
) -> None:
    """Derive a store's reference and floors from your own ordinary posts. This restarts its tests.

    Accounts with a confirmed alert are left out too.
    """
    from collections import Counter

    from polar_stream.history.calibrate import apply, calibrate
    from polar_stream.history.labels import check_label, read_labels, read_lines
    from polar_stream.pipeline.opening import ModelsAndAxes, check_axes
    from polar_stream.store.store import Store
    from polar_stream.store.tables.alerts import AlertFilter

    if not settings.state or bool(labels) != bool(positive):
        raise click.UsageError(
            "--labels and --positive go together" if settings.state else "give --state, the store to calibrate"
        )
    bad = set(read_lines(exclude) if exclude else ())
    if labels and positive:
        known = read_labels(labels)
        check_label(positive, Counter(known.values()))
        bad |= {author for author, label in known.items() if label == positive.casefold()}
    store = Store.open(settings)
    loaded = ModelsAndAxes(settings, store)
    if loaded.stored:
        check_axes(settings, store, loaded.setup)
        with store.read() as transaction:
            confirmed = transaction.alerts.find(AlertFilter(verdict="confirmed"))
            bad |= {author.token for alert in confirmed for author in alert.authors}
    left_out: set[str] = set()

    def excluded(account: str) -> bool:
        if account in bad or store.secret.token(account) in bad:
            left_out.add(account)
        return account in left_out

    calibration = calibrate(history, loaded, excluded)
    if (exclude or labels) and not left_out:
        raise PolarError(f"no account of {exclude or labels} is in the history, so nothing was changed; check the file")
    apply(calibration, loaded, store)
    log.info("calibrated on %d posts, leaving out %d accounts", calibration.reference.posts, len(left_out))
    pairs = zip(calibration.before, calibration.after, strict=True)
    rows = ([new.name, new.threshold, new.usual, old.floor, new.floor] for old, new in pairs)
    write_csv(sys.stdout, ["axis", "threshold", "hit_share", "floor_before", "floor"], rows)


@click.command()
@click.argument("history", metavar="HISTORY...", nargs=-1, required=True)
@with_settings("state", "axes", "alpha", *MODELS, *READING)
def backtest(settings: Settings, history: tuple[str, ...]) -> None:
    """Print CSV of the alerts that these settings would have raised, and how soon they find planted changes."""
    from polar_stream.history.backtest import Result, backtest
    from polar_stream.pipeline.opening import ModelsAndAxes

    write_csv(sys.stdout, Result._fields, list(backtest(history, ModelsAndAxes.of(settings))))


COMMANDS = [calibrate, backtest]
