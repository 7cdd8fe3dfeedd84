"""The `hate` axis: quick layers pick the suspects, and layers over the review model's features judge them."""

import msgspec
import numpy as np
from scipy.special import logit

from models.data import FIT, Data, Sample, read_rows
from models.hate_posts import contrast_groups, labelled_groups, unseen_hate
from models.heads import head_axis
from models.layers import Group, train
from polar_stream.axes.axis import Axis, Review

SUSPECTS = 0.02  # of ordinary posts
GATE = 0.01  # the quick score that makes a suspect: about what the review gives the least suspect of them
THRESHOLD, FLOOR = 0.5, 0.01


def fit_hate(data: Data, without: str = "") -> Axis:
    """`without` leaves one of the labelled sources out."""
    groups = labelled_groups(data, without) + contrast_groups(data)
    ordinary = data.timelines(FIT)
    hateful = np.concatenate([sample.features for sample, positive, _ in groups if positive])
    # Without titles on every topic, it suspects a tenth of them for their topic alone, and the review is slow.
    titles = data.encode([row for row in read_rows(data.folder, "reddit2013") if row.tenth in FIT][::4])
    others = [Group(ordinary.draw(40_000).features, False, 1.5), Group(titles.features, False, 1)]
    quick = train([Group(hateful, True, 1), *others], steps=2000, units=64)
    chances = quick.chance(ordinary.features)
    quick = msgspec.structs.replace(
        quick, offset=quick.offset + float(logit(GATE) - logit(np.quantile(chances, 1 - SUSPECTS)))
    )
    groups.append((ordinary.take(np.argsort(-chances)[: int(2 * SUSPECTS * len(chances))]), False, 1.5))
    groups.append((ordinary.draw(2000), False, 0.3))

    def reviewed(sample: Sample) -> np.ndarray:
        return np.hstack([sample.features, data.encoder.review(sample.texts)])

    judge = train([Group(reviewed(sample), *rest) for sample, *rest in groups], steps=1500, noise=1.3)
    return head_axis(
        data,
        unseen_hate(data),
        name="hate",
        description="attacks on people for their race, religion, gender or the like",
        threshold=THRESHOLD,
        floor=FLOOR,
        layers=quick,
        review=Review(GATE, data.encoder.reviewer.fingerprint, judge),
    )
