"""Everything that the networks learn from."""

import random
from collections.abc import Iterable, Iterator
from math import nan

from models.classifier import voice, written
from models.classifier.lessons import UNKNOWN, Lesson, Truth
from models.classifier.sets import UNSEEN, Part, Sets, Text, draw
from models.classifier.truths import corrected, harmless, rated
from polar_stream.embedding.classifier.shape import LANGUAGES
from polar_stream.text.words import wording

# How often a post of each source is met, against the others.
RATED = {
    **{"dynahate": 1, "measuring_hate": 1.3, "cad": 1.3, "edos": 1.3, "hatexplain": 1.5, "stormfront": 3},
    **{"hatemoji": 1, "civil_toxic_spans": 1, "davidson": 0.7},
    **{"de_gahd": 2, "de_germeval18": 1.2, "es_offendes": 0.4, "fr_mlma": 0.7, "ar_mlma": 1, "hi_uli": 0.7},
}
PEOPLE = {
    **{"reddit_college": 0.4, "gitter": 0.2, "congress": 0.4, "reddit2013": 0.25, "reddit_identity_subs": 1.2},
    **{"reddit_trans_posts": 1, "news_accounts": 1.5, "reddit_people": 1, "twitter_people": 1, "rumour_threads": 0.5},
}
# Nobody rated these. A model labelled some of their posts, and the others teach only their meaning.
_UNRATED = ["voat", "telegram_far_right", "ira_timelines", "ira_days_2017", "twitter_bots_short", "twibot20_sample"]
_UNRATED += ["reddit_bots_short", "twitter_stream"]
_MOST = 100_000  # posts of one set
_LONGEST = 700  # characters of a rated post; in a longer one, what it was rated for may lie past the window
_RUN = 80  # words


def course(sets: Sets) -> list[Lesson]:
    lessons = [*_rated(sets), *_people(sets), *_scams(sets), *_voices(sets), *_unrated(sets)]
    lessons = [*map(corrected, lessons), *written.lessons("fit")]
    # Some texts are in two sets.
    kept_out = {
        wording(text.words)
        for name in (*RATED, *PEOPLE, *UNSEEN, "x_crypto_scams")
        for part in ("tune", "test")
        for text in sets.read(name, part, LANGUAGES)
    }
    return [lesson for lesson in lessons if wording(lesson.words) not in kept_out]


def rated_lessons(sets: Sets, source: str, part: Part) -> list[Lesson]:
    return [rated(text, source) for text in sets.read(source, part, LANGUAGES) if len(text.words) <= _LONGEST]


def _rated(sets: Sets) -> Iterator[Lesson]:
    for source, times in RATED.items():
        for lesson in rated_lessons(sets, source, "fit"):
            scarce = 3 if lesson.truth.violence >= 0.4 or (source == "es_offendes" and lesson.truth.hate == 1) else 1
            yield lesson._replace(times=times * scarce, source=f"rated/{source}")


def _people(sets: Sets) -> Iterator[Lesson]:
    posts = {name: draw(sets.read(name, "fit"), _MOST) for name in PEOPLE}
    posts |= {
        name: sets.accounts(name, "human", "fit", LANGUAGES) for name in ("tweepfake", "botornot_en", "botornot_fr")
    }
    posts["twitter_stream"] = sets.read("twitter_stream", "fit", LANGUAGES[1:])
    for name, texts in posts.items():
        for text in _runs(texts):
            yield harmless(text)._replace(times=PEOPLE.get(name, 1), source=f"people/{name}")


def _scams(sets: Sets) -> Iterator[Lesson]:
    """Each source gives both sides, so that its markup and topic tell nothing. Self-promotion is not a scam."""
    scams = {"scam": 1, "clean": 0, "ham": 0, "promo": 0.15}
    for source in ("x_crypto_scams", "youtube_spam"):
        for text in sets.read(source, "fit"):
            truth = Truth(nan, 0, nan, scams.get(text.label, nan), nan)
            yield Lesson(text.words, truth, times=5 if text.label == "scam" else 3, source=f"scams/{source}")


def _voices(sets: Sets) -> Iterator[Lesson]:
    rng, agent = random.Random(0), UNKNOWN._replace(llm_voice=1)
    agents = [text.words for text in sets.read("moltbook", "fit")]
    people = [
        one.words for name in ("reddit_college", "congress", "gitter") for one in draw(sets.read(name, "fit"), 6000)
    ]
    topic, cuts = voice.topic_words(agents, people), voice.cut_like(agents * 3, people, rng)
    mimics = voice.on_topic(voice.cut_like(draw(people, 6000), people, rng), topic, rng)
    for texts, truth, times in (
        (draw(cuts, 8000), agent, 0.4),
        (draw(voice.off_topic(cuts, topic), 8000), agent, 0.7),
        ([" ".join(words.split()[:_RUN]) for words in draw(agents, 3000)], agent, 0.5),
        (mimics, UNKNOWN._replace(llm_voice=0), 0.7),
    ):
        yield from (Lesson(words, truth, times=times, source="voices/moltbook") for words in texts)
    for name in ("botornot_en", "botornot_fr"):  # some of these bots' posts were copied from people
        for text in sets.accounts(name, "bot", "fit", LANGUAGES):
            yield Lesson(text.words, UNKNOWN._replace(llm_voice=0.9), text.language, 3, f"voices/{name}")


def _unrated(sets: Sets) -> Iterator[Lesson]:
    for name in _UNRATED:
        for text in _runs(draw(sets.read(name, "fit"), _MOST)):  # all are older than chat models
            yield Lesson(text.words, UNKNOWN._replace(llm_voice=0), times=0.45, source=f"unrated/{name}")


def _runs(texts: Iterable[Text]) -> Iterator[Text]:
    """A long post gives several runs of words, as the run time's windows do."""
    for text in texts:
        words = text.words.split()
        for start in range(0, min(max(1, len(words) - _RUN // 4), 4 * _RUN), _RUN):
            yield text._replace(words=" ".join(words[start : start + _RUN]))
