"""Communities' vectors from the daemon's store."""

from collections.abc import Sequence

import numpy as np

from polar_stream.errors import PolarError
from polar_stream.social_axes.space import Totals
from polar_stream.store.store import Store


def stored_views(store: Store, wanted: Sequence[str]) -> list[str]:
    """Those that are `wanted`, or else the best that the store has."""
    assert store.setup
    present = ["words", "meaning"] if store.setup.profile == "full" else ["words"]
    if missing := [name for name in wanted if name not in present]:
        raise PolarError(f"the store has only the {' and '.join(present)} view; the encoder {missing[0]} needs POSTS")
    return list(wanted) or present[-1:]


def stored_totals(store: Store, views: Sequence[str], at_least: int = 1) -> Totals:
    with store.read() as transaction:
        found = [community for community in transaction.communities.find() if community.posts >= at_least]
        words = len(transaction.axes.reference.gradient)
    if len(found) < 2:
        raise PolarError(f"a ranking needs 2 communities with {at_least} or more posts; the store has {len(found)}")
    found.sort(key=lambda community: community.name)
    sums = np.array([community.vector * community.posts for community in found])
    parts = {"words": sums[:, :words], "meaning": sums[:, words:]}
    names, posts = [community.name for community in found], np.array([community.posts for community in found])
    return Totals(names, len(names), posts, [parts[view] for view in views])
