"""The sequential tests of all authors on all axes, under one false-discovery budget."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import isnan

import msgspec

from polar_stream.axes.axis import Axis
from polar_stream.behaviour.signs import Crowd
from polar_stream.detection.authors.author import Author
from polar_stream.detection.authors.hit_rate import HitRate
from polar_stream.detection.authors.track import CALM_BURSTS, KEPT_EVIDENCE, Burst, Evidence, History, Test, Track
from polar_stream.post import Post
from polar_stream.stats import fdr
from polar_stream.text.excerpt import excerpt
from polar_stream.text.second_hand import is_second_hand


class AxisState(msgspec.Struct):
    """What all authors share on one axis."""

    hit_rate: HitRate = msgspec.field(name="climate")  # as stored
    rejected: int = 0
    waiting: dict[str, float] = {}  # the q of each author who could be rejected and is not yet
    crowd: Crowd = msgspec.field(default_factory=Crowd)

    @classmethod
    def new(cls, axis: Axis, rejected: int = 0) -> AxisState:
        return cls(HitRate(axis.usual, axis.usual), rejected)


@dataclass
class ActiveAxis:
    """An axis in use."""

    id: int
    version: int
    axis: Axis
    state: AxisState

    def is_hit(self, score: float) -> bool:
        return score > self.axis.threshold


class StartedTests(msgspec.Struct):
    """How many tests have begun. Axes that do not alert queue apart, so that they cost alerts nothing."""

    alerting: int = 0
    quiet: int = 0

    def next(self, alerts: bool) -> int:
        if alerts:
            self.alerting += 1
            return self.alerting
        self.quiet += 1
        return self.quiet


@dataclass
class Detector:
    """Decides after every post, so alerts do not depend on how posts are batched."""

    axes: Sequence[ActiveAxis]
    arrivals: StartedTests
    alpha: float
    author: Callable[[str], Author]  # by token: one author's evidence can tip another's test
    on_episode: Callable[[Author, ActiveAxis, bool], None]  # called as one begins (True), and just before it ends
    on_urgent: Callable[[Author, ActiveAxis, list[Evidence]], None]

    def observe(self, author: Author, post: Post, scores: Sequence[float], repeated: bool) -> None:
        """Take the author's next post, with its score on each axis.

        One whose words were not read, such as a repost, is tested where it has a score, and is never evidence.
        """
        if read := post.language is not None:
            author.posts += 1
            author.time = post.time
        number, time, tracks = author.posts, post.time, author.tracks
        for active, score in zip(self.axes, scores, strict=True):
            if isnan(score):
                continue
            axis, track = active.axis, tracks.get(active.id) or tracks.setdefault(active.id, Track())
            tested = axis.tests(post.language)
            hit = tested and active.is_hit(score)
            track.posts += 1
            track.total += score
            track.hits += hit
            if axis.alerts:
                track.mark_path(time)
            if hit and axis.urgent and axis.alerts and read and not track.urgent:
                self._look_at_once(author, active, post, score)
            if not tested or (repeated and not axis.scorer.counts_repeats):
                continue
            self._begin_if_due(active, track)
            if hit and read and axis.alerts and not track.firing:
                track.evidence = [*track.evidence[1 - KEPT_EVIDENCE :], _evidence(author, post, score)]
            sure = hit and axis.sure is not None and score > axis.sure.threshold
            for burst in track.close_bursts(hit, sure, number, time):
                self._take(author, active, track, burst)

    def _look_at_once(self, author: Author, active: ActiveAxis, post: Post, score: float) -> None:
        """A threat that is made again is no less urgent, so repeats count here."""
        rule, track = active.axis.urgent, author.tracks[active.id]
        if not rule or score <= rule.together or is_second_hand(post):
            return
        track.note_grave(author.posts, post.time)
        if score > rule.alone or len(track.grave) >= rule.posts:
            track.urgent, track.urgent_alerts = True, track.urgent_alerts + 1
            earlier = [hit for hit in track.evidence if hit.post in dict(track.grave)]
            self.on_urgent(author, active, [*earlier, _evidence(author, post, score)])
            track.grave = []

    def _begin_if_due(self, active: ActiveAxis, track: Track) -> None:
        if track.is_stale(active.version):  # hits under the old settings are not comparable
            track.end_episode()
            track.history = History()
        if not track.test:
            track.test = Test(active.version, active.axis.alerts, self.arrivals.next(active.axis.alerts))

    def _take(self, author: Author, active: ActiveAxis, track: Track, burst: Burst) -> None:
        axis, state = active.axis, active.state
        floor, boldness = state.hit_rate.terms(axis.floor)  # from the past alone
        sure_floor = state.hit_rate.terms(axis.sure.floor)[0] if axis.sure else None
        state.hit_rate.note(track.history, burst.share, axis.floor, axis.usual)
        track.history.add(burst)
        if track.firing:
            is_due = track.history.bursts >= track.fired_at + CALM_BURSTS
            if is_due and track.history.is_calm(axis.floor, axis.sure.floor if axis.sure else 1):
                self.on_episode(author, active, False)
                track.end_episode()
        elif track.test and track.test.bet(burst, floor, sure_floor, boldness) and track.test.p <= fdr.MAX_P:
            state.waiting[author.token] = fdr.weighted(track.test.p, track.test.arrival)
            for token in fdr.step_up(state.waiting, state.rejected, self.alpha):
                self._fire(self.author(token), active)

    def _fire(self, author: Author, active: ActiveAxis) -> None:
        del active.state.waiting[author.token]
        active.state.rejected += 1
        track = author.tracks[active.id]
        track.firing, track.fired_at = True, track.history.bursts
        track.episodes += 1
        self.on_episode(author, active, True)
        track.evidence = []


def _evidence(author: Author, post: Post, score: float) -> Evidence:
    return Evidence(score, author.posts, post.time, post.id, post.url, excerpt(post))
