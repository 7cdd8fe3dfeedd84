"""The real tests on simulated hits: the false share of alerts, a day of bad news, and a botnet."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from benchmarks.common import print_table
from harness.simulation import ARRIVALS, SIGNALS, botnet, false_share, news_day, simulated_axis


def _false_shares(runs: int = 20) -> Iterator[list[str]]:
    for arrival in ARRIVALS:
        shares = np.array([[false_share(arrival, signal, 1500, 50, n) for n in range(runs)] for signal in SIGNALS])
        yield [arrival, *(f"{row.mean():.4f} ± {row.std() / runs**0.5:.4f}" for row in shares)]


def _surges(runs: int = 10) -> Iterator[list[object]]:
    for axis, authors in product((simulated_axis(0.01, 0.002), simulated_axis(0.1, 0.02)), (1000, 5000)):
        usual, news, false = np.mean([news_day(axis, authors, seed) for seed in range(runs)], axis=0)
        figures = f"{usual:.1f}", f"{news / usual:.1f}x", false, *(f"{share:.1%}" for share in botnet(axis, authors, 0))
        yield [f"{axis.usual:.1%}, {axis.floor:.0%}", authors, *figures]


if __name__ == "__main__":
    print_table(["Authors arrive", *(f"{signal:.0%} with a signal" for signal in SIGNALS)], _false_shares())
    header = ["Usual share, floor", "Authors", "Alerts a day", "On the news day", "False alerts a run"]
    print_table([*header, "Botnet found", "Others alerted"], _surges())
