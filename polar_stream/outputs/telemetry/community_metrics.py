"""Prometheus metrics for a short list of communities."""

import logging
import time
from collections.abc import Iterator
from threading import Lock

from prometheus_client import Metric
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from polar_stream.errors import PolarError
from polar_stream.settings import Settings
from polar_stream.social_axes import seeds
from polar_stream.social_axes.method import Method
from polar_stream.social_axes.ranking import Place, SocialAxis
from polar_stream.social_axes.space import Space
from polar_stream.social_axes.stored import stored_totals, stored_views
from polar_stream.store.store import Store

log = logging.getLogger(__name__)

MAX_LISTED = 100


class CommunityCollector(Collector):
    """The figures of `communities --state` for those that the settings list. Labels never come from the stream."""

    def __init__(self, store: Store, settings: Settings, refresh: float = 60) -> None:
        names, pairs = settings.community_metrics or [], settings.community_pairs or []
        if bool(names) != bool(pairs):
            raise PolarError("--community-metrics and --community-pairs need each other")
        if len(names) > MAX_LISTED:
            raise PolarError(f"list at most {MAX_LISTED} communities for metrics, not {len(names)}")
        if pairs:
            seeds.check(pairs)
        self._store, self._names, self._pairs = store, list(dict.fromkeys(names)), pairs
        self._refresh = refresh  # seconds; a ranking reads every community, which is too much for each scrape
        self._lock, self._due, self._trouble = Lock(), -float("inf"), ""
        self._places: dict[str, Place] = {}

    def collect(self) -> Iterator[Metric]:
        if not self._names:
            return
        with self._lock:
            if time.monotonic() >= self._due:
                self._places, self._due = self._rank(), time.monotonic() + self._refresh
        for field, text in (
            ("score", "A community's cosine with the axis; higher is nearer the right seeds."),
            ("z", "That score in standard deviations of all communities."),
            ("posts", "The posts behind it."),
        ):
            family = GaugeMetricFamily(f"polar_stream_community_{field}", text, labels=["community"])
            for name, place in self._places.items():
                family.add_metric([name], getattr(place, field))
            yield family

    def _rank(self) -> dict[str, Place]:
        try:
            totals = stored_totals(self._store, stored_views(self._store, ()))
            pairs = seeds.resolve(self._pairs, set(totals.names), files=False)
            places = SocialAxis.of(Space(totals, Method.whiten), pairs, Method.augment).places()
        except PolarError as error:  # a seed may not have posted yet
            if str(error).partition(";")[0] != self._trouble:
                log.warning("no community metrics yet: %s", error)
            self._trouble = str(error).partition(";")[0]
            return {}
        by_name, find = {place.community: place for place in places}, seeds.finder(set(totals.names))
        return {name: by_name[found] for name in self._names if (found := find(name))}
