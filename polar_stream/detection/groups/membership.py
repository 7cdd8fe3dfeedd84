"""From what a rule has found to one alert, which grows."""

from collections import Counter
from collections.abc import Sequence
from itertools import count

from polar_stream.detection.alert import Alert, Onset, id_of
from polar_stream.detection.groups.index import AlertIndex
from polar_stream.detection.subject import Group, NamedAuthor, Sign

MOST_MEMBERS = 1000  # further accounts begin another alert
KEPT_POSTS = 3  # of each member

_DID: dict[Sign, str] = {
    "lockstep": "keep posting the same texts, links or reposts at the same moments",
    "scam": "posted the same scam, or its link, within minutes",
    "hostile_text": "posted the same hostile text within minutes",
    "disguise": "posted the same name in disguised letters within minutes",
    "pushed_link": "sent the same link to many different people within minutes",
    "flood": "posted the same text or link within minutes, and had said next to nothing before",
    "mob": "wrote hostile posts to one person within an hour of each other",
}
_CAVEAT = "A fixed rule found them, so this alert is outside the false-discovery guarantee."


def group_of(alert: Alert) -> Group:
    assert isinstance(alert.subject, Group)
    return alert.subject


def can_grow(alert: Alert) -> bool:
    return alert.status == "firing" and len(alert.authors) < MOST_MEMBERS


class MembershipUpdater:
    def __init__(self, alerts: AlertIndex, axis: str) -> None:
        self._alerts = alerts
        self._axis = axis

    def homes(self, tokens: Sequence[str]) -> list[Alert]:
        """The open groups that have half of these accounts or more. A mob is about its target, and takes no others."""
        named = [alert for alerts in self._alerts.naming(tokens).values() for alert in alerts]
        shares, by_id = Counter(alert.id for alert in named), {alert.id: alert for alert in named}
        found = (by_id[id] for id, share in shares.items() if 2 * share >= len(tokens))
        return [alert for alert in found if can_grow(alert) and "mob" not in group_of(alert).signs]

    def gather(self, found: Sequence[NamedAuthor], sign: Sign, homes: Sequence[Alert]) -> Alert:
        """Put these accounts in the largest of their `homes`, with the members of the others, or in a new alert."""
        if not homes:
            return self._begin(found[:MOST_MEMBERS], sign)
        home, *others = sorted(homes, key=lambda alert: (-len(alert.authors), alert.onset.time, alert.account))
        for other in others:
            if len({one.token for one in (*home.authors, *other.authors, *found)}) <= MOST_MEMBERS:
                self._add(home, other.authors, group_of(other).signs)
                self._alerts.absorb(other, home)
        self._add(home, found, [sign])
        if len(home.authors) >= 2 * group_of(home).told:
            self._alerts.send_again(home)
        return home

    def _begin(self, found: Sequence[NamedAuthor], sign: Sign) -> Alert:
        members = sorted(found, key=lambda one: (one.evidence[0].time or 0, one.account))
        first = members[0].evidence[0]
        # It follows from the posts alone, so a replay gives the same id.
        origin = f"{sign} {[(one.token, one.evidence[0].time) for one in members]}"
        ids = (id_of(f"{origin} {turn}") for turn in count())
        alert = Alert(
            id=next(id for id in ids if not self._alerts.exists(id)),
            subject=Group(members, [sign], len(members)),
            axis=self._axis,
            kind="group",
            p=None,
            posts=0,
            time=None,
            score=0.0,
            onset=Onset(1, first.time),
            share_before=None,
            share_after=1.0,
            reason="",
        )
        _describe(alert)
        self._alerts.begin(alert)
        return alert

    def _add(self, alert: Alert, found: Sequence[NamedAuthor], signs: Sequence[Sign]) -> None:
        group = group_of(alert)
        members, joined, quoted = {one.token: one for one in group.members}, [], False
        for one in found:
            if one.token not in members and len(group.members) < MOST_MEMBERS:
                group.members.append(members.setdefault(one.token, NamedAuthor(one.token, one.account)))
                joined.append(one.token)
            if member := members.get(one.token):
                new = [hit for hit in one.evidence if all(hit.post != old.post for old in member.evidence)]
                if new := new[: KEPT_POSTS - len(member.evidence)]:
                    member.evidence, quoted = [*member.evidence, *new], True
        if joined:
            group.signs = list(dict.fromkeys([*group.signs, *signs]))
        if joined or quoted:
            _describe(alert)
            self._alerts.changed(alert, joined)


def _describe(alert: Alert) -> None:
    """The reason counts nobody, since a member may be erased later."""
    group = group_of(alert)
    times = [hit.time for one in group.members for hit in one.evidence if hit.time is not None]
    alert.posts, alert.time = max(1, len(times)), max(times, default=alert.time)
    alert.score = float(len(group.members))
    spared = " That person is not accused." if "mob" in group.signs else ""
    alert.reason = f"These accounts {'; or '.join(_DID[sign] for sign in group.signs)}.{spared} {_CAVEAT}"
