"""Posts for `llm_voice` in which length and topic say as little as possible about who wrote them."""

import random
import re
from collections import Counter
from dataclasses import replace

from models.data import Row
from polar_stream.text.words import wording

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+")
_TOPIC_RATIO = 12  # a word is the agents' own topic if they use it this many times as often as people do
_PLAIN_WORDS = 300  # the most common ones, which carry the manner and are never swapped


def with_text(row: Row, text: str) -> Row:
    return replace(row, post=replace(row.post, text=text, words=text))


def topic_words(agents: list[Row], people: list[Row]) -> list[str]:
    own, other = _counts(agents), _counts(people)
    scale = own.total() / other.total()
    return [word for word, count in own.most_common(1500) if count > _TOPIC_RATIO * scale * (other[word] + 1)]


def cut_like(agents: list[Row], people: list[Row], rng: random.Random) -> list[Row]:
    """From each post a run of sentences, about as long as some person's post."""
    cuts = {}
    for row in agents:
        sentences = _SENTENCE_END.split(row.post.words)
        wanted, words = max(6, len(rng.choice(people).post.words.split())), []
        for sentence in sentences[rng.choice([0, rng.randrange(len(sentences))]) :]:
            if words and len(words) + len(sentence.split()) / 2 > wanted:
                break
            words += sentence.split()
        if len(words) >= 5:
            cuts[wording(" ".join(words))] = with_text(row, " ".join(words))
    return list(cuts.values())


def off_topic(rows: list[Row], topic: list[str]) -> list[Row]:
    words = set(topic)
    return [row for row in rows if words.isdisjoint(wording(row.post.words).split())]


def on_topic(people: list[Row], topic: list[str], rng: random.Random) -> list[Row]:
    """People's posts, with a third of their less common words swapped for those of the agents' topic."""
    plain = {word for word, _ in _counts(people).most_common(_PLAIN_WORDS)}
    weights = [1 / rank for rank in range(1, len(topic) + 1)]

    def swap(match: re.Match[str]) -> str:
        return rng.choices(topic, weights)[0] if match[0].lower() not in plain and rng.random() < 1 / 3 else match[0]

    return [with_text(row, re.sub(r"\b[A-Za-z]{4,}\b(?!['’])", swap, row.post.words)) for row in people]


def _counts(rows: list[Row]) -> Counter[str]:
    return Counter(word for row in rows for word in wording(row.post.words).split())
