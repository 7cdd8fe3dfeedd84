"""Each post against the index: note what it shares, and ask the rules."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from polar_stream.axes.scorers.coordination import Shared
from polar_stream.detection.alert import Alert
from polar_stream.detection.groups import lockstep, mobs, rings
from polar_stream.detection.groups.index import AlertIndex, Pair, SightingIndex, TieIndex, pair
from polar_stream.detection.groups.lockstep import Occasion, Tie
from polar_stream.detection.groups.membership import MembershipUpdater, can_grow, group_of
from polar_stream.detection.groups.sighting import SLOT_SIZE, Sighting, each_account_once, slots, window
from polar_stream.detection.subject import NamedAuthor, Sign
from polar_stream.post import Post
from polar_stream.text.excerpt import EXCERPT, excerpt
from polar_stream.text.items import Item, ItemKind, word_set

NEWCOMER_POSTS = 3  # an account is new for so many
WHOLE = 1_000_000  # `regulars` is in parts of this, since integers come back from the store exactly
_AMONG_REGULARS = 0.75 * WHOLE
_RECENT_POSTS = 100
_INDEXED_WORDS = 4
_FEWEST_WORDS = 4


class NumberedPost(NamedTuple):
    post: Post
    shared: Shared
    token: str
    number: int  # as `Sighting.post`
    nth: int  # among all its author's posts, read or not


class _Keyed(NamedTuple):
    item: Item
    key: int
    slots: list[int]


@dataclass
class GroupDetector:
    """Decides after every post, so alerts do not depend on how posts are batched."""

    axis: str
    sightings: SightingIndex
    ties: TieIndex
    alerts: AlertIndex
    key: Callable[[ItemKind, str], int]  # a keyed hash
    regulars: int  # the running share of posts that are not a newcomer's

    def __post_init__(self) -> None:
        self._updater = MembershipUpdater(self.alerts, self.axis)

    def observe(self, arrivals: Sequence[NumberedPost]) -> None:
        seen = [self._sight(arrival) if arrival.shared.items else None for arrival in arrivals]
        self._read_ahead([one for one in seen if one])
        for arrival, one in zip(arrivals, seen, strict=True):
            if one:
                self._take(arrival.post, *one)
            self.regulars += (WHOLE * (arrival.nth > NEWCOMER_POSTS) - self.regulars) // _RECENT_POSTS

    def _sight(self, arrival: NumberedPost) -> tuple[Sighting, list[_Keyed]]:
        post, (items, scam, hostile), token, number, nth = arrival
        assert post.time is not None
        own = Sighting(token, post.author, number, post.time, post.id, post.url, nth <= NEWCOMER_POSTS, scam, hostile)
        if own.is_scam and len(words := word_set(post.words)) >= _FEWEST_WORDS:
            own.words = words
            items = [*items, *(Item("word", str(word)) for word in words[:_INDEXED_WORDS])]
        keyed = [_Keyed(item, key := self.key(*item), slots(key, item.kind, own.time)) for item in items]
        own.target = next((one.key for one in keyed if one.item.kind == "target"), None)
        if own.is_scam or hostile:
            own.text = excerpt(post)
        return own, keyed

    def _read_ahead(self, seen: Sequence[tuple[Sighting, list[_Keyed]]]) -> None:
        """Only to spare queries: what is not read here is read when it is needed."""
        self.sightings.load(slot for _, keyed in seen for one in keyed for slot in one.slots)
        self.alerts.load(one.key for _, keyed in seen for one in keyed if one.item.kind != "repost")
        coming: dict[int, list[Sighting]] = defaultdict(list)
        pairs: set[Pair] = set()
        for own, keyed in seen:
            for item, key, around in keyed:
                if item.kind in lockstep.KINDS:
                    soon = [one for slot in around for one in coming.get(slot, ())[:SLOT_SIZE]]
                    if near := self._near(key, item.kind, own.time, soon):
                        pairs.update(pair(own.token, other.token) for other in _partners(own, item.kind, near))
                    coming[around[1]].append(own)
        self.ties.load(pairs)

    def _near(self, key: int, kind: ItemKind, time: float, more: Sequence[Sighting] = ()) -> list[Sighting]:
        held, seconds = [one for slot in slots(key, kind, time) for one in self.sightings.within(slot)], window(kind)
        return [one for one in (*held, *more) if abs(one.time - time) <= seconds]

    def _take(self, post: Post, own: Sighting, keyed: list[_Keyed]) -> None:
        alike: list[Sighting] = []
        for item, key, around in keyed:
            near = self._near(key, item.kind, own.time)
            if own.id is not None and any(one.id == own.id and one.token == own.token for one in near):
                return  # a platform may send a repost twice
            self._keep(around[1], own)
            if item.kind == "word":
                alike += near
            elif item.kind == "target":
                self._mob(key, [*near, own])
            elif near:
                if item.kind != "repost":
                    self._ring(post, item, [key], [*near, own])
                if item.kind in lockstep.KINDS:
                    self._lockstep(post, item, key, own, near)
        if alike:
            self._ring(post, Item("word", ""), [one.key for one in keyed if one.item.kind == "word"], [*alike, own])

    def _keep(self, slot: int, own: Sighting) -> None:
        """Twice at most for one account, so that none can fill a slot. Hostile posts have their own room."""
        held = [one for one in self.sightings.within(slot) if one.hostile == own.hostile]
        if len(held) < SLOT_SIZE and sum(one.token == own.token for one in held) < 2:
            self.sightings.add(slot, own)

    def _mob(self, key: int, near: list[Sighting]) -> None:
        if near[-1].hostile:
            near, known = self._unsettled([key], near)
            self._name(mobs.mob(near, bool(known)), "mob", "", [key])

    def _ring(self, post: Post, item: Item, keys: list[int], near: list[Sighting]) -> None:
        own, (near, known) = near[-1], self._unsettled(keys, near)
        setting = rings.Setting(not (post.links or post.hashtags), self.regulars >= _AMONG_REGULARS, known)
        if near and near[-1] is own and (found := rings.ring(item, near, setting)):
            self._name(found[1], found[0], _shown(post, item), keys)

    def _unsettled(self, keys: list[int], near: list[Sighting]) -> tuple[list[Sighting], set[Sign]]:
        """The sightings that no verdict or full alert covers, and the signs of the item's alert if that can grow."""
        alerts = [alert for key in keys if (alert := self.alerts.about(key))]
        if any(alert.verdict == "dismissed" for alert in alerts):
            return [], set()
        if not alerts:
            return near, set()
        groups = self.alerts.naming({one.token for one in near})
        left = [one for one in near if not any(_covers(alert, one, alerts) for alert in groups[one.token])]
        return left, {sign for alert in alerts if can_grow(alert) for sign in group_of(alert).signs}

    def _name(self, found: list[Sighting], sign: Sign, shown: str, keys: list[int]) -> None:
        if not found:
            return
        homes = [alert for key in keys if (alert := self.alerts.about(key)) and can_grow(alert)]
        if not homes and sign != "mob":
            homes = self._updater.homes([one.token for one in found])
        named = [_named(one, shown) for one in found]
        alert = self._updater.gather(named, sign, list({alert.id: alert for alert in homes}.values()))
        for key in keys:
            self.alerts.anchor(key, alert)

    def _lockstep(self, post: Post, item: Item, key: int, own: Sighting, near: list[Sighting]) -> None:
        crowd = len({own.token, *(one.token for one in near)})
        for other in _partners(own, item.kind, near):
            tie = self.ties.between(pair(own.token, other.token))
            if not tie.note(Occasion(key, item.kind, own.time, abs(own.time - other.time), crowd)):
                continue
            if not tie.firm and tie.weight >= lockstep.FIRM:
                self._recount(tie)
            tie.firm = tie.weight >= lockstep.FIRM
            self.ties.save(tie)
            if tie.firm:
                self._tie_in([_named(one, _shown(post, item)) for one in (other, own)])

    def _recount(self, tie: Tie) -> None:
        """The first to pass on a viral post look rare at the time."""
        self.sightings.load(slot for old in tie.occasions for slot in slots(old.item, old.kind, old.time))
        for old in tie.occasions:
            old.crowd = max(old.crowd, len(each_account_once(self._near(old.item, old.kind, old.time))))

    def _tie_in(self, two: list[NamedAuthor]) -> None:
        tokens = [one.token for one in two]
        if self._is_settled(tokens):
            return
        homes = self._updater.homes(tokens)
        placed = {one.token for home in homes for one in home.authors}
        # A pair is no group, so one of these two may have a partner who has been waiting for a third.
        waiting = {one.token: one for one in self._tied_to([token for token in tokens if token not in placed], tokens)}
        found = [*two, *waiting.values()]
        if homes or len(found) >= lockstep.SMALLEST:
            self._updater.gather(found, "lockstep", homes)

    def _is_settled(self, tokens: Sequence[str]) -> bool:
        """Whether two accounts are together in an alert that has a verdict or is full."""
        first, second = self.alerts.naming(tokens).values()
        both = [alert for alert in first if any(alert is other for other in second)]
        return any(alert.verdict or (alert.status == "firing" and not can_grow(alert)) for alert in both)

    def _tied_to(self, tokens: Sequence[str], besides: Sequence[str]) -> list[NamedAuthor]:
        found = []
        for tie in self.ties.firm(tokens) if tokens else ():
            if not self._is_settled(tie.tokens):
                last = tie.occasions[-1]
                near = self._near(last.item, last.kind, last.time)
                theirs = [one for one in near if one.token in tie.tokens and one.token not in besides]
                found += [_named(one, f"[the same {last.kind} as another member]") for one in theirs[:1]]
        return sorted(found, key=lambda one: (one.account, one.evidence[0].post))


def _covers(alert: Alert, sighting: Sighting, of_the_item: Sequence[Alert]) -> bool:
    """Whether a member's post needs no new alert. What they do in another ring after a verdict is news."""
    if alert.verdict:
        return sighting.time <= (alert.time or 0) or any(alert is other for other in of_the_item)
    return alert.status == "firing" and not can_grow(alert)


def _partners(own: Sighting, kind: ItemKind, near: Sequence[Sighting]) -> list[Sighting]:
    """Of each partner, the post that is nearest in time."""
    if kind != "text" and len(near) >= SLOT_SIZE:
        return []
    others = sorted((one for one in near if one.token != own.token), key=lambda one: abs(one.time - own.time))
    return lockstep.partners(own, each_account_once(others))


def _named(sighting: Sighting, shown: str) -> NamedAuthor:
    return NamedAuthor(sighting.token, sighting.account, [sighting.evidence(shown)])


def _shown(post: Post, item: Item) -> str:
    """What all who have this item posted. A repost's words stay out: their author could not have them deleted."""
    if item.kind == "repost":
        return f"[repost of {post.repost_of}]" if post.repost_of else "[the same repost]"
    return post.words[:EXCERPT] if item.kind == "text" else f"[{item.kind}] {item.value[:EXCERPT]}"
