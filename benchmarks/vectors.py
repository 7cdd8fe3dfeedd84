"""What authors' vectors learn, and whom the paper's slur lists would accuse."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from benchmarks.common import on_data, print_table, share
from models.data import TEST, TIMELINES, Data, Row, read_rows
from polar_stream import Monitor, Settings
from polar_stream.embedding import mlm
from polar_stream.pipeline.opening import ModelsAndAxes
from polar_stream.stats.fdr import ALPHA

MLM_STEP = 40  # without the alignment term, the step can be this many times larger
LONG = 100  # posts


def timelines(data: Data, name: str) -> list[list[Row]]:
    """The long histories of unseen authors, in time order."""
    found = defaultdict(list)
    for row in sorted(read_rows(data.folder, name), key=lambda row: row.post.time or 0):
        if row.tenth in TEST:
            found[row.post.author].append(row)
    return [rows for rows in found.values() if len(rows) >= LONG]


def gain(data: Data, rows: list[Row]) -> float:
    """Nats a masked word that the author's vector saves on each post, before it has learnt from that post."""
    head, nobody = data.encoder.head, np.zeros(data.encoder.words_width, np.float32)
    vector, gains = nobody.copy(), []
    posts = data.encoder.encode([row.post.words for row in rows]).masked
    for number, (post, gradient) in enumerate(zip(posts, data.encoder.gradients(posts), strict=True), 1):
        gains.append(head.loss(post, nobody) - head.loss(post, vector))
        mlm.step(vector, vector + MLM_STEP * head.at(gradient, vector), number)
    return float(np.mean(gains))


def gains(data: Data) -> Iterator[list[object]]:
    for name in TIMELINES:
        found = np.array([gain(data, rows[:LONG]) for rows in timelines(data, name)[:30]])
        yield [name, len(found), f"{found.mean():.3f} ± {found.std() / len(found) ** 0.5:.3f}"]


def accused(data: Data) -> Iterator[list[object]]:
    """Word axes read the words view alone, so the fast profile gives the same result."""
    posts = [row.fields for name in TIMELINES for rows in timelines(data, name) for row in rows]
    with Monitor(Settings(profile="fast", axes=["slurs", str(data.folder / "polar_attributes_hate.json")])) as monitor:
        monitor.watch(posts)
        scores = list(monitor.scores())
    for axis in dict.fromkeys(score.axis for score in scores):
        own = [score for score in scores if score.axis == axis]
        permutation = np.mean([score.s > 0 and score.p_permutation_bh <= ALPHA for score in own])
        yield [f"`{axis}`", len(own), f"{permutation:.1%}", share([score.significant for score in own])]


@on_data
def main(data: Data, _: ModelsAndAxes) -> None:
    """The fall in next-post MLM loss with alignment off, and ordinary authors' significance on word lists."""
    print_table(["Timelines", "Authors", "Nats saved"], gains(data))
    print_table(["Word list", "Authors", "Permutation test and BH alone", "`significant`"], accused(data))


if __name__ == "__main__":
    main()
