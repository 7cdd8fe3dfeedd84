"""The axes that are fitted as `axis fit --examples` does it, from the lists in examples/."""

import numpy as np

from models.data import FIT, Data, example_rows
from polar_stream.axes.fitting import Fit, Labelled, fit_axis
from polar_stream.axes.reference import Reference
from polar_stream.history.fit import with_examples

DESCRIPTIONS = {
    "promo": "calls to buy, subscribe or use a code",
    "newswire": "impersonal headlines and agency copy",
}


def fit_from_examples(name: str, data: Data, reference: Reference) -> Fit:
    """None of them alerts: their recall is known only on model-written posts."""
    posts = data.timelines(FIT).draw(20_000)
    everyone = np.ones(len(posts.rows), bool)
    authors = np.unique(posts.authors, return_inverse=True)[1]
    ordinary = Labelled(posts.vectors, authors, ~everyone, False, everyone)
    pos, neg = (data.encode(example_rows(f"{name}/{pole}.txt", pole)).vectors for pole in ("pos", "neg"))
    fit = fit_axis(name, with_examples(ordinary, pos, neg), reference, DESCRIPTIONS[name])
    fit.axis.alerts = False
    return fit
