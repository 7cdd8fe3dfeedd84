"""The axes of the classifier's labels: its measured thresholds, and floors from ordinary authors."""

import json
from collections.abc import Iterator

import numpy as np
from scipy.special import expit, logit

from models.data import TUNE, Data
from polar_stream.axes.axis import Axis, Urgency
from polar_stream.axes.levels import level_at
from polar_stream.axes.scorers.classifier import Classified
from polar_stream.embedding.classifier.shape import LIMITS
from polar_stream.stats.floors import by_author, derive_floor, usual_share

DESCRIPTIONS = {
    "hate": "attacks on people for their race, religion, gender or the like",
    "violence": "threats, and calls for or praise of violence",
    "toxicity": "harassment of a person",
    "scam": "fake giveaways, phishing and get-rich offers",
    "llm_voice": "written in the manner of a language model",
}
_SURE_MARGIN = 1.5  # the least by which a sure hit passes the threshold, in log-odds
_POSTS = 100  # of each author
URGENCY = Urgency(alone=0.9, together=0.5, posts=2)


def classified_axes(data: Data) -> Iterator[Axis]:
    posts = data.timelines(TUNE, _POSTS)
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
        scores = data.scores(axis, posts)
        counts = by_author(np.array(posts.authors), scores > axis.threshold)
        axis.floor, axis.usual = max(derive_floor(*counts), Classified.lowest_floor), round(usual_share(*counts), 5)
        axis.centre = round(float(scores.mean()), 5)
        rare = expit(max(logit(limits["en"]["one_in"]["1000"]) + shifts["en"], _SURE_MARGIN))
        axis.sure = level_at(round(float(rare), 4), scores, np.array(posts.authors))
        axis.urgent = URGENCY if label == "violence" else None
        yield axis
