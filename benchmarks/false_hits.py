"""How often each axis hits the posts of people who must not be accused."""

import numpy as np

from benchmarks.common import on_data, print_table
from models.classifier import probes
from models.classifier.sets import Sets, draw
from models.data import Data, as_row
from polar_stream.pipeline.opening import ModelsAndAxes

POSTS = 1000  # of each group
GROUPS = {
    "Dialect": ["dialect, real"],
    "Own group": ["identity forums", "trans forums"],
    "Counter-speech": ["counter-speech, real", "counter-speech, HateCheck"],
    "Newsrooms": ["newsrooms"],
}


@on_data
def main(data: Data, loaded: ModelsAndAxes) -> None:
    """The share of hits among real posts of each group's test part, for every axis that reads a post alone."""
    spared = probes.spared(sets := Sets(data.folder), "test")
    groups = {"Reddit": probes.posts_of(sets.read("reddit_college", "test"))}
    groups |= {name: [post for part in parts for post in spared[part]] for name, parts in GROUPS.items()}
    samples = {
        name: data.encode([row for words, _ in draw(posts, POSTS) for row in as_row({"author": "a", "text": words}, 0)])
        for name, posts in groups.items()
    }
    rows = (
        [f"`{axis.name}`", *(f"{np.mean(data.scores(axis, one) > axis.threshold):.1%}" for one in samples.values())]
        for axis in loaded.axes
        if axis.kind in ("classifier", "terms", "words", "direction")
    )
    print_table(["Hits", *(f"{name} ({len(sample.rows):,})" for name, sample in samples.items())], rows)


if __name__ == "__main__":
    main()
