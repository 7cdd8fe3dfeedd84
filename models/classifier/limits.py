"""Set each label's thresholds on the tuning part, then see on the test part whether it is good enough to alert."""

import json
from typing import Any

import numpy as np
from scipy.special import expit, logit

from models.classifier import probes
from models.classifier.sets import Sets, Text
from models.classifier.truths import harmless
from polar_stream.embedding.classifier import LABELS, LANGUAGES
from polar_stream.embedding.classifier.shape import LIMITS

# Harassment is so rare that its chances run low. Under 0.6, `hate` is too often counter-speech.
_LOWEST = dict.fromkeys(LABELS, 0.5) | {"hate": 0.6, "toxicity": 0.4}
_LOWEST_ELSEWHERE = _LOWEST | {"violence": 0.35}  # that network met few threats
# The most that may hit of any set of ordinary posts. The floor of `toxicity` is five times its share.
_ORDINARY = dict.fromkeys(LABELS, 0.015) | {"toxicity": 0.03}
_SPARED = 0.02  # of any group of real look-alikes
_WRITTEN = 0.1  # and of those that were written to be hard
_RARITIES = (100, 1000, 10_000)
_ENOUGH = 3  # posts above a threshold, for it to be counted and not extrapolated
# To alert, a label must hit this share of the posts that have it, and no more than that of the source's harmless ones.
_RECALL, _FALSE = 0.2, 0.06


def write(sets: Sets) -> None:
    english, others = _limits(sets, True), _limits(sets, False)
    labels = {
        label: {
            language: _judged(sets, label, language, (english if language == "en" else others)[label])
            for language in LANGUAGES
        }
        for label in LABELS
    }
    LIMITS.write_text(json.dumps({"version": probes.classifier().version, "labels": labels}, indent=1) + "\n")


def _limits(sets: Sets, english: bool) -> dict[str, dict[str, Any]]:
    ordinary, lowest = probes.ordinary(sets, "tune", english), _LOWEST if english else _LOWEST_ELSEWHERE
    groups: list[tuple[str, np.ndarray, float | None]] = [
        (name, _harmless(posts), None) for name, posts in ordinary.items()
    ]
    for name, posts in probes.spared(sets, "tune").items() if english else ():
        groups.append((name, _harmless(posts), _WRITTEN if "model-written" in name else _SPARED))
    pooled, limits = np.concatenate([probes.chances(posts) for posts in ordinary.values()]), {}
    for at, label in enumerate(LABELS):
        needs = {
            name: _passed_by(chances[:, at], share or _ORDINARY[label])
            for name, chances, share in groups
            if _bears(name, label)
        }
        threshold = round(max(lowest[label], *needs.values()), 4)
        limits[label] = {
            "threshold": threshold,
            "set_by": max(needs, key=needs.__getitem__) if threshold > lowest[label] else None,
            "ordinary_rate": round(float(np.mean(pooled[:, at] > threshold)), 5),
            "ordinary_posts": len(pooled),
            "one_in": _rare(pooled[:, at]),
        }
    return limits


def _harmless(posts: probes.Posts) -> np.ndarray:
    """Their chances, but 0 where the words show that a hit may be right: ordinary people do insult each other."""
    truths = [harmless(Text(words, language, 0, {})).truth for words, language in posts]
    return np.where(np.isnan(truths), 0, probes.chances(posts))


def _bears(group: str, label: str) -> bool:
    """A model did write the model-written posts."""
    return not (label == "llm_voice" and "model-written" in group)


def _passed_by(chances: np.ndarray, share: float) -> float:
    """One post is always let through, so that no single post decides for a small group."""
    return float(np.sort(chances)[-1 - max(1, int(share * len(chances)))])


def _rare(chances: np.ndarray) -> dict[str, float]:
    """Where the posts are too few, a threshold takes half the step in log-odds that the one before it took."""
    found: list[float] = []
    for rarity in _RARITIES:
        if len(chances) >= _ENOUGH * rarity:
            found.append(_passed_by(chances, 1 / rarity))
        else:
            found.append(float(expit(1.5 * logit(found[-1]) - 0.5 * logit(found[-2]))))
    return {str(rarity): round(threshold, 5) for rarity, threshold in zip(_RARITIES, found, strict=True)}


def _judged(sets: Sets, label: str, language: str, limit: dict[str, Any]) -> dict[str, Any]:
    if not (trial := probes.trial(sets, label, language)):
        return limit | {"recall": None, "false_hits": None, "alerts": False}
    hits = (probes.chances(posts)[:, LABELS.index(label)] > limit["threshold"] for posts in trial)
    recall, false = (round(float(side.mean()), 3) for side in hits)
    return limit | {"recall": recall, "false_hits": false, "alerts": recall >= _RECALL and false <= _FALSE}
