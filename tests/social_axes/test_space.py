"""The axis, its augmentation and its intervals, on vectors whose truth is known."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from polar_stream.research.communities.evidence import examine
from polar_stream.social_axes.ranking import SocialAxis
from polar_stream.social_axes.space import CommunityPosts, Space, Totals
from polar_stream.stats.vectors import unit


def axis_of(vectors, augment, whiten=False):
    names = [str(row) for row in range(len(vectors))]
    totals = Totals(names, len(names), np.ones(len(names), int), [vectors.astype(np.float32)])
    return SocialAxis.of(Space(totals, whiten), [("0", "1")], augment)


def as_the_paper_says(vectors):
    """The pairs and the scores, with the seeds 0 and 1."""
    vectors, pairs = unit(vectors), [(0, 1)]
    near = [np.argsort(-vectors @ vector)[1:11] for vector in vectors]
    candidates = [pair for one, own in enumerate(near) for other in own for pair in ((one, other), (other, one))]
    candidates.sort(key=lambda pair: -unit(vectors[pair[1]] - vectors[pair[0]]) @ (vectors[1] - vectors[0]))
    for pair in candidates:
        if len(pairs) < 10 and not set(pair) & set(np.ravel(pairs)):
            pairs.append(pair)
    return pairs, vectors @ unit(np.mean([vectors[right] - vectors[left] for left, right in pairs], axis=0))


@given(st.integers(0, 10_000), st.integers(30, 60))
def test_without_whitening_the_ranking_is_the_papers(seed, size):
    vectors = np.random.default_rng(seed).standard_normal((size, 8))
    axis, (pairs, scores) = axis_of(vectors, augment=True), as_the_paper_says(vectors)
    assert axis.pairs == pairs
    assert {int(place.community): place.score for place in axis.places()} == pytest.approx(
        dict(enumerate(scores)), abs=1e-5
    )


@pytest.mark.parametrize("whiten", [False, True])
def test_augmentation_finds_the_two_sides_of_other_topics(whiten):
    topics = np.random.default_rng(0).standard_normal((30, 63))
    vectors = np.array([[*topic, side] for topic, side in product(topics, (-1, 1))])
    pairs = axis_of(vectors, augment=True, whiten=whiten).pairs
    assert len(pairs) == 10 and all(left % 2 == 0 and right == left + 1 for left, right in pairs)


@given(st.integers(0, 10_000), st.integers(2, 12), st.booleans())
def test_a_few_communities_with_twins_among_them_still_get_finite_scores(seed, size, whiten):
    vectors = np.random.default_rng(seed).standard_normal((size, 16))
    axis = axis_of(np.vstack([vectors, vectors[-1:]]), augment=True, whiten=whiten)
    assert len({row for pair in axis.pairs for row in pair}) == 2 * len(axis.pairs)
    assert all(abs(place.score) <= 1.0001 and np.isfinite(place.z) for place in axis.places())


def test_the_bootstrap_error_is_that_of_drawing_the_posts_anew():
    rng = np.random.default_rng(0)
    centres, owners = rng.standard_normal((40, 12)), np.repeat(np.arange(40), 60)

    def draw():
        vectors = (centres[owners] + 1.5 * rng.standard_normal((len(owners), 12))).astype(np.float32)
        totals = Totals.of(map(str, range(40)), [], [CommunityPosts(owners.astype(str), owners, [vectors])])
        return SocialAxis.of(Space(totals, whiten=True), [("0", "1")], augment=False), vectors

    def read(names):
        kept = np.isin(owners.astype(str), names or axis.space.names)
        return [CommunityPosts(owners[kept].astype(str), owners[kept], [vectors[kept]])]

    spread = np.std(
        [[z for _, z in sorted((int(p.community), p.z) for p in draw()[0].places())] for _ in range(200)], 0
    )
    axis, vectors = draw()
    errors, _ = examine(axis, read, draws=400, pulls=0, seed=0)
    assert np.median(errors / spread) == pytest.approx(1, abs=0.15)
