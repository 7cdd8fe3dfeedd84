"""The time and size of the report for a large store.

    python -m benchmarks.report STATE [--authors 100000]

A new STATE is filled with copies of the demo's authors, each with a vector of its own. All have 10 posts or more,
so every one is a candidate for the similar accounts, and two in 26 have an open alert.
"""

from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from benchmarks.common import print_table
from benchmarks.processes import timed
from harness.stores import multiply
from polar_stream import Monitor, Settings
from polar_stream.demo.feed import demo_posts
from polar_stream.store.store import Store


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
