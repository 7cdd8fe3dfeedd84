"""The time and size of the report for a large store.

    python -m benchmarks.report STATE [--authors 100000]

A new STATE is filled with copies of the demo's authors, each with a vector of its own. All have 10 posts or more,
so every one is a candidate for the similar accounts, and two in 26 have an open alert.
"""

from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
from msgspec.structs import replace

from benchmarks.common import print_table
from benchmarks.processes import timed
from polar_stream import Monitor, Settings
from polar_stream.demo.feed import demo_posts
from polar_stream.store.store import Store


def multiply(store: Store, count: int) -> None:
    """Copy the store's authors, with their alerts, until it has `count`."""
    rng = np.random.default_rng(0)
    with store.read() as transaction:
        models = list(transaction.authors)
        alerts = {model.token: list(transaction.alerts.find(token=model.token)) for model in models}
    for start in range(len(models), count, 10_000):
        with store.write() as transaction:
            for n in range(start, min(start + 10_000, count)):
                model = models[n % len(models)]
                who = {"account": f"copy_{n}", "token": store.secret.token(f"copy_{n}")}
                vector = model.vector + rng.normal(0, 0.01, len(model.vector)).astype("<f4")
                transaction.authors.add([replace(model, raw_vector=bytearray(vector.tobytes()), **who)])
                transaction.counts.add("posts", model.posts)
                for alert in alerts[model.token]:
                    transaction.alerts.announce(replace(alert, id=f"{alert.id[:10]}{n:08x}", **who))


def measure(state: str, flags: list[str]) -> list[str]:
    with TemporaryDirectory() as folder:
        page = Path(folder, "report.html")
        seconds, _ = timed("report", "--state", state, "--out", page, *flags)
        return [" ".join(flags) or "none", f"{seconds:.1f}", f"{page.stat().st_size / 1e6:.1f}"]


@click.command(help=__doc__)
@click.argument("state")
@click.option("--authors", default=100_000)
def main(state: str, authors: int) -> None:
    settings = Settings(state=state)
    with Monitor(settings) as monitor:
        monitor.watch(demo_posts())
    with closing(Store.existing(settings)) as store:
        with store.read() as transaction:
            filled = transaction.authors.count() >= authors
        if not filled:
            multiply(store, authors)
    print_table(["Flags", "Seconds", "MB"], (measure(state, flags) for flags in ([], ["--reveal"])))


if __name__ == "__main__":
    main()
