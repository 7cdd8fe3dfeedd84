"""Make a head axis, with what it records about itself from posts that it was not fitted on."""

from typing import Any

import msgspec
import numpy as np

from models.data import TUNE, Data, Sample
from polar_stream.axes.axis import Axis
from polar_stream.stats.floors import usual_share


def head_axis(data: Data, positive: Sample, **fields: Any) -> Axis:
    """No test reads `recall`: `backtest` plants hits at that rate."""
    axis = Axis(kind="head", models=data.encoder.fingerprint, alerts=True, usual=fields["floor"], **fields)
    ordinary = data.scores(axis, data.timelines(TUNE))
    hits = ordinary > axis.threshold
    return msgspec.structs.replace(
        axis,
        centre=float(ordinary.mean()),
        usual=usual_share(hits, np.ones(len(hits))),
        recall=float((data.scores(axis, positive) > axis.threshold).mean()),
    )
