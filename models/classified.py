"""The axes of the classifier's labels: its measured thresholds, and floors from ordinary authors."""

import json
from collections.abc import Iterator

import numpy as np
from scipy.special import logit

from models.data import TUNE, Data
from polar_stream.axes.axis import Axis, Urgency
from polar_stream.axes.levels import level_at
from polar_stream.axes.scorers.classifier import Classified
from polar_stream.embedding.classifier.shape import LIMITS
from polar_stream.stats.floors import by_author, usual_share

DESCRIPTIONS = {
    "hate": "attacks on people for their race, religion, gender or the like",
    "violence": "threats, and calls for or praise of violence",
    "toxicity": "harassment of a person",
    "scam": "fake giveaways, phishing and get-rich offers",
    "llm_voice": "written in the manner of a language model",
}
_SURE = {"toxicity": 0.85}  # elsewhere, twice the odds of a hit
# About what they hit of counter-speech, and of coarse but friendly talk.
_LOWEST_FLOORS = {"hate": 0.05, "toxicity": 0.15}
_VOICE_FLOOR = 0.25
_POSTS = 100  # of each author
URGENCY = Urgency(alone=0.965, together=0.75, posts=2)


def classified_axes(data: Data) -> Iterator[Axis]:
    """A floor must hold on each kind of platform, so it is the higher of those from two crowds."""
    people = data.labels("botornot_en")
    tweets = data.timelines(TUNE, _POSTS, ("reddit_people", "twitter_people", "botornot_en"))
    crowds = data.timelines(TUNE, _POSTS), tweets.where(people.get(author) != "bot" for author in tweets.authors)
    for label, limits in json.loads(LIMITS.read_text())["labels"].items():
        shifts = {language: round(-float(logit(limit["threshold"])), 3) for language, limit in limits.items()}
        languages = [language for language, limit in limits.items() if limit["alerts"]]
        axis = Axis(
            name=label,
            scorer=Classified(label=label, shifts=shifts),
            description=DESCRIPTIONS[label],
            alerts=bool(languages),
            languages=languages or ["en"],
            threshold=0.5,
            floor=Classified.lowest_floor,
            usual=Classified.lowest_floor,
            recall=limits["en"]["recall"],
        )
        scored = [(data.scores(axis, crowd), np.array(crowd.authors)) for crowd in crowds]
        floors = [level_at(axis.threshold, *crowd).floor for crowd in scored]
        axis.floor = max(*floors, _LOWEST_FLOORS.get(label, axis.floor))
        axis.sure = max((level_at(_SURE.get(label, 0.67), *crowd) for crowd in scored), key=lambda level: level.floor)
        if label == "llm_voice":  # betting tipsters hit as often and as surely as bots, and would set a floor of 56%
            axis.floor, axis.sure = _VOICE_FLOOR, None
        scores, authors = scored[0]
        axis.usual = round(usual_share(*by_author(authors, scores > axis.threshold)), 5)
        axis.centre = round(float(scores.mean()), 5)
        axis.urgent = URGENCY if label == "violence" else None
        yield axis
