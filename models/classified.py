"""The axes of the classifier's labels: its measured thresholds, and floors from ordinary authors."""

import json
from collections.abc import Iterator

import numpy as np
from scipy.special import logit

from models.data import TUNE, Data
from polar_stream.axes.axis import Axis, Urgency
from polar_stream.axes.ramp import Ramp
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
# The least that a floor may be. Long timelines alone would give less, but Twitter's users and people who talk coarsely
# hit more often. `llm_voice` has no ramp, since betting tipsters score as high as bots.
_FLOORS = {"violence": 0.03, "toxicity": 0.15, "scam": 0.03, "llm_voice": 0.25}
_RAMPS = {
    "hate": Ramp(0.35, 0.95, 0.007),
    "violence": Ramp(0.35, 0.95, 0.008),
    "toxicity": Ramp(0.5, 1, 0.045),
    "scam": Ramp(0.35, 0.95, 0.012),
}
_POSTS = 100  # of each author
URGENCY = Urgency(alone=0.95, together=0.5, posts=2)


def classified_axes(data: Data) -> Iterator[Axis]:
    posts = data.timelines(TUNE, _POSTS)
    authors = np.array(posts.authors)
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
        counts = by_author(authors, scores > axis.threshold)
        axis.floor = max(derive_floor(*counts), _FLOORS.get(label, axis.floor))
        axis.ramp = ramp.floored(scores, authors, ramp.floor) if (ramp := _RAMPS.get(label)) else None
        axis.usual = round(max(usual_share(*counts), axis.floor / 10), 5)
        axis.centre = round(float(scores.mean()), 5)
        axis.urgent = URGENCY if label == "violence" else None
        yield axis
