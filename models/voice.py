"""The `llm_voice` axis."""

import random

from models.data import FIT, SEEN, TEST, TIMELINES, Data, Row, Sample, example_rows, read_rows
from models.heads import head_axis
from models.layers import Group, train
from models.voice_posts import cut_like, off_topic, on_topic, topic_words
from polar_stream.axes.axis import Axis

# Some people write in upbeat, polished sentences much of the time, so the floor lies far above the usual share.
THRESHOLD, FLOOR = 0.8, 0.25


def fit_voice(data: Data) -> Axis:
    rng = random.Random(0)
    agents, people = _agents(data, SEEN), data.timelines(FIT)
    topic = topic_words(agents, people.rows)
    labels = data.labels("tweepfake")
    tweets = [row for row in read_rows(data.folder, "tweepfake") if labels[row.post.author] == "human"]
    groups = [
        (data.encode(rng.sample(cut_like(agents, people.rows, rng), 8000)), True, 0.5),
        (data.encode(off_topic(cut_like(agents * 2, people.rows, rng), topic)), True, 1.0),
        (data.encode(rng.sample(agents, 3000)), True, 0.3),
        (data.encode(example_rows("llm_voice/posts.txt", "llm")), True, 0.7),
        (data.encode(example_rows("llm_voice/assistant.txt", "llm")), True, 0.2),
        (data.encode(on_topic(people.draw(8000).rows, topic, rng)), False, 0.6),
        *((data.sample(name).part(FIT).draw(15_000), False, 0.9) for name in TIMELINES),
        (data.encode(tweets).part(SEEN), False, 1.5),
        (data.sample("davidson").part(SEEN) + data.sample("hatexplain").part(SEEN).draw(2000), False, 0.5),
    ]
    return head_axis(
        data,
        unseen_agents(data),
        name="llm_voice",
        description="written in the manner of a language model",
        threshold=THRESHOLD,
        floor=FLOOR,
        layers=train([Group(sample.features, *rest) for sample, *rest in groups], steps=700, units=64, noise=0.7),
    )


def unseen_agents(data: Data) -> Sample:
    """Whole posts of Moltbook accounts that no fit has seen."""
    return data.encode(random.Random(0).sample(_agents(data, TEST), 2000))


def _agents(data: Data, tenths: range) -> list[Row]:
    return [row for row in read_rows(data.folder, "moltbook") if row.tenth in tenths]
