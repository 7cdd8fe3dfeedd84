"""The signs of a machine, and where a store's crowd stands on them. Being unusual in any other way is no sign."""

from typing import NamedTuple

import msgspec

from polar_stream.behaviour.habits import WINDOW, Habits, Traits

ACTIVE_POSTS = 15  # from here an author is judged, and is one of the crowd
FEWEST_ACCOUNTS = 100
MARGIN = 0.4  # by which a machine is beyond the crowd's median

_PRIOR_POSTS = 6  # a few posts look alike by chance
_STEPS = 20  # of the crowd's histograms, to a unit


class Signs(NamedTuple):
    mould: float  # posts of one shape and one length
    template: float  # the same phrases
    clockwork: float  # the same pauses


# Next to no person reaches these, on Twitter, on Reddit or in chat. They hold however a feed mixes platforms.
LOWEST_BARS = Signs(mould=0.5, template=0.55, clockwork=0.6)


def signs_of(habits: Habits) -> Signs:
    """Shape alone says little, since most people on a forum write nothing but words. But their lengths vary."""
    of, posts = habits.figures, min(habits.posts, WINDOW)
    stock = of.template + max(of.same_first, of.same_last)
    variety = 1.5 * (1 - of.same_shape) + of.length_gap
    mould = 1 - variety + 0.15 * of.link + 0.3 * stock - 0.25 * of.first_person
    weight = posts / (posts + _PRIOR_POSTS)
    return Signs(weight * mould, weight * of.template, weight * of.on_beat)


def shown_by(post: Traits) -> tuple[bool, bool, bool]:
    """Whether one post bears each sign out."""
    return post.same_shape > 0.25, post.template > 0.25, post.on_beat > 0


class Crowd(msgspec.Struct):
    """Each active account counts once, however much it posts, and nothing here says which it was."""

    accounts: int = 0
    counts: list[dict[int, int]] = []  # for each sign, the accounts at each step
    medians: list[float] = []

    def add(self, signs: Signs) -> None:
        self.accounts += 1
        self.counts = self.counts or [{} for _ in signs]
        for counts, sign in zip(self.counts, signs, strict=True):
            step = round(sign * _STEPS)
            counts[step] = counts.get(step, 0) + 1
        self.medians = [self._median(counts) for counts in self.counts]

    @property
    def is_known(self) -> bool:
        return self.accounts >= FEWEST_ACCOUNTS

    def excess(self, signs: Signs) -> list[float]:
        """How far each sign is over its bar. Where most accounts post alike, as a platform may make them, it rises."""
        each = zip(signs, LOWEST_BARS, self.medians, strict=True)
        return [sign - max(lowest, median + MARGIN) for sign, lowest, median in each]

    def _median(self, counts: dict[int, int]) -> float:
        below = 0
        for step in sorted(counts):
            if 2 * (below := below + counts[step]) > self.accounts:
                break
        return step / _STEPS
