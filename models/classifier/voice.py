"""Lessons for `llm_voice` in which length and topic say as little as possible about who wrote a post."""

import random
import re
from collections import Counter

from polar_stream.text.words import wording

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+")
_TOPIC_RATIO = 12  # a word is the agents' own topic if they use it this many times as often as people do
_PLAIN_WORDS = 300  # the most common ones, which carry the manner and are never swapped


def topic_words(agents: list[str], people: list[str]) -> list[str]:
    own, other = _counts(agents), _counts(people)
    scale = own.total() / other.total()
    return [word for word, count in own.most_common(1500) if count > _TOPIC_RATIO * scale * (other[word] + 1)]


def cut_like(posts: list[str], people: list[str], rng: random.Random) -> list[str]:
    """From each post a run of sentences, about as long as some person's post."""
    cuts = {}
    for post in posts:
        sentences = _SENTENCE_END.split(post)
        wanted = min(45, max(8, len(rng.choice(people).split())))
        words: list[str] = []
        for sentence in sentences[rng.choice([0, rng.randrange(len(sentences))]) :]:
            if words and len(words) + len(sentence.split()) / 2 > wanted:
                break
            words += sentence.split()
        if len(words) >= 6:
            cuts[wording(" ".join(words))] = " ".join(words)
    return list(cuts.values())


def off_topic(posts: list[str], topic: list[str]) -> list[str]:
    words = set(topic)
    return [post for post in posts if words.isdisjoint(wording(post).split())]


def on_topic(people: list[str], topic: list[str], rng: random.Random) -> list[str]:
    """People's posts, with a third of their less common words swapped for those of the agents' topic."""
    plain = {word for word, _ in _counts(people).most_common(_PLAIN_WORDS)}
    weights = [1 / rank for rank in range(1, len(topic) + 1)]

    def swap(match: re.Match[str]) -> str:
        return rng.choices(topic, weights)[0] if match[0].lower() not in plain and rng.random() < 1 / 3 else match[0]

    return [re.sub(r"\b[A-Za-z]{4,}\b(?!')", swap, post) for post in people]


def _counts(posts: list[str]) -> Counter[str]:
    return Counter(word for post in posts for word in wording(post).split())
