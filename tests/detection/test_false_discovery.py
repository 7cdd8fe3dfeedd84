"""The guarantee, and the surges that must not break it, in seeded simulation of the real tests."""

import numpy as np
import pytest

from harness import simulation


@pytest.mark.parametrize("signal", simulation.SIGNALS)
@pytest.mark.parametrize("arrival", simulation.ARRIVALS)
def test_the_expected_false_share_of_all_alerts_is_at_most_alpha(arrival, signal):
    shares = [simulation.false_share(arrival, signal, authors=200, posts=40, seed=seed) for seed in range(20)]
    assert np.mean(shares) <= simulation.ALPHA


def test_the_simulation_does_show_false_alerts_when_the_floor_is_too_low():
    assert simulation.false_share("steadily", 0.01, authors=200, posts=40, seed=0, excess=0.25) > 0.5


def test_a_day_of_tripled_hits_at_most_doubles_the_alerts():
    axis = simulation.simulated_axis(floor=0.1, usual=0.02)
    usual, news, false = np.mean([simulation.news_day(axis, 1200, seed) for seed in range(12)], axis=0)
    assert usual > 1
    assert news <= 2 * usual
    assert false == 0


def test_a_botnet_of_three_in_ten_accounts_cannot_hide_itself():
    bots, others = simulation.botnet(simulation.simulated_axis(floor=0.1, usual=0.02), authors=500, seed=0)
    assert bots > 0.95
    assert others == 0
