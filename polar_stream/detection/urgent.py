"""An alert for a threat that cannot wait for a test. It has no p-value, and is outside the guarantee."""

from polar_stream.detection.alert import Alert, Onset, cumulative, id_of
from polar_stream.detection.authors.author import Author
from polar_stream.detection.authors.detector import ActiveAxis
from polar_stream.detection.authors.track import Evidence
from polar_stream.detection.subject import NamedAuthor


def raise_urgent(author: Author, active: ActiveAxis, evidence: list[Evidence]) -> Alert:
    """It stays open until a verdict. `evidence` is in the order of the posts."""
    track, axis = author.tracks[active.id], active.axis
    episode = f"{author.token} {author.life} {active.id} urgent {track.urgent_alerts}"
    found = (
        "A post reads as a credible threat" if len(track.grave) == 1 else f"{len(track.grave)} posts read as threats"
    )
    return Alert(
        id=id_of(episode),
        subject=NamedAuthor(author.token, author.account, sorted(evidence, key=lambda hit: -hit.score)),
        axis=axis.name,
        kind="urgent",
        p=None,
        posts=author.posts,
        time=author.time,
        score=cumulative(author, active),
        onset=Onset(*track.grave[0]),
        share_before=None,
        share_after=track.hits / track.posts,
        reason=f"{found}. No test backs this alert, so it is outside the guarantee: read the evidence first.",
    )
