"""The tests of one author, fed with given hits."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.simulation import simulated_axis
from polar_stream.detection.alert import raise_alert
from polar_stream.detection.authors.author import Author
from polar_stream.detection.authors.detector import ActiveAxis, AxisState, Detector, StartedTests
from polar_stream.detection.authors.hit_rate import HitRate
from polar_stream.detection.authors.track import CALM_BURSTS, History
from polar_stream.post import Post


class Bench:
    def __init__(self, floor=0.01, usual=0.002):
        axis = simulated_axis(floor, usual)
        self.active, self.authors, self.events = ActiveAxis(1, 1, axis, AxisState.new(axis)), {}, []
        self.detector = Detector([self.active], StartedTests(), 0.05, self.authors.get, self._on_episode)

    def _on_episode(self, author, active, begins):
        self.events.append(raise_alert(author, active) if begins else "resolved")

    def write(self, hits, name="ada", apart=None, repeated=False):
        author = self.authors.setdefault(name, Author.new(name, name, 1))
        for hit in hits:
            post = Post(
                name, "text", "text", language="en", time=None if apart is None else float(author.posts * apart)
            )
            self.detector.observe(author, post, [float(hit)], repeated)
        return self.events


@pytest.mark.parametrize("hits", [[], [1], [1, 1], ([0] * 150 + [1]) * 20])
def test_a_few_hits_are_no_alert(hits):
    assert Bench().write(hits) == []


def test_a_clean_past_makes_it_a_drift_with_its_onset():
    (alert,) = Bench().write([0] * 60 + [1, 0] * 20)
    assert (alert.kind, alert.onset.post, alert.share_before) == ("drift", 61, 0)
    assert alert.share_after >= 0.5
    assert alert.reason.startswith("Since post 61 of ")


def test_hits_from_the_start_make_it_a_level():
    (alert,) = Bench().write([1, 0] * 30)
    assert (alert.kind, alert.share_before) == ("level", None)


def test_an_episode_has_one_alert_and_one_end_and_a_relapse_is_a_new_one():
    bench = Bench()
    assert len(bench.write([1] * 200)) == 1
    assert len(bench.write([0] * (CALM_BURSTS - 1))) == 1
    first, end = bench.write([0] * 20)
    assert end == "resolved"
    assert len(bench.write([1])) == 2  # the old evidence is spent
    _, _, second = bench.write([1] * 10)
    assert second.id != first.id
    assert second.kind == "drift"


def test_posts_minutes_apart_count_as_one_burst():
    (slow,), (quick,) = (Bench().write([1] * 30, apart=apart) for apart in (3600, 60))
    assert quick.posts >= 2 * (slow.posts - 1)


def test_a_repeated_text_is_no_fresh_evidence():
    bench = Bench()
    bench.write([1])
    assert bench.write([1] * 100, repeated=True) == []


def test_a_long_surge_on_a_large_platform_is_not_taken_for_the_usual_level():
    hit_rate, past = HitRate(0.02, 0.02), History(bursts=50)
    for bursts, every in ((500_000, 50), (50_000, 16)):
        for burst in range(bursts):
            hit_rate.note(past, float(burst % every == 0), 0.1, 0.02)
    assert hit_rate.lift > 2.4


def test_a_surge_among_typical_authors_lifts_the_floor():
    bench = Bench(floor=0.1, usual=0.02)
    for number in range(1000):
        bench.write([0] * 20, f"a{number}")
    for number in range(1000):
        bench.write([number % 10 == 0], f"a{number}")
    floor, boldness = bench.active.state.hit_rate.terms(0.1)
    assert floor > 0.2
    assert boldness < 0.2


@given(st.lists(st.booleans(), max_size=300), st.sampled_from([None, 60, 7200]))
def test_alerts_and_their_ends_alternate_and_describe_the_history(hits, apart):
    events = Bench().write(hits, apart=apart)
    assert set(events[1::2]) <= {"resolved"}
    for alert in events[::2]:
        assert 1 <= alert.onset.post <= alert.posts <= len(hits)
        assert 0 < alert.share_after <= 1
        assert alert.p <= 0.001
        assert alert.subject.evidence
        assert all(hits[hit.post - 1] for hit in alert.subject.evidence)
