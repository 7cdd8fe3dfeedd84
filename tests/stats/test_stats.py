import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from polar_stream.stats import betting, fdr
from polar_stream.stats.association import SHUFFLES, association
from polar_stream.stats.change import find_onset
from polar_stream.stats.floors import HIGHEST, LOWEST, derive_floor
from polar_stream.stats.vectors import unit

seeds = st.integers(0, 2**32 - 1)
shares = st.sampled_from([0.0, 0.5, 1.0])
floors = st.floats(0.005, 0.8)


def words_and_authors(seed, authors=5):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(authors, 16)), unit(rng.normal(size=(7, 16))), unit(rng.normal(size=(6, 16)))


@pytest.mark.parametrize("seed", range(4))
def test_s_and_its_p_match_scipy(seed):
    vectors, pos, neg = words_and_authors(seed)

    def statistic(a, b, axis):
        return (a.mean(axis) - b.mean(axis)) / np.concatenate([a, b], axis).std(axis)

    for vector, s, p in zip(vectors, *association(vectors, pos, neg), strict=True):
        cosines = pos @ unit(vector), neg @ unit(vector)
        exact = stats.permutation_test(cosines, statistic, vectorized=True, n_resamples=np.inf)
        assert s == pytest.approx(exact.statistic)
        wanted = np.mean(np.abs(exact.null_distribution) >= abs(s) - 1e-12)
        assert p == pytest.approx(wanted, abs=4 * np.sqrt(wanted * (1 - wanted) / SHUFFLES) + 1 / SHUFFLES)


@given(seeds, st.floats(1e-3, 1e3))
def test_an_authors_s_and_p_depend_neither_on_length_nor_on_other_authors(seed, scale):
    vectors, pos, neg = words_and_authors(seed)
    together, alone = association(vectors, pos, neg), association(vectors[:1] * scale, pos, neg)
    assert np.allclose(np.array(together)[:, :1], alone)


def test_a_zero_vector_is_no_evidence():
    _, pos, neg = words_and_authors(0)
    assert np.array(association(np.zeros((1, 16)), pos, neg)).tolist() == [[0], [1]]


@given(st.lists(st.floats(1e-12, 1), min_size=1, max_size=60), st.floats(0.01, 0.5))
def test_plain_bh_and_step_up_with_equal_weights_match_scipy(ps, alpha):
    adjusted = stats.false_discovery_control(ps)
    assert fdr.adjusted(np.array(ps)) == pytest.approx(adjusted, rel=1e-9)
    found = set(fdr.step_up({index: p * len(ps) for index, p in enumerate(ps)}, 0, alpha))
    assert set(np.flatnonzero(adjusted < alpha * (1 - 1e-9))) <= found
    assert found <= set(np.flatnonzero(adjusted <= alpha * (1 + 1e-9)))


@given(st.lists(st.floats(1e-3, 3), min_size=1, max_size=60))
def test_deciding_as_tests_come_rejects_what_one_decision_at_the_end_does(qs):
    waiting, rejected = {}, set()
    for test, q in enumerate(qs):
        waiting[test] = q
        for found in fdr.step_up(waiting, len(rejected), 0.05):
            rejected.add(found)
            del waiting[found]
    assert rejected == set(fdr.step_up(dict(enumerate(qs)), 0, 0.05))


def test_the_weights_sum_to_less_than_one():
    # A weight never rises, so each block of arrivals weighs at most its first one's weight times its length.
    edges = np.unique(np.geomspace(1, 1e15, 200_000).astype(np.int64)).tolist()
    total = sum((end - start) / fdr.weighted(1.0, start) for start, end in zip(edges, edges[1:], strict=False))
    assert 0.95 < total < 1


@given(st.lists(shares, max_size=50), floors)
def test_at_the_floor_the_next_e_value_is_expected_to_equal_this_one(past, floor):
    wealth, now = betting.start(), 1.0
    for burst, share in enumerate(past):
        now = betting.bet(wealth, burst, share, floor)
    hit, miss = (betting.bet(list(wealth), len(past), share, floor) for share in (1.0, 0.0))
    assert floor * hit + (1 - floor) * miss <= now * (1 + 1e-9)
    assert now > 1e90 or floor * hit + (1 - floor) * miss == pytest.approx(now)


def test_a_long_clean_past_delays_an_alert_by_a_few_posts_only():
    def hits_needed(clean):
        wealth = betting.start()
        for burst in range(clean):
            betting.bet(wealth, burst, 0.0, 0.01)
        return next(n for n in range(1, 99) if betting.bet(wealth, clean + n - 1, 1.0, 0.01) > 1e6)

    assert hits_needed(20_000) <= hits_needed(0) + 4


def test_the_e_value_stays_finite():
    wealth = betting.start()
    assert np.isfinite([betting.bet(wealth, burst, 1.0, 0.001) for burst in range(2000)]).all()


def onset(hits):
    at = np.flatnonzero(hits)
    index = find_onset(at, np.ones(len(at)), len(hits), 0.0, 0.01)
    return None if index is None else at[index]


def test_the_onset_is_the_first_hit_of_the_rise_not_a_stray_one():
    assert onset([0] * 30 + [1] + [0] * 150 + [1, 1, 0, 1, 1, 1]) == 181


def test_a_steady_share_has_no_onset():
    assert onset(([0] * 9 + [1]) * 12) is None
    assert onset([1] * 6) is None


def test_the_floor_covers_authors_true_shares_and_not_their_noise():
    rng = np.random.default_rng(0)
    truth, posts = rng.beta(1, 60, 3000), rng.integers(3, 200, 3000)
    floor = derive_floor(rng.binomial(posts, truth), posts)
    assert 0.98 <= np.mean(truth <= floor) <= 0.998


@given(st.lists(st.tuples(st.integers(0, 500), st.integers(1, 500)), min_size=1, max_size=8))
def test_any_counts_give_a_floor_within_its_bounds(counts):
    hits, misses = np.array(counts).T
    assert LOWEST <= derive_floor(hits, hits + misses) <= HIGHEST
