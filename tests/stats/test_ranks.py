"""The measures of agreement, against worked examples and against their definitions written out."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from polar_stream.stats.ranks import agreement, auroc, rbo

orders = st.integers(4, 30).flatmap(lambda size: st.permutations(range(size)))


def overlap(first, second, p=2 / 3):
    """Equation 23 of Webber, Moffat and Zobel, on two lists of items."""
    shares = [len({*first[:depth]} & {*second[:depth]}) / depth for depth in range(1, len(first) + 1)]
    return shares[-1] * p ** len(first) + (1 - p) / p * sum(share * p**depth for depth, share in enumerate(shares, 1))


def test_a_worked_example():
    # abcd against bacd. One pair of six is swapped. From the left the lists differ at depth 1, which weighs 1/3.
    # From the right they differ at depth 3, which weighs 4/27, by one item of three.
    found = agreement(np.array([2, 1, 3, 4]), np.array([1, 2, 3, 4]))
    assert found == pytest.approx((4, 4 / 6, 1, 2 / 3, (2 / 3 + 1 - 4 / 81) / 2, (2 / 3 + 1) / 2))


def test_a_reversed_ranking_shares_nothing_in_either_half():
    found = agreement(np.arange(20), -np.arange(20))
    assert (found.tau, found.auroc, found.half_and_half_rbo) == pytest.approx((-1, 0, 0))


@given(orders)
def test_every_measure_matches_its_definition(scores):
    size, half = len(scores), len(scores) // 2
    ours, theirs = np.argsort(scores).tolist(), list(range(size))
    signs = [np.sign(scores[later] - scores[earlier]) for earlier, later in combinations(theirs, 2)]
    assert agreement(np.array(scores), np.array(theirs)) == pytest.approx(
        (
            size,
            np.mean(signs),
            roc_auc_score([item > (size - 1) / 2 for item in theirs], scores),
            overlap(ours, theirs),
            (overlap(ours, theirs) + overlap(ours[::-1], theirs[::-1])) / 2,
            (overlap(ours[:half], theirs[:half]) + overlap(ours[::-1][:half], theirs[::-1][:half])) / 2,
        )
    )


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=2, max_size=20))
def test_ties_do_not_let_the_order_of_the_items_matter(items):
    first, second = np.array(items).T
    assert rbo(first, first) == pytest.approx(1)
    assert rbo(first, second) == pytest.approx(rbo(second[::-1], first[::-1]))
    positive = np.arange(len(items)) % 2 == 0
    assert auroc(first, positive) == pytest.approx(roc_auc_score(positive, first))
