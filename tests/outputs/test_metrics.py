"""The metrics against the scores and tests that they describe."""

import time
from collections import defaultdict

import numpy as np
import pytest

from polar_stream import Monitor, Settings
from polar_stream.axes.axis import Urgency
from polar_stream.embedding.encoder import Encoder, Models
from polar_stream.stats import fdr
from tests.support import LIGHT, chatter, spam


@pytest.fixture
def monitor():
    with Monitor(Settings(**LIGHT)) as monitor:
        yield monitor


def value(monitor, name, **labels):
    return monitor.metrics.registry.get_sample_value(f"polar_stream_{name}", labels)


def test_histograms_and_hits_count_every_post(monitor):
    scores = defaultdict(list)

    def note(scored):
        for active, column in zip(scored.axes, np.array(scored.scores).T, strict=True):
            scores[active.axis.name, active.axis.threshold].extend(column)

    monitor.watch(chatter("a", 300) + spam("b"), on_scores=note)
    (histogram,) = (family for family in monitor.metrics.registry.collect() if family.name.endswith("post_score"))
    assert len(scores) == 2
    for (axis, threshold), found in scores.items():
        buckets = {float(s.labels["le"]): s.value for s in histogram.samples if s.labels["axis"] == axis}
        assert buckets == {bound: sum(score <= bound for score in found) for bound in buckets}
        assert buckets[np.inf] == 330
        assert value(monitor, "hits_total", axis=axis) == sum(score > threshold for score in found)
    assert value(monitor, "hits_total", axis="repetition") >= 29
    assert value(monitor, "post_age_seconds") > time.time() - chatter("a", 300)[-1]["time"] - 3600

    with monitor.store.write() as transaction:
        transaction.remove_axis("sentiment")
    monitor.watch(chatter("c", 1))
    assert value(monitor, "hits_total", axis="sentiment") is None


def test_the_bh_threshold_is_where_the_next_test_would_alert(monitor):
    monitor.watch([*spam("bot"), *(post for n in range(120) for post in chatter(f"a{n}", 1))])
    assert (value(monitor, "tests_total"), value(monitor, "rejections_total", axis="repetition")) == (121, 1)
    threshold = value(monitor, "bh_threshold", axis="repetition")
    for factor, rejected in ((0.99, ["next"]), (1.01, [])):
        assert fdr.step_up({"next": fdr.weighted(threshold * factor, 122)}, 1, 0.05) == rejected
    assert value(monitor, "bh_threshold", axis="sentiment") is None  # it does not alert


def test_the_loss_is_taken_before_the_author_has_learnt_the_post(monitor):
    text, encoder = "The bus was on time for once", Encoder(Models("fast"), Settings().cache)
    monitor.watch([{"author": "ada", "text": text}])
    expected = encoder.head.loss(encoder.encode([text]).masked[0], np.zeros(encoder.width, np.float32))
    assert value(monitor, "mlm_loss_nats_count") == 1
    assert value(monitor, "mlm_loss_nats_sum") == pytest.approx(expected, rel=1e-6)


def test_a_store_that_cannot_be_read_shows_as_down(monitor):
    assert (value(monitor, "store_up"), value(monitor, "authors")) == (1, 0)
    with monitor.store.write() as transaction:
        transaction.connection.exec_driver_sql("DROP TABLE positions")
    assert (value(monitor, "store_up"), value(monitor, "authors"), value(monitor, "healthy")) == (0, None, 1)


def test_no_metric_keeps_the_label_of_a_removed_axis(monitor):
    def labelled():
        samples = [sample for family in monitor.metrics.registry.collect() for sample in family.samples]
        return {sample.name for sample in samples if sample.labels.get("axis") == "repetition"}

    monitor.watch(spam("ada"))
    assert {"polar_stream_alerts_total", "polar_stream_hits_total"} <= labelled()
    with monitor.store.write() as transaction:
        transaction.remove_axis("repetition")
    assert not labelled()


def test_the_first_urgent_alert_shows_as_an_increase(folder):
    with Monitor(Settings(state=folder, **LIGHT)) as monitor:
        with monitor.store.write() as transaction:
            transaction.change_axis("repetition", urgent=Urgency(0.99, 0.95, 3))
        labels = {"axis": "repetition", "kind": "urgent", "status": "firing"}
        assert monitor.metrics.registry.get_sample_value("polar_stream_alerts_total", labels) == 0
